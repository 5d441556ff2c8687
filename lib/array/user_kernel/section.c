/* NVRTC has to see each macro as the host's compiler did, but only the text of the files is at hand, and not
 * the compiler's command line. So this reads the directives above the section, and in the headers that they
 * include, and sorts the macros by what is known of them:
 *
 *   - One that FERRY_KERNELS_BEGIN names has its expansion embedded in the program.
 *   - One that is defined outside any #if is copied in front of the section, if the section uses it.
 *   - One that is defined inside an #if is uncertain, and so is one that the section tests and nothing
 * defines, since -D may have. Using either is an error, which says to name it. */
#include "array/user_kernel/section.h"

#include "array/user_kernel/headers.h"
#include "array/user_kernel/source_reader.h"
#include "base/hash_map.h"
#include "base/line_reader.h"

#include <inttypes.h>
#include <limits.h>

enum { MAX_DEPTH = 64 }; /* of macros that expand to macros */

typedef enum { KNOWN_TO_NVRTC, CERTAIN, UNCERTAIN } macro_state;

typedef struct {
    char *line; /* its #define or #undef */
    source_word name;
    macro_state state;
} macro;

typedef struct {
    const program *section;
    section_texts *out;
    LIST(macro) macros; /* the latest of each name counts */
    text headers_above; /* those that have been read, for is_first_visit */
    const char *file;   /* the place being read, for errors */
    int line;
} section_reader;

static void section_reader_free(section_reader *reader)
{
    for (size_t i = 0; i < reader->macros.count; i++)
        free(reader->macros.items[i].line);
    free(reader->macros.items);
    text_free(&reader->headers_above);
}

void section_texts_free(section_texts *texts)
{
    text_free(&texts->source);
    text_free(&texts->headers);
}

static macro *find_macro(const section_reader *reader, source_word name)
{
    for (size_t i = reader->macros.count; i-- > 0;)
        if (source_words_equal(reader->macros.items[i].name, name))
            return &reader->macros.items[i];
    return NULL;
}

static ferry_status add_macro(section_reader *reader, const char *line, macro_state state)
{
    REQUIRE_MEMORY(LIST_RESERVE(&reader->macros, reader->macros.count + 1));
    macro added = {.line = strdup(line), .state = state};
    REQUIRE_MEMORY(added.line);
    const char *rest = added.line;
    source_directive(&rest);
    added.name = source_next_word(&rest);
    reader->macros.items[reader->macros.count++] = added;
    return FERRY_OK;
}

static const char *after(source_word word)
{
    return word.start + word.length;
}

static bool is_definition(source_word directive)
{
    return source_word_is(directive, "define") || source_word_is(directive, "undef");
}

/* The name between the quotes of an #include. False for any other form. */
static bool included_name(text *name, source_word directive)
{
    const char *start = after(directive) + strspn(after(directive), " \t");
    if (!source_word_is(directive, "include") || *start != '"')
        return false;
    text_add_bytes(name, start + 1, strcspn(start + 1, "\""));
    return true;
}

/* The next line that is neither blank nor a #pragma, or "". */
static const char *next_code(text *line, source_reader *lines)
{
    while (source_next_line(line, lines)) {
        const char *code = text_string(line), *rest = code;
        if (code[strspn(code, " \t")] && !source_word_is(source_directive(&rest), "pragma"))
            return code;
    }
    return "";
}

static bool opens_condition(source_word directive)
{
    return directive.length >= 2 && strncmp(directive.start, "if", 2) == 0;
}

/* Whether the condition that has just opened has no other branch, and ends with the file. */
static bool covers_the_rest(source_reader lines)
{
    SCOPED_TEXT(line);
    lines.end = strchr(lines.next, '\0');
    for (int open = 1; open > 0 && source_next_line(&line, &lines);) {
        const char *rest = text_string(&line);
        source_word directive = source_directive(&rest);
        open += opens_condition(directive) - source_word_is(directive, "endif");
        if (open == 1 && directive.length >= 2 && strncmp(directive.start, "el", 2) == 0)
            return false;
    }
    return !*next_code(&line, &lines);
}

/* Move a reader at the start of a file past its include guard, if it has one. The guard's macro counts as
 * uncertain, since a default value for a flag looks the same. */
static ferry_status pass_guard(section_reader *reader, source_reader *lines)
{
    SCOPED_TEXT(test);
    SCOPED_TEXT(definition);
    source_reader inside = *lines;
    const char *rest = next_code(&test, &inside);
    source_word directive = source_directive(&rest);
    bool is_not_defined = source_word_is(directive, "if") && rest[strspn(rest, " \t")] == '!' &&
                          source_word_is(source_next_word(&rest), "defined");
    if (!is_not_defined && !source_word_is(directive, "ifndef"))
        return FERRY_OK;
    source_word guard = source_next_word(&rest);
    if (source_next_word(&rest).length > 0)
        return FERRY_OK;
    rest = next_code(&definition, &inside);
    if (!source_word_is(source_directive(&rest), "define") ||
        !source_words_equal(source_next_word(&rest), guard) || !covers_the_rest(inside))
        return FERRY_OK;
    *lines = inside;
    const macro *known = find_macro(reader, guard);
    if (known && known->state == KNOWN_TO_NVRTC)
        return FERRY_OK;
    return add_macro(reader, text_string(&definition), UNCERTAIN);
}

/* `visited` has the hash of each header's text, between two newlines. */
static bool is_first_visit(text *visited, const source_file *header)
{
    char mark[24];
    (void)snprintf(mark, sizeof mark, "\n%" PRIx64 "\n", hash_string(0, text_string(&header->contents)));
    if (visited->failed || strstr(text_string(visited), mark))
        return false;
    text_add(visited, "%s", mark);
    return true;
}

/* A header that cannot be read may redefine any macro. */
static void mark_all_uncertain(section_reader *reader)
{
    for (size_t i = 0; i < reader->macros.count; i++)
        reader->macros.items[i].state = UNCERTAIN;
}

/* Note the macros that these lines of a file define. `conditions` counts the #ifs around them. */
static ferry_status read_above(section_reader *reader, const source_file *file, source_reader lines,
                               int conditions);

static ferry_status read_header_above(section_reader *reader, const char *name, const source_file *includer,
                                      int conditions)
{
    SCOPED(source_file_free) source_file header = {0};
    if (starts_with(name, "ferry/"))
        return FERRY_OK;
    if (!header_find(&header, name, includer, reader->section)) {
        mark_all_uncertain(reader);
        return FERRY_OK;
    }
    if (!is_first_visit(&reader->headers_above, &header))
        return FERRY_OK;
    return read_above(reader, &header, source_lines(text_string(&header.contents), 1, INT_MAX), conditions);
}

static ferry_status read_above(section_reader *reader, const source_file *file, source_reader lines,
                               int conditions)
{
    SCOPED_TEXT(line);
    TRY(pass_guard(reader, &lines));
    for (int open = conditions; source_next_line(&line, &lines);) {
        SCOPED_TEXT(name);
        const char *rest = text_string(&line);
        source_word directive = source_directive(&rest);
        if (opens_condition(directive))
            open++;
        else if (source_word_is(directive, "endif") && open > conditions)
            open--;
        else if (is_definition(directive))
            TRY(add_macro(reader, text_string(&line), open > 0 ? UNCERTAIN : CERTAIN));
        else if (included_name(&name, directive))
            TRY(read_header_above(reader, text_string(&name), file, open));
    }
    REQUIRE_MEMORY(!line.failed);
    return FERRY_OK;
}

/* Define a macro for NVRTC as it expanded on the host. One that expanded to itself was not defined. */
static ferry_status pass_macro(section_reader *reader, source_word name, source_word expansion)
{
    const char *rest = name.start;
    source_word identifier = source_next_word(&rest);
    SCOPED_TEXT(line);
    text_add(&line, "#undef %.*s", identifier.length, identifier.start);
    text_add(&reader->out->source, "%s\n", text_string(&line));
    if (!source_words_equal(name, expansion))
        text_add(&reader->out->source, "#define %.*s %.*s\n", name.length, name.start, expansion.length,
                 expansion.start);
    return add_macro(reader, text_string(&line), KNOWN_TO_NVRTC);
}

/* The two lists hold NDEBUG and the arguments of FERRY_KERNELS_BEGIN. The second and the third entry of each
 * are the section's name and its options. */
static ferry_status pass_named_macros(section_reader *reader)
{
    const char *names = reader->section->macros, *expansions = reader->section->expansions;
    for (int place = 0; names && expansions; place++) {
        source_word name = source_next_argument(&names);
        source_word expansion = source_next_argument(&expansions);
        if (place != 1 && place != 2)
            TRY(pass_macro(reader, name, expansion));
    }
    REQUIRE_OR(
        FERRY_ERR_FORMAT, !names && !expansions,
        "%s:%d: FERRY_KERNELS_BEGIN cannot pass on a macro whose value has a comma outside parentheses",
        reader->file, reader->line);
    return FERRY_OK;
}

static ferry_status note_options(section_reader *reader)
{
    SCOPED_TEXT(options);
    text_add(&options, "%s", reader->section->source.options);
    char *rest = options.bytes.items;
    for (const char *option; rest && (option = next_word(&rest));) {
        if (strncmp(option, "-D", 2) != 0 && strncmp(option, "-U", 2) != 0)
            continue;
        SCOPED_TEXT(line);
        text_add(&line, "#define %.*s", (int)strcspn(option + 2, "="), option + 2);
        TRY(add_macro(reader, text_string(&line), KNOWN_TO_NVRTC));
    }
    return FERRY_OK;
}

static ferry_status refuse(const section_reader *reader, source_word name, const char *why)
{
    return FAIL(
        FERRY_ERR_FORMAT,
        "%s:%d: the GPU's compiler cannot know what the macro %.*s was on the host, since %s. Pass it on, "
        "as in FERRY_KERNELS_BEGIN(name, \"\", %.*s)",
        reader->file, reader->line, name.length, name.start, why, name.length, name.start);
}

/* Give NVRTC the macros from above the section that this code uses, and those that they use. */
static ferry_status use_macros(section_reader *reader, const char *code)
{
    for (source_word name; (name = source_next_word(&code)).length > 0;) {
        macro *used = find_macro(reader, name);
        if (!used || used->state == KNOWN_TO_NVRTC)
            continue;
        if (used->state == UNCERTAIN && nvrtc_defines(name.start, name.length))
            continue; /* a stand-in for a standard name, such as M_PI */
        if (used->state == UNCERTAIN)
            return refuse(reader, name, "an #if, or a header that it cannot read, may decide that");
        used->state = KNOWN_TO_NVRTC;
        text_add(&reader->out->source, "#undef %.*s\n%s\n", name.length, name.start, used->line);
        TRY(use_macros(reader, after(used->name)));
    }
    return FERRY_OK;
}

/* `prefixes` ends with NULL. */
static bool starts_with_any(source_word name, const char *const *prefixes)
{
    while (*prefixes && !starts_with(name.start, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* Testing a compiler's own macro is a choice to differ between backends. */
static bool belongs_to_compiler(source_word name)
{
    static const char *const prefixes[] = {"__CUDA",      "__NV",    "__cplusplus", "__cpp_",  "__STDC",
                                           "__GNUC",      "__clang", "__INTEL",     "_OPENMP", "__OPTIMIZE",
                                           "__FAST_MATH", "__linux", "__x86",       "__SSE",   "__AVX",
                                           "__aarch64",   "__ARM",   NULL};
    if (is_among(name.start, (size_t)name.length, "defined true false and or not"))
        return true;
    return starts_with_any(name, prefixes) || nvrtc_defines(name.start, name.length);
}

/* With `expands`, the condition uses the macros' values, and so tests the names in those too. */
static ferry_status check_condition(const section_reader *reader, const char *condition, bool expands,
                                    int depth)
{
    if (strstr(condition, "__has_"))
        return FERRY_OK;
    source_word previous = {.start = condition};
    for (source_word name; (name = source_next_word(&condition)).length > 0; previous = name) {
        const macro *tested = find_macro(reader, name);
        if (!tested && !belongs_to_compiler(name))
            return refuse(reader, name, "a flag or a header outside the section may define it");
        bool has_value =
            tested && expands && !source_word_is(previous, "defined") && *after(tested->name) != '(';
        if (has_value && depth < MAX_DEPTH)
            TRY(check_condition(reader, after(tested->name), true, depth + 1));
    }
    return FERRY_OK;
}

/* Read lines that NVRTC will read: the section's, or those of a header that it includes. */
static ferry_status read_inside(section_reader *reader, const source_file *file, source_reader lines);

/* NVRTC knows a header only by the name that includes it. */
static ferry_status read_header_inside(section_reader *reader, const char *name, const source_file *includer)
{
    SCOPED(source_file_free) source_file header = {0};
    if (!header_find(&header, name, includer, reader->section))
        return FERRY_OK; /* NVRTC complains, unless an #if leaves the #include out */
    const char *contents = source_find_line(text_string(&header.contents), 1);
    text *headers = &reader->out->headers;
    for (size_t at = 0; at < headers->bytes.count;) {
        const char *known = headers->bytes.items + at, *known_contents = known + strlen(known) + 1;
        at += strlen(known) + strlen(known_contents) + 2;
        if (strcmp(known, name) != 0)
            continue;
        REQUIRE_OR(FERRY_ERR_FORMAT, strcmp(known_contents, contents) == 0,
                   "%s:%d: the section includes two different files as \"%s\": give one a longer path",
                   reader->file, reader->line, name);
        return FERRY_OK;
    }
    text_add_bytes(headers, name, strlen(name) + 1);
    text_add_bytes(headers, contents, strlen(contents) + 1);
    REQUIRE_MEMORY(!headers->failed);
    source_reader lines = source_lines(contents, 1, INT_MAX);
    TRY(pass_guard(reader, &lines));
    return read_inside(reader, &header, lines);
}

static ferry_status read_inside(section_reader *reader, const source_file *file, source_reader lines)
{
    SCOPED_TEXT(line);
    while (source_next_line(&line, &lines)) {
        SCOPED_TEXT(name);
        reader->file = text_string(&file->path);
        reader->line = lines.line;
        const char *rest = text_string(&line);
        source_word directive = source_directive(&rest);
        if (included_name(&name, directive)) {
            TRY(read_header_inside(reader, text_string(&name), file));
            continue;
        }
        if (is_definition(directive))
            TRY(add_macro(reader, text_string(&line), KNOWN_TO_NVRTC));
        TRY(use_macros(reader, rest));
        bool expands = source_word_is(directive, "if") || source_word_is(directive, "elif");
        if (expands || source_word_is(directive, "ifdef") || source_word_is(directive, "ifndef"))
            TRY(check_condition(reader, rest, expands, 0));
    }
    REQUIRE_MEMORY(!line.failed);
    return FERRY_OK;
}

ferry_status section_source(cuda_source *out, section_texts *texts, const program *section)
{
    const char *contents = section->source.source;
    SCOPED(source_file_free) source_file file = {0};
    SCOPED(section_reader_free)
    section_reader reader = {
        .section = section, .out = texts, .file = section->source.name, .line = section->first_line};
    section_file(&file, section);
    TRY(read_above(&reader, &file, source_lines(contents, 1, section->first_line), 0));
    TRY(note_options(&reader));
    TRY(pass_named_macros(&reader));
    source_reader lines = source_lines(contents, section->first_line, section->last_line);
    TRY(read_inside(&reader, &file, lines));
    text_add(&texts->source, "#line %d \"%s\"\n", section->first_line, section->source.name);
    text_add_bytes(&texts->source, lines.next, (size_t)(lines.end - lines.next));
    REQUIRE_MEMORY(!texts->source.failed);
    out->source = text_string(&texts->source);
    out->headers = text_string(&texts->headers);
    return FERRY_OK;
}

static const char *const atomic_prefixes[] = {"ferry_atomic_", "__atomic_", "__sync_", "atomic_fetch_", NULL};

static bool mentions_atomics(const program *section, const source_file *file, source_reader lines, text *read)
{
    SCOPED_TEXT(line);
    while (source_next_line(&line, &lines)) {
        SCOPED_TEXT(name);
        SCOPED(source_file_free) source_file header = {0};
        const char *rest = text_string(&line);
        if (included_name(&name, source_directive(&rest)) &&
            header_find(&header, text_string(&name), file, section) && is_first_visit(read, &header) &&
            mentions_atomics(section, &header, source_lines(text_string(&header.contents), 1, INT_MAX), read))
            return true;
        for (source_word word; (word = source_next_word(&rest)).length > 0;)
            if (starts_with_any(word, atomic_prefixes))
                return true;
    }
    return false;
}

section_effects section_find_effects(const program *section)
{
    SCOPED(source_file_free) source_file file = {0};
    SCOPED_TEXT(read);
    section_file(&file, section);
    const char *contents = section->source.source;
    source_reader own = source_lines(contents, section->first_line, section->last_line);
    return (section_effects){
        .has_atomics = mentions_atomics(section, &file, source_lines(contents, 1, section->last_line), &read),
        .prints = memmem(own.next, (size_t)(own.end - own.next), "printf", strlen("printf")) != NULL};
}

void section_explain_error(void)
{
    if (strstr(ferry_last_error(), "open source file"))
        error_set(
            "%s. A section finds a header beside the file that includes it, unless either has changed or "
            "moved since the program was built. To embed a header instead, give it an empty section",
            ferry_last_error());
    else if (strstr(ferry_last_error(), "is undefined"))
        error_set(
            "%s. A section sees no type, function or constant from outside: move it inside, or include its "
            "header there. Pass on a macro of the compiler's flags as FERRY_KERNELS_BEGIN(name, \"\", MACRO)",
            ferry_last_error());
}
