/* The table of nvcc's flags, and what each means where there is no GPU to compile for. */
#include "driver/options.h"

#include "base/file.h"
#include "base/site.h"

#include <wordexp.h>

enum { MAX_OPTION_FILES = 100, MAX_OPTION_FILE_BYTES = 1 << 24 };

void words_add(word_list *list, const char *format, ...)
{
    SCOPED_TEXT(word);
    TEXT_ADD_VARIADIC(&word, format);
    list->failed |= word.failed || !LIST_ADD(&list->words, string_intern(text_string(&word)));
}

void words_add_each(word_list *list, const char *const *words)
{
    for (; *words; words++)
        words_add(list, "%s", *words);
}

void words_add_all(word_list *list, const word_list *more)
{
    list->failed |= more->failed;
    for (size_t i = 0; i < more->words.count; i++)
        list->failed |= !LIST_ADD(&list->words, more->words.items[i]);
}

typedef enum {
    /* These take no value. */
    IGNORE,
    SET_GOAL,
    REFUSE,
    COMPILE_RELOCATABLE,
    VERBOSE,
    DRY_RUN,
    RUN,
    DEBUG_DEVICE,
    FAST_MATH,
    PASS_ON,
    LINK_RELOCATABLE,
    DEPENDENCY_SWITCH,
    /* These take one. */
    IGNORE_VALUE,
    OUTPUT,
    OUTPUT_FOLDER,
    HOST_COMPILER,
    ARCHIVER,
    RUN_ARGUMENTS,
    PASS_VALUE_ON,
    LANGUAGE,
    STANDARD,
    OPTIMISE,
    ARCHITECTURE,
    RELOCATABLE,
    FUSED_MULTIPLY_ADD,
    FLUSH_TO_ZERO,
    PRECISE_DIVISION,
    FAST_COMPILE,
    DEFAULT_STREAM,
    PREPROCESSOR_LIST,
    LINKER_LIST,
    COMPILER_OPTIONS,
    LINKER_OPTIONS,
    DEPENDENCY_FILE,
    DEPENDENCY_TARGET,
    OPTIONS_FILE,
} flag_action;

typedef struct {
    const char *names; /* without their dashes, between blanks */
    flag_action action;
    build_goal goal;
    const char *host_flag;
} flag;

static const flag flags[] = {
    {"c compile dw device-w", SET_GOAL, .goal = GOAL_OBJECTS},
    {"dc device-c", COMPILE_RELOCATABLE},
    {"dlink device-link", SET_GOAL, .goal = GOAL_DEVICE_LINK},
    {"link", SET_GOAL, .goal = GOAL_PROGRAM},
    {"lib", SET_GOAL, .goal = GOAL_ARCHIVE},
    {"E preprocess", SET_GOAL, GOAL_PREPROCESSED, "-E"},
    {"M generate-dependencies", SET_GOAL, GOAL_DEPENDENCIES, "-M"},
    {"MM generate-nonsystem-dependencies", SET_GOAL, GOAL_DEPENDENCIES, "-MM"},
    {"h help", SET_GOAL, .goal = GOAL_HELP},
    {"V version", SET_GOAL, .goal = GOAL_VERSION},
    {"arch-ls list-gpu-arch", SET_GOAL, .goal = GOAL_VIRTUAL_ARCHITECTURES},
    {"code-ls list-gpu-code", SET_GOAL, .goal = GOAL_REAL_ARCHITECTURES},
    {"clean clean-targets", SET_GOAL, .goal = GOAL_NOTHING},
    {"r relocatable-link", LINK_RELOCATABLE},
    {"toolkit", SET_GOAL, .goal = GOAL_TOOLKIT},
    {"ptx cubin fatbin optix-ir ltoir cuda", REFUSE},
    {"MD generate-dependencies-with-compile", DEPENDENCY_SWITCH, .host_flag = "-MD"},
    {"MMD generate-nonsystem-dependencies-with-compile", DEPENDENCY_SWITCH, .host_flag = "-MMD"},
    {"MP generate-dependency-targets", DEPENDENCY_SWITCH, .host_flag = "-MP"},
    {"MF dependency-output", DEPENDENCY_FILE},
    {"MT dependency-target-name", DEPENDENCY_TARGET},
    {"v verbose", VERBOSE},
    {"dryrun", DRY_RUN},
    {"run", RUN},
    {"G device-debug", DEBUG_DEVICE},
    {"Ofc Ofast-compile", FAST_COMPILE},
    {"shared", PASS_ON, .host_flag = "-shared"},
    {"pg profile", PASS_ON, .host_flag = "-pg"},
    {"w disable-warnings", PASS_ON, .host_flag = "-w"},
    {"noeh no-exceptions", PASS_ON, .host_flag = "-fno-exceptions"},
    {"ftemplate-depth", PASS_VALUE_ON, .host_flag = "-ftemplate-depth="},
    {"ftemplate-backtrace-limit", PASS_VALUE_ON, .host_flag = "-ftemplate-backtrace-limit="},
    {"arbin archiver-binary", ARCHIVER},
    {"run-args", RUN_ARGUMENTS},
    {"o output-file", OUTPUT},
    {"odir output-directory", OUTPUT_FOLDER},
    {"ccbin compiler-bindir", HOST_COMPILER},
    {"x", LANGUAGE},
    {"std", STANDARD},
    {"O optimize", OPTIMISE},
    {"arch gpu-architecture gencode generate-code", ARCHITECTURE},
    {"rdc relocatable-device-code", RELOCATABLE},
    {"fmad", FUSED_MULTIPLY_ADD},
    {"use_fast_math", FAST_MATH},
    {"ftz", FLUSH_TO_ZERO},
    {"prec-div", PRECISE_DIVISION},
    {"default-stream", DEFAULT_STREAM},
    {"I include-path", PREPROCESSOR_LIST, .host_flag = "-I"},
    {"D define-macro", PREPROCESSOR_LIST, .host_flag = "-D"},
    {"U undefine-macro", PREPROCESSOR_LIST, .host_flag = "-U"},
    {"isystem system-include", PREPROCESSOR_LIST, .host_flag = "-isystem"},
    {"include pre-include", PREPROCESSOR_LIST, .host_flag = "-include"},
    {"l library", LINKER_LIST, .host_flag = "-l"},
    {"L library-path", LINKER_LIST, .host_flag = "-L"},
    {"Xcompiler compiler-options", COMPILER_OPTIONS},
    {"Xlinker linker-options", LINKER_OPTIONS},
    {"optf options-file", OPTIONS_FILE},
    {"g debug m64 lineinfo generate-line-info extended-lambda expt-extended-lambda "
     "expt-relaxed-constexpr restrict keep save-temps src-in-ptx source-in-ptx res-usage resource-usage dlto "
     "dlink-time-opt forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts "
     "allow-unsupported-compiler extra-device-vectorization no-compress nodlink no-device-link ewp "
     "extensible-whole-program display-error-number err-no Wno-deprecated-gpu-targets Wreorder "
     "Wno-deprecated-declarations Wdefault-stream-launch Wext-lambda-captures-this Wmissing-launch-bounds",
     IGNORE},
    {"code gpu-code Xptxas ptxas-options Xcudafe Xnvlink nvlink-options Xfatbin fatbin-options Xcicc "
     "Xarchive "
     "archive-options maxrregcount prec-sqrt keep-dir cudart cudadevrt Werror diag-suppress "
     "diag-warn "
     "diag-error t threads m machine dopt split-compile compress-mode time target-dir target-directory "
     "static-global-template-stub device-entity-has-hidden-visibility",
     IGNORE_VALUE},
    {"objtemp objdir-as-tempdir use-local-env force-cl-env-setup lto gen-opt-lto nohdinitlist "
     "no-host-device-initializer-list nohdmoveforward no-host-device-move-forward noprof dont-use-profile "
     "fdevice-syntax-only no-align-double keep-device-functions astoolspatch compile-as-tools-patch "
     "no-err-no "
     "no-display-error-number aug-hls augment-host-linker-script reloc-ptx relocatable-ptx jobserver "
     "forward-slash-prefix-opts",
     IGNORE},
    {"ldir libdevice-directory opt-info optimization-info split-compile-extended "
     "fdevice-time-trace idp input-drive-prefix ddp dependency-drive-prefix dp drive-prefix e entries "
     "qpp-config "
     "hls host-linker-script brief-diag brief-diagnostics jtd jump-table-density device-stack-protector "
     "frandom-seed sanitize",
     IGNORE_VALUE},
};

/* A flag is `-name`, `--name` or either with `=value`. A few letters may have their value attached. */
static const flag *find_flag(const char **value, const char *argument)
{
    const char *name = argument + 1 + (argument[1] == '-');
    size_t length = strcspn(name, "=");
    *value = name[length] ? name + length + 1 : NULL;
    for (int attached = 0; attached <= 1; attached++) {
        for (const flag *each = flags; each < flags + COUNT_OF(flags); each++)
            if (is_among(name, length, each->names))
                return each;
        bool has_threads = *name == 't' && name[1] >= '0' && name[1] <= '9';
        if (name != argument + 1 || !*name || !(strchr("IDULlOo", *name) || has_threads))
            break;
        length = 1;
        *value = name + 1;
    }
    return NULL;
}

/* Split as a shell would, since nvcc hands these to one. */
static ferry_status add_shell_words(word_list *to, const char *prefix, const char *words)
{
    wordexp_t split;
    REQUIRE(wordexp(words, &split, WRDE_NOCMD) == 0, "cannot split these flags into words: %s", words);
    for (size_t i = 0; i < split.we_wordc; i++)
        words_add(to, "%s%s", prefix, split.we_wordv[i]);
    wordfree(&split);
    return FERRY_OK;
}

/* Commas part the items of a list, except after a backslash or between quotes. */
static word_list split_list(const char *list)
{
    word_list items = {0};
    SCOPED_TEXT(item);
    for (bool is_quoted = false;; list++) {
        is_quoted ^= *list == '"';
        if (*list && (*list != ',' || is_quoted)) {
            list += list[0] == '\\' && list[1] == ',';
            text_add_bytes(&item, list, 1);
            continue;
        }
        if (item.bytes.count > 0)
            words_add(&items, "%s", text_string(&item));
        text_clear(&item);
        if (!*list)
            return items;
    }
}

static void add_with_prefix(word_list *to, const char *prefix, const char *item)
{
    bool is_path = strcmp(prefix, "-D") != 0;
    size_t length = strlen(item), quotes = is_path && length > 1 && item[0] == '"' && item[length - 1] == '"';
    words_add(to, "%s%.*s", prefix, (int)(length - 2 * quotes), item + quotes);
}

static ferry_status apply_list(options *out, const flag *which, const char *value)
{
    SCOPED(list_free) word_list items = split_list(value);
    REQUIRE_MEMORY(!items.failed);
    for (const char **item = items.words.items; item < LIST_END(&items.words); item++)
        switch (which->action) {
        case PREPROCESSOR_LIST: add_with_prefix(&out->preprocess, which->host_flag, *item); break;
        case LINKER_LIST: add_with_prefix(&out->inputs, which->host_flag, *item); break;
        case LINKER_OPTIONS: TRY(add_shell_words(&out->inputs, "-Wl,", *item)); break;
        case RUN_ARGUMENTS: TRY(add_shell_words(&out->run_arguments, "", *item)); break;
        default: TRY(add_shell_words(&out->compile, "", *item));
        }
    return FERRY_OK;
}

static void note_architectures(options *out, const char *value)
{
    for (const char *next = value; (next = strchr(next, '_')); next++) {
        long number = strtol(next + 1, NULL, 10);
        if (number <= 0 || number >= ARCHITECTURE_LIMIT)
            continue;
        out->names_architecture[number] = true;
        if (number > out->architecture)
            out->architecture = (int)number;
    }
}

/* Find a value among two or three. `third` may be NULL. */
static ferry_status choose(int *index, const char *value, const char *first, const char *second,
                           const char *third)
{
    const char *choices[] = {first, second, third, NULL};
    for (*index = 0; choices[*index]; ++*index)
        if (strcmp(value, choices[*index]) == 0)
            return FERRY_OK;
    return FAIL(FERRY_ERR_ARGUMENT, "expected %s or %s%s%s, not '%s'", first, second, third ? " or " : "",
                third ? third : "", value);
}

static ferry_status apply_value(options *out, const flag *which, const char *value)
{
    int choice = 0;
    switch (which->action) {
    case IGNORE_VALUE: break;
    case OUTPUT: out->output = value; break;
    case OUTPUT_FOLDER: out->output_folder = value; break;
    case HOST_COMPILER: out->host_compiler = value; break;
    case ARCHIVER: out->archiver = value; break;
    case PASS_VALUE_ON: words_add(&out->compile, "%s%s", which->host_flag, value); break;
    case STANDARD: out->standard = value; break;
    case OPTIMISE: out->optimisation = value; break;
    case FAST_COMPILE: out->compiles_fast = strcmp(value, "0") != 0; break;
    case ARCHITECTURE: note_architectures(out, value); break;
    case LANGUAGE:
        TRY(choose(&choice, value, "cu", "c++", "c"));
        out->language = (source_language)(LANGUAGE_CUDA + choice);
        break;
    case RELOCATABLE:
        TRY(choose(&choice, value, "false", "true", NULL));
        out->is_relocatable = choice;
        break;
    case FUSED_MULTIPLY_ADD:
        TRY(choose(&choice, value, "false", "true", NULL));
        out->avoids_fma = !choice;
        break;
    case PRECISE_DIVISION:
        TRY(choose(&choice, value, "false", "true", NULL));
        out->divides_exactly = choice;
        break;
    case FLUSH_TO_ZERO:
        TRY(choose(&choice, value, "false", "true", NULL));
        out->names_ftz = true;
        out->flushes_denormals = choice;
        break;
    case DEFAULT_STREAM:
        TRY(choose(&choice, value, "legacy", "per-thread", "null"));
        out->has_per_thread_stream = choice == 1;
        break;
    case DEPENDENCY_FILE: out->dependency_file = value; break;
    case DEPENDENCY_TARGET: out->dependency_target = value; break;
    default: return apply_list(out, which, value);
    }
    return FERRY_OK;
}

static ferry_status apply_switch(options *out, const flag *which)
{
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, which->action != REFUSE, "ferry-nvcc makes no code for a GPU");
    if (which->action == SET_GOAL || which->action == COMPILE_RELOCATABLE)
        out->goal = which->action == SET_GOAL ? which->goal : GOAL_OBJECTS;
    if (which->host_flag)
        words_add(which->action == PASS_ON ? &out->compile : &out->dependency, "%s", which->host_flag);
    out->is_relocatable |= which->action == COMPILE_RELOCATABLE;
    out->is_verbose |= which->action == VERBOSE || which->action == DRY_RUN;
    out->is_dry_run |= which->action == DRY_RUN;
    out->links_object |= which->action == LINK_RELOCATABLE;
    out->runs |= which->action == RUN;
    out->debugs_device |= which->action == DEBUG_DEVICE;
    out->uses_fast_math |= which->action == FAST_MATH;
    return FERRY_OK;
}

static ferry_status add_file_words(word_list *to, const char *path)
{
    SCOPED(text_file_close) text_file file = {0};
    SCOPED_TEXT(line);
    TRY(text_file_open(&file, path, MAX_OPTION_FILE_BYTES));
    for (int c; (c = getc(file.file)) != EOF;) {
        REQUIRE_OR(FERRY_ERR_FORMAT, c != '\0', "%s is not text", path);
        text_add(&line, "%c", c == '\n' || c == '\r' ? ' ' : c);
    }
    return add_shell_words(to, "", text_string(&line));
}

/* Put the files' words in front of those from `next` on. */
static ferry_status insert_files(word_list *words, size_t next, const char *list)
{
    SCOPED(list_free) word_list paths = split_list(list);
    SCOPED(list_free) word_list joined = {0};
    for (size_t i = 0; i < paths.words.count; i++)
        TRY(add_file_words(&joined, paths.words.items[i]));
    for (size_t i = next; i < words->words.count; i++)
        words_add(&joined, "%s", words->words.items[i]);
    words->words.count = next;
    words_add_all(words, &joined);
    return FERRY_OK;
}

static ferry_status add_variable_words(word_list *to, const char *name)
{
    const char *words = getenv(name);
    REQUIRE(!words || add_shell_words(to, "", words) == FERRY_OK, "%s: %s", name, ferry_last_error());
    return FERRY_OK;
}

static bool is_warning_flag(const char *word)
{
    bool is_for_other_tool =
        starts_with(word, "-Wa,") || starts_with(word, "-Wl,") || starts_with(word, "-Wp,");
    return (starts_with(word, "-W") && !is_for_other_tool) || starts_with(word, "-pedantic");
}

static void set_warnings_apart(options *out)
{
    size_t kept = 0;
    for (const char **word = out->compile.words.items; word < LIST_END(&out->compile.words); word++)
        if (is_warning_flag(*word))
            words_add(&out->warnings, "%s", *word);
        else
            out->compile.words.items[kept++] = *word;
    out->compile.words.count = kept;
}

/* A flag that nvcc does not have goes to the host's compiler, which names it if it is wrong. */
ferry_status options_parse(options *out, int count, char *const *arguments)
{
    SCOPED(list_free) word_list given = {0};
    TRY(add_variable_words(&given, "NVCC_PREPEND_FLAGS"));
    for (int i = 0; i < count; i++)
        words_add(&given, "%s", arguments[i]);
    TRY(add_variable_words(&given, "NVCC_APPEND_FLAGS"));
    for (size_t next = 0, files = 0; next < given.words.count;) {
        const char *argument = given.words.items[next++], *value = NULL;
        const flag *which = *argument == '-' ? find_flag(&value, argument) : NULL;
        if (!which) {
            bool is_input = *argument != '-' || starts_with(argument, "-Wl,");
            add_with_prefix(is_input ? &out->inputs : &out->compile, "", argument);
            continue;
        }
        if (which->action >= IGNORE_VALUE && !value) {
            REQUIRE(next < given.words.count, "%s needs a value", argument);
            value = given.words.items[next++];
        }
        REQUIRE(which->action != OPTIONS_FILE || files++ < MAX_OPTION_FILES,
                "there are more than %d options files", MAX_OPTION_FILES);
        ferry_status status;
        if (which->action == OPTIONS_FILE)
            status = insert_files(&given, next, value);
        else
            status =
                which->action >= IGNORE_VALUE ? apply_value(out, which, value) : apply_switch(out, which);
        REQUIRE_OR(status, status == FERRY_OK, "%s: %s", argument, ferry_last_error());
    }
    set_warnings_apart(out);
    REQUIRE_MEMORY(!given.failed && !out->inputs.failed);
    return FERRY_OK;
}

void options_free(options *given)
{
    list_free(&given->inputs);
    list_free(&given->preprocess);
    list_free(&given->compile);
    list_free(&given->warnings);
    list_free(&given->dependency);
    list_free(&given->run_arguments);
}

source_language language_of(const options *given, const char *input)
{
    const char *dot = strrchr(basename(input), '.'), *extension = dot ? dot + 1 : "";
    if (*input == '-' || is_among(extension, strlen(extension), "o obj a so") || strstr(input, ".so."))
        return LANGUAGE_NONE;
    if (given->language)
        return given->language;
    if (strcmp(extension, "cu") == 0)
        return LANGUAGE_CUDA;
    if (is_among(extension, strlen(extension), "cpp cc cxx C c++"))
        return LANGUAGE_CXX;
    return strcmp(extension, "c") == 0 ? LANGUAGE_C : LANGUAGE_NONE;
}
