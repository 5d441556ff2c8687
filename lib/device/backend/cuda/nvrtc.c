/* Compiling a user's kernel with NVRTC, against headers that are embedded in the library. */
#include "device/backend/cuda/nvrtc.h"

#ifdef HAVE_NVRTC

#include "base/embed.h"
#include "base/file.h"
#include "base/line_reader.h"
#include "base/module.h"

#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* X(a name for the text, the name that it is included by, its file) */
#define OWN_HEADERS(X)                                                     \
    X(prelude_text, "ferry/prelude.cuh", "kernels/cuda/prelude.cuh")       \
    X(timestamp_text, "ferry/timestamp.cuh", "kernels/cuda/timestamp.cuh") \
    INTERNAL(X, loop_text, "cuda/user_loop.cuh")                           \
    INTERNAL(X, depositor_text, "cuda/user_deposit.cuh")                   \
    INTERNAL(X, reducer_text, "cuda/user_reduce.cuh")                      \
    INTERNAL(X, plan_text, "cuda/user_plan.h")                             \
    INTERNAL(X, bins_text, "common/bins.h")                                \
    INTERNAL(X, body_text, "common/body.h")                                \
    INTERNAL(X, fault_text, "common/fault.h")                              \
    INTERNAL(X, items_text, "common/user_items.h")                         \
    INTERNAL(X, order_text, "common/order.h")                              \
    PUBLIC(X, atomic_text, "ferry/atomic.h")                               \
    PUBLIC(X, complex_text, "ferry/complex.h")                             \
    PUBLIC(X, deposit_text, "ferry/kernel_deposit.h")                      \
    PUBLIC(X, each_text, "ferry/each.h")                                   \
    PUBLIC(X, kinds_text, "ferry/reduction_kinds.h")                       \
    PUBLIC(X, parameters_text, "ferry/kernel_parameters.h")                \
    PUBLIC(X, philox_text, "ferry/philox.h")                               \
    PUBLIC(X, reduce_text, "ferry/kernel_reduce.h")                        \
    PUBLIC(X, view_text, "ferry/kernel_view.h")
#define INTERNAL(X, text, name) X(text, name, "kernels/" name)
#define PUBLIC(X, text, name) X(text, name, "include/" name)
#define AS_EMBEDDED(text, name, file) EMBED(text, file);
#define AS_NAME(text, name, file) name,
#define AS_TEXT(text, name, file) text,
OWN_HEADERS(AS_EMBEDDED)

/* The headers without a text are empty: the prelude has what kernels use of them. */
// clang-format off
static const char *const header_names[] = {
    OWN_HEADERS(AS_NAME) "ferry/ferry.h", "ferry/kernel.h", "ferry/launch.h", "ferry/status.h", "assert.h", "float.h",
    "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "tgmath.h"};
// clang-format on
static const char *const header_texts[COUNT_OF(header_names)] = {OWN_HEADERS(AS_TEXT)};

// clang-format off
#define FUNCTIONS(X) \
    X(CreateProgram) X(DestroyProgram) X(AddNameExpression) X(CompileProgram) X(GetLoweredName) X(GetErrorString) \
    X(GetProgramLogSize) X(GetProgramLog) X(GetCUBINSize) X(GetCUBIN) X(GetPTXSize) X(GetPTX) \
    X(GetNumSupportedArchs) X(GetSupportedArchs) X(Version)
// clang-format on

#define MEMBER(name) __typeof__(nvrtc##name) *name;
static struct {
    FUNCTIONS(MEMBER)
} nvrtc;

static char version[256];
static int newest_architecture;

/* The version includes the library's file name, which has the patch level that nvrtcVersion leaves out. */
static void read_version(void *library)
{
    int major = 0, minor = 0, count = 0, known[256];
    (void)nvrtc.Version(&major, &minor);
    Dl_info where;
    char *file = dladdr(dlsym(library, "nvrtcVersion"), &where) ? realpath(where.dli_fname, NULL) : NULL;
    (void)snprintf(version, sizeof version, "%d.%d, %s", major, minor, file ? strrchr(file, '/') + 1 : "?");
    free(file);
    if (nvrtc.GetNumSupportedArchs(&count) == NVRTC_SUCCESS && count > 0 && count <= (int)COUNT_OF(known) &&
        nvrtc.GetSupportedArchs(known) == NVRTC_SUCCESS)
        newest_architecture = known[count - 1];
    if (major < 12 && newest_architecture > 89) /* 11.8 crashes in assembling for sm_90 with line numbers */
        newest_architecture = 89;
}

static void load(void)
{
    void *library = toolkit_open(NVRTC_LIBRARY);
#define FIND(name) &&FIND_SYMBOL(nvrtc, library, "nvrtc", name)
    if (library FUNCTIONS(FIND))
        read_version(library);
}

ferry_status nvrtc_find(const char **found)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, nvrtc.Version,
               NVRTC_LIBRARY " is neither on the library path nor in the toolkit that Ferry was built with");
    *found = version;
    return FERRY_OK;
}

/* A GPU that is newer than NVRTC gets PTX, which its driver compiles. */
static bool needs_ptx(int architecture)
{
    return newest_architecture > 0 && architecture > newest_architecture;
}

static void add_options(text *out, const cuda_source *source, int architecture)
{
    text_add(out, "-arch=%s_%d -std=c++17 -default-device -lineinfo --no-source-include --pre-include=%s %s",
             needs_ptx(architecture) ? "compute" : "sm",
             needs_ptx(architecture) ? newest_architecture : architecture, header_names[0], source->options);
    text_add(out, " -DFERRY_IS_GENERAL_=%d", source->is_general);
}

bool nvrtc_defines(const char *name, int length)
{
    static const char directive[] = "#define ";
    for (size_t i = 0; header_texts[i]; i++)
        for (const char *at = header_texts[i]; (at = strstr(at, directive));) {
            at += strlen(directive);
            if (strncmp(at, name, (size_t)length) == 0 && strchr(" (\n", at[length]))
                return true;
        }
    return false;
}

static const char *next_string(const char *string)
{
    return string + strlen(string) + 1;
}

bool nvrtc_key(text *key, const cuda_source *source, int architecture)
{
    text_add(key, "NVRTC %s\n%s %s\n", version, source->name, source->entry ? source->entry : "");
    add_options(key, source, architecture);
    for (size_t i = 0; header_texts[i]; i++)
        text_add(key, "\n%s", header_texts[i]);
    for (const char *name = source->headers; name && *name; name = next_string(next_string(name)))
        text_add(key, "\n%s\n%s", name, next_string(name));
    text_add(key, "\n%s", source->source);
    /* Headers from the disk can change unseen. */
    return strncmp(source->options, "-I", 2) != 0 && !strstr(source->options, " -I") &&
           !strstr(source->options, "-include");
}

static void destroy(nvrtcProgram *program)
{
    if (*program)
        (void)nvrtc.DestroyProgram(program);
}

typedef nvrtcResult size_getter(nvrtcProgram, size_t *);
typedef nvrtcResult bytes_getter(nvrtcProgram, char *);

static ferry_status add_result(text *out, nvrtcProgram program, size_getter *get_size, bytes_getter *get)
{
    size_t size = 0;
    (void)get_size(program, &size);
    char *bytes = malloc(size + 1);
    REQUIRE_MEMORY(bytes);
    bool got = get(program, bytes) == NVRTC_SUCCESS;
    text_add_bytes(out, bytes, got ? size : 0);
    free(bytes);
    REQUIRE_MEMORY(!out->failed);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, got && size > 0, "NVRTC gave no result");
    return FERRY_OK;
}

/* Of the log, keep the errors, with "file(line)" as "file:line", which editors follow. */
static ferry_status explain(nvrtcProgram program, nvrtcResult result)
{
    SCOPED_TEXT(log);
    SCOPED_TEXT(errors);
    TRY(add_result(&log, program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog));
    for (char *rest = log.bytes.items; rest;) {
        char *line = strsep(&rest, "\n"), *place = strstr(line, "): ");
        if (!strstr(line, "error:") && !strstr(line, "error #") && !strstr(line, "fatal"))
            continue;
        text_add(&errors, "%s", errors.bytes.count ? "; " : "");
        char *open = place ? memrchr(line, '(', (size_t)(place - line)) : NULL;
        if (open)
            text_add(&errors, "%.*s:%.*s%s", (int)(open - line), line, (int)(place - open - 1), open + 1,
                     place + 1);
        else
            text_add(&errors, "%s", trim(line));
    }
    ferry_status status = FERRY_ERR_UNAVAILABLE;
    if (result == NVRTC_ERROR_COMPILATION)
        status = FERRY_ERR_FORMAT;
    if (result == NVRTC_ERROR_INVALID_OPTION)
        status = FERRY_ERR_ARGUMENT;
    return FAIL(status, "NVRTC: %s",
                errors.bytes.count ? text_string(&errors) : nvrtc.GetErrorString(result));
}

static ferry_status run(nvrtcProgram program, const cuda_source *source, int architecture)
{
    enum { MAX_OPTIONS = 256 };
    SCOPED_TEXT(joined);
    add_options(&joined, source, architecture);
    REQUIRE_MEMORY(!joined.failed);
    const char *options[MAX_OPTIONS + 1];
    int count = 0;
    for (char *rest = joined.bytes.items; (options[count] = next_word(&rest));)
        REQUIRE(++count < MAX_OPTIONS, "%s has more than %d options for NVRTC", source->name, MAX_OPTIONS);
    nvrtcResult result = source->entry ? nvrtc.AddNameExpression(program, source->entry) : NVRTC_SUCCESS;
    if (result == NVRTC_SUCCESS)
        result = nvrtc.CompileProgram(program, count, options);
    return result == NVRTC_SUCCESS ? FERRY_OK : explain(program, result);
}

static ferry_status create(nvrtcProgram *out, const cuda_source *source)
{
    enum { MAX_HEADERS = 1024 };
    const char *names[MAX_HEADERS], *texts[MAX_HEADERS];
    int count = 0;
    for (; count < (int)COUNT_OF(header_names); count++) {
        names[count] = header_names[count];
        texts[count] = header_texts[count] ? header_texts[count] : "";
    }
    for (const char *name = source->headers; name && *name; name = next_string(texts[count++])) {
        REQUIRE(count < MAX_HEADERS, "%s includes more than %d headers", source->name,
                MAX_HEADERS - (int)COUNT_OF(header_names));
        names[count] = name;
        texts[count] = next_string(name);
    }
    REQUIRE_MEMORY(nvrtc.CreateProgram(out, source->source, source->name, count, texts, names) ==
                   NVRTC_SUCCESS);
    return FERRY_OK;
}

ferry_status nvrtc_compile(text *out, const cuda_source *source, int architecture)
{
    const char *symbol = "";
    SCOPED(destroy) nvrtcProgram program = NULL;
    TRY(create(&program, source));
    TRY(run(program, source, architecture));
    REQUIRE_OR(FERRY_ERR_FORMAT,
               !source->entry || nvrtc.GetLoweredName(program, source->entry, &symbol) == NVRTC_SUCCESS,
               "%s has no kernel %s", source->name, source->entry);
    text_add_bytes(out, symbol, strlen(symbol) + 1);
    if (needs_ptx(architecture))
        return add_result(out, program, nvrtc.GetPTXSize, nvrtc.GetPTX);
    return add_result(out, program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN);
}

#else

ferry_status nvrtc_find(const char **found)
{
    (void)found;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without NVRTC, which is part of the CUDA toolkit");
}

bool nvrtc_defines(const char *name, int length)
{
    (void)name, (void)length;
    return false;
}

bool nvrtc_key(text *key, const cuda_source *source, int architecture)
{
    (void)key, (void)source, (void)architecture;
    return false;
}

ferry_status nvrtc_compile(text *out, const cuda_source *source, int architecture)
{
    (void)out, (void)source, (void)architecture;
    return nvrtc_find(NULL);
}

#endif
