/* Registering the kernels and source sections that <ferry/kernel.h> declares in a program, and finding the
 * CUDA source of each kernel. */
#include "user_kernel/catalogue.h"

#include "array/operation.h"
#include "base/hash_map.h"
#include "common/user_parameters.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *unit;
    int first_line, last_line;
    program *code;
    uint64_t text_id; /* from its file's address and contents, since another library may come to lie there */
} section;

mutex catalogue_lock = MUTEX_INITIALIZER;
static LIST(program *) programs;
static LIST(section) sections;
static LIST(struct ferry_kernel_state_ *) states; /* kept reachable after a dlclose, for leak checkers */
static LIST(ferry_kernel_ *) loaded;              /* for launches by name */
static bool incomplete; /* memory ran out in a constructor; the next launch reports it */

static ferry_status add_program(program **out, cuda_source source)
{
    SCOPED_TEXT(strings);
    const char *parts[] = {source.name, source.source, source.options, source.entry ? source.entry : ""};
    size_t starts[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        starts[i] = strings.bytes.count;
        text_add_bytes(&strings, parts[i], strlen(parts[i]) + 1);
    }
    REQUIRE_MEMORY(!strings.failed && LIST_RESERVE(&programs, programs.count + 1));
    const char *copy = strings.bytes.items;
    for (size_t i = 0; i < programs.count; i++) {
        *out = programs.items[i];
        if ((*out)->strings.bytes.count == strings.bytes.count &&
            memcmp((*out)->strings.bytes.items, copy, strings.bytes.count) == 0)
            return FERRY_OK;
    }
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    **out = (program){.source = {.name = copy,
                                 .source = copy + starts[1],
                                 .options = copy + starts[2],
                                 .entry = source.entry ? copy + starts[3] : NULL},
                      .strings = strings};
    strings = (text){0};
    programs.items[programs.count++] = *out;
    return FERRY_OK;
}

/* The start of a line, or the end of the text. */
static const char *find_line(const char *contents, int line)
{
    while (--line > 0 && *contents) {
        contents += strcspn(contents, "\r\n");
        contents += strncmp(contents, "\r\n", 2) == 0 ? 2 : *contents != '\0';
    }
    return contents;
}

/* Compilers differ in the __LINE__ of a macro call that spans several lines, so search back for its start. */
static void cut_section(text *out, const char *file, const char *contents, int first_line, int last_line)
{
    static const char opening[] = "FERRY_KERNELS_BEGIN";
    contents += strncmp(contents, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const char *start, *end = find_line(contents, last_line);
    for (int line = first_line; (start = find_line(contents, line)) > contents; first_line = --line)
        if (memmem(start, strcspn(start, "\r\n"), opening, strlen(opening)))
            break;
    text_add(out, "#line %d \"%s\"\n", first_line, file);
    text_add_bytes(out, start, (size_t)(end - start));
}

/* Find a section of another file that has the same embedded text. The text's symbol is named after the
 * section, and link-time optimisation keeps only one symbol of each name. */
static const section *find_namesake(const section *copy, const char *file)
{
    for (const section *other = sections.items; other < LIST_END(&sections); other++)
        if (other->text_id == copy->text_id &&
            strcmp(basename(other->code->source.name), basename(file)) != 0)
            return other;
    return NULL;
}

void ferry_add_section_(const char *unit, const char *file, int first_line, int last_line,
                        const char *contents, const char *options)
{
    SCOPED_TEXT(source);
    section added = {.unit = unit,
                     .first_line = first_line,
                     .last_line = last_line,
                     .text_id = hash_string((uintptr_t)contents, contents)};
    LOCKED(&catalogue_lock);
    const section *namesake = find_namesake(&added, file);
    if (namesake)
        text_add(&source, "#line %d \"%s\"\n#error %s has a section of the same name: rename one\n",
                 first_line, file, namesake->code->source.name);
    else
        cut_section(&source, file, contents, first_line, last_line);
    incomplete |=
        source.failed ||
        add_program(&added.code,
                    (cuda_source){.name = file, .source = text_string(&source), .options = options}) !=
            FERRY_OK ||
        !LIST_ADD(&sections, added);
}

static program *section_around(const ferry_kernel_ *kernel)
{
    for (size_t i = sections.count; i-- > 0;) {
        const section *around = &sections.items[i];
        if (around->unit == kernel->unit && kernel->line >= around->first_line &&
            kernel->line < around->last_line && strcmp(around->code->source.name, kernel->file) == 0)
            return around->code;
    }
    return NULL;
}

ferry_status kernel_region(built_in_region *out, const char *name)
{
    REQUIRE(name && *name, "the kernel's name is empty");
    char whole[MAX_NAME_BYTES + 2];
    (void)snprintf(whole, sizeof whole, KERNEL_PREFIX "%s", name);
    ferry_region region = region_register_built_in(whole, "ferry.kernel");
    if (!region)
        return FERRY_ERR_ARGUMENT;
    *out = (built_in_region){.name = region_describe(region)->name, .tag = "ferry.kernel", .handle = region};
    return FERRY_OK;
}

static ferry_status check_declaration(const ferry_kernel_ *kernel)
{
    REQUIRE(kernel->argument_bytes <= MAX_ARGUMENT_BYTES,
            "the arguments of %s have %zu bytes, and CUDA allows %d: pass an array", kernel->name,
            kernel->argument_bytes, MAX_ARGUMENT_BYTES);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &kernel->parameters[i];
        REQUIRE(kernel->form == FERRY_BODY_ || (parameter->passing <= FERRY_VALUE_ && !parameter->detail),
                "%s of %s: a pair takes only pointers and values", parameter->name, kernel->name);
        bool is_known = parameter->detail == FERRY_SUM || parameter->detail == FERRY_MIN ||
                        parameter->detail == FERRY_MAX || parameter_finds_item(parameter);
        REQUIRE(parameter->passing != FERRY_REDUCE_ || is_known,
                "%s of %s: a kernel reduces by FERRY_SUM, FERRY_MIN, FERRY_MAX, FERRY_ARGMIN or FERRY_ARGMAX",
                parameter->name, kernel->name);
    }
    return FERRY_OK;
}

ferry_status catalogue_enter(ferry_kernel_ *kernel)
{
    if (__atomic_load_n(&kernel->state, __ATOMIC_ACQUIRE))
        return FERRY_OK;
    LOCKED(&catalogue_lock);
    REQUIRE_MEMORY(!incomplete && LIST_RESERVE(&states, states.count + 1));
    TRY(check_declaration(kernel));
    struct ferry_kernel_state_ state = {.code = kernel->form == FERRY_BODY_ ? section_around(kernel) : NULL};
    state.host_only = kernel->form == FERRY_HOST_ONLY_ || (kernel->form == FERRY_BODY_ && !state.code);
    TRY(kernel_region(&state.region, kernel->name));
    if (kernel->form == FERRY_SOURCE_) {
        SCOPED_TEXT(name);
        text_add(&name, "%s:%d: the source of %s", kernel->file, kernel->line, kernel->name);
        REQUIRE(kernel->source, "%s is NULL", text_string(&name));
        TRY(add_program(&state.code, (cuda_source){.name = text_string(&name),
                                                   .source = kernel->source,
                                                   .options = "",
                                                   .entry = kernel->entry}));
    }
    struct ferry_kernel_state_ *kept = malloc(sizeof *kept);
    REQUIRE_MEMORY(kept);
    *kept = state;
    __atomic_store_n(&kernel->state, states.items[states.count++] = kept, __ATOMIC_RELEASE);
    return FERRY_OK;
}

void ferry_add_kernel_(ferry_kernel_ *kernel)
{
    (void)catalogue_enter(kernel); /* the launch tries again, and reports */
    LOCKED(&catalogue_lock);
    /* One that was built with release 0.1 does not say when it is unloaded, nor what types its values have.
     */
    if (kernel->size > offsetof(ferry_kernel_, loop))
        incomplete |= !LIST_ADD(&loaded, kernel);
}

/* Destructors run in the reverse order of constructors, so the search from the end is short. */
void ferry_remove_kernel_(const ferry_kernel_ *kernel)
{
    if (pthread_equal(__atomic_load_n(&catalogue_lock.holder, __ATOMIC_RELAXED),
                      pthread_self())) /* exit, from a signal's handler */
        return;
    LOCKED(&catalogue_lock);
    for (size_t i = loaded.count; i-- > 0;)
        if (loaded.items[i] == kernel) {
            loaded.items[i] = loaded.items[--loaded.count];
            return;
        }
}

/* A kernel in a header is defined once in each file that includes it. */
ferry_status catalogue_find(ferry_kernel_ **out, const char *name)
{
    SCOPED_TEXT(names);
    LOCKED(&catalogue_lock);
    REQUIRE_MEMORY(!incomplete);
    *out = NULL;
    for (size_t i = 0; i < loaded.count; i++) {
        ferry_kernel_ *kernel = loaded.items[i], *first = *out;
        if (strcmp(kernel->name, name) != 0)
            continue;
        REQUIRE(!first || (first->line == kernel->line &&
                           strcmp(basename(first->file), basename(kernel->file)) == 0),
                "two kernels are named %s, at %s:%d and %s:%d", name, first->file, first->line, kernel->file,
                kernel->line);
        *out = kernel;
    }
    if (*out)
        return FERRY_OK;
    for (size_t i = 0; i < loaded.count && i < 20; i++)
        text_add(&names, "%s%s", i ? ", " : "; there are ", loaded.items[i]->name);
    return FAIL(FERRY_ERR_ARGUMENT, "no kernel is named \"%s\"%s%s", name, text_string(&names),
                loaded.count > 20 ? " and more"
                : loaded.count    ? ""
                                  : ", and none is loaded: link its object file, or load its library");
}

ferry_status catalogue_program(program **out, size_t index)
{
    LOCKED(&catalogue_lock);
    REQUIRE_MEMORY(!incomplete);
    *out = index < programs.count ? programs.items[index] : NULL;
    return FERRY_OK;
}
