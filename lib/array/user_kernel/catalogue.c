/* Registering the kernels and source sections that <ferry/kernel.h> declares in a program, and finding the
 * CUDA source of each kernel. */
#include "array/user_kernel/catalogue.h"

#include "array/operation.h"
#include "array/user_kernel/source_reader.h"
#include "base/hash_map.h"
#include "common/user_parameters.h"

#include <dlfcn.h>
#include <link.h>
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

/* Keep a copy of `wanted`, unless there is one. Its strings may be NULL. */
static ferry_status add_program(program **out, program wanted)
{
    SCOPED_TEXT(strings);
    const char **parts[] = {&wanted.source.name,  &wanted.source.source, &wanted.source.options,
                            &wanted.source.entry, &wanted.macros,        &wanted.expansions,
                            &wanted.binary};
    size_t starts[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *part = *parts[i] ? *parts[i] : "";
        starts[i] = strings.bytes.count;
        text_add_bytes(&strings, part, strlen(part) + 1);
    }
    REQUIRE_MEMORY(!strings.failed && LIST_RESERVE(&programs, programs.count + 1));
    for (size_t i = 0; i < programs.count; i++) {
        *out = programs.items[i];
        if ((*out)->first_line == wanted.first_line && (*out)->strings.bytes.count == strings.bytes.count &&
            memcmp((*out)->strings.bytes.items, strings.bytes.items, strings.bytes.count) == 0)
            return FERRY_OK;
    }
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            *parts[i] = strings.bytes.items + starts[i];
    wanted.strings = strings;
    strings = (text){0};
    **out = wanted;
    programs.items[programs.count++] = *out;
    return FERRY_OK;
}

/* Compilers differ in the __LINE__ of a macro call that spans several lines, so search back for its start. */
static int opening_line(const char *contents, int line)
{
    static const char opening[] = "FERRY_KERNELS_BEGIN";
    for (; line > 1; line--) {
        const char *start = source_find_line(contents, line);
        if (memmem(start, strcspn(start, "\r\n"), opening, strlen(opening)))
            break;
    }
    return line;
}

/* The program or library in which an address lies. The caller frees the path, which may be NULL. */
static char *binary_holding(const void *address)
{
    Dl_info found;
    struct link_map *object = NULL;
    bool is_library = dladdr1(address, &found, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    return realpath(is_library ? object->l_name : "/proc/self/exe", NULL);
}

/* Find a section of another file that has the same embedded text. The text's symbol is named after the
 * section, and link-time optimisation keeps only one symbol of each name. */
static const section *find_name_clash(const section *copy, const char *file)
{
    for (const section *other = sections.items; other < LIST_END(&sections); other++)
        if (other->text_id == copy->text_id &&
            strcmp(basename(other->code->source.name), basename(file)) != 0)
            return other;
    return NULL;
}

void ferry_register_section_(const ferry_section_ *opening, const char *unit, const char *file, int last_line,
                             const char *contents, bool maths_in_double)
{
    SCOPED_TEXT(nvrtc_options);
    SCOPED_TEXT(refusal);
    text_add(&nvrtc_options, "%s%s", maths_in_double ? "-DFERRY_MATHS_IN_DOUBLE_ " : "", opening->options);
    char *binary = binary_holding(unit);
    program wanted = {.source = {.name = file, .source = contents, .options = text_string(&nvrtc_options)},
                      .first_line = opening_line(contents, opening->first_line),
                      .last_line = last_line,
                      .macros = opening->macros,
                      .expansions = opening->expansions,
                      .binary = binary ? binary : ""};
    section added = {.unit = unit,
                     .first_line = opening->first_line,
                     .last_line = last_line,
                     .text_id = hash_string((uintptr_t)contents, contents)};
    LOCKED(&catalogue_lock);
    const section *clash = find_name_clash(&added, file);
    if (clash) {
        text_add(&refusal, "#line %d \"%s\"\n#error %s has a section of the same name: rename one\n",
                 opening->first_line, file, clash->code->source.name);
        wanted = (program){.source = {.name = file, .source = text_string(&refusal), .options = ""}};
    }
    incomplete |= nvrtc_options.failed || refusal.failed || add_program(&added.code, wanted) != FERRY_OK ||
                  !LIST_ADD(&sections, added);
    free(binary);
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

const char *catalogue_file(const char *name)
{
    const char *found = NULL;
    LOCKED(&catalogue_lock);
    for (size_t i = 0; i < programs.count; i++) {
        const cuda_source *source = &programs.items[i]->source;
        if (programs.items[i]->first_line == 0 || strlen(source->name) < strlen(name))
            continue;
        const char *end = source->name + strlen(source->name) - strlen(name);
        if (strcmp(end, name) != 0 || (end > source->name && end[-1] != '/'))
            continue;
        if (found && strcmp(found, source->source) != 0)
            return NULL;
        found = source->source;
    }
    return found;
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
        TRY(add_program(&state.code, (program){.source = {.name = text_string(&name),
                                                          .source = kernel->source,
                                                          .options = "",
                                                          .entry = kernel->entry}}));
    }
    struct ferry_kernel_state_ *kept = malloc(sizeof *kept);
    REQUIRE_MEMORY(kept);
    *kept = state;
    __atomic_store_n(&kernel->state, states.items[states.count++] = kept, __ATOMIC_RELEASE);
    return FERRY_OK;
}

void ferry_register_kernel_(ferry_kernel_ *kernel)
{
    (void)catalogue_enter(kernel); /* the launch tries again, and reports */
    LOCKED(&catalogue_lock);
    incomplete |= !LIST_ADD(&loaded, kernel);
}

/* Destructors run in the reverse order of constructors, so the search from the end is short. */
void ferry_unregister_kernel_(const ferry_kernel_ *kernel)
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
    enum { MAX_LISTED = 20 };
    REQUIRE(loaded.count > 0,
            "no kernel is named \"%s\", and none is loaded: link its object file, or load its library", name);
    for (size_t i = 0; i < loaded.count && i < MAX_LISTED; i++)
        text_add(&names, "%s%s", i ? ", " : "", loaded.items[i]->name);
    return FAIL(FERRY_ERR_ARGUMENT, "no kernel is named \"%s\"; there are %s%s", name, text_string(&names),
                loaded.count > MAX_LISTED ? " and more" : "");
}

ferry_status catalogue_program(program **out, size_t index)
{
    LOCKED(&catalogue_lock);
    REQUIRE_MEMORY(!incomplete);
    *out = index < programs.count ? programs.items[index] : NULL;
    return FERRY_OK;
}
