/* Compiling one source. As under nvcc, a CUDA source is preprocessed and compiled twice: for the host, and
 * with __CUDA_ARCH__ for the device. */
#include "driver/build.h"

#include "base/file.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PREPROCESSED_BYTES = 1 << 30 };

/** A source that is not CUDA has only the first. The third compiles the device's pass again. */
typedef enum { HOST_PASS, DEVICE_PASS, PLAIN_COPY } pass;

/* Ferry finds a transfer's line in the debugging information, so -g is always on, and no call loses its
 * frame. As under nvcc, -O is for host code, and device code is optimised unless there is -G. */
static word_list compiler_command(const build *in, source_language language, pass which)
{
    const options *given = in->given;
    word_list command = host_command(given);
    words_add(&command, "-g");
    words_add(&command, "-fno-optimize-sibling-calls");
    if (which == HOST_PASS && given->optimisation)
        words_add(&command, "-O%s", given->optimisation);
    if (which != HOST_PASS && !given->debugs_device)
        words_add(&command, "-O%d", given->optimisation && strcmp(given->optimisation, "3") == 0 ? 3 : 2);
    if (language != LANGUAGE_C && (given->standard || language == LANGUAGE_CUDA))
        words_add(&command, "-std=%s", given->standard ? given->standard : "gnu++17");
    return command;
}

static bool flushes_denormals(const options *given)
{
    return given->names_ftz ? given->flushes_denormals : given->uses_fast_math;
}

static bool divides_fast(const options *given)
{
    return given->uses_fast_math && !given->divides_exactly;
}

static void add_device_macros(word_list *command, const options *given)
{
    words_add(command, "-D__CUDA_ARCH__=%d0",
              given->architecture ? given->architecture : DEFAULT_ARCHITECTURE);
    if (given->uses_fast_math)
        words_add(command, "-DFERRY_CUDA_FAST_MATH_");
    if (flushes_denormals(given))
        words_add(command, "-DFERRY_CUDA_FTZ_");
    if (given->avoids_fma)
        words_add(command, "-DFERRY_CUDA_NO_FMA_");
}

static word_list preprocessor_command(const build *in, source_language language, pass which)
{
    const options *given = in->given;
    word_list command = compiler_command(in, language, which);
    words_add(&command, "-D__NVCC__");
    words_add(&command, "-D__CUDACC_VER_MAJOR__=%d", CUDA_MAJOR);
    words_add(&command, "-D__CUDACC_VER_MINOR__=%d", CUDA_MINOR);
    words_add(&command, "-D__CUDACC_VER_BUILD__=0");
    if (given->has_per_thread_stream)
        words_add(&command, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
    if (language == LANGUAGE_CUDA) {
        words_add(&command, "-D__CUDACC__");
        words_add(&command, "-D__CUDACC_EXTENDED_LAMBDA__");
        words_add(&command, "-D__CUDACC_RELAXED_CONSTEXPR__");
        if (given->is_relocatable)
            words_add(&command, "-D__CUDACC_RDC__");
        words_add(&command, "-include%s/include/cuda_runtime.h", in->toolkit);
    }
    if (which == DEVICE_PASS)
        add_device_macros(&command, given);
    add_preprocessor_flags(&command, in);
    words_add_all(&command, &given->compile);
    words_add_all(&command, &given->warnings);
    words_add(&command, "-x%s", language == LANGUAGE_C ? "c" : "c++");
    return command;
}

/* The device's pass gives the warnings. */
static ferry_status preprocess_pass(text *out, const build *in, pass which, const char *source)
{
    SCOPED(list_free) word_list command = preprocessor_command(in, LANGUAGE_CUDA, which);
    const char *path = temporary_path(in, which == HOST_PASS ? "host.ii" : "device.ii");
    if (which == HOST_PASS)
        words_add(&command, "-w");
    TRY(command_run_on(in, &command, "-E", source, path));
    return in->given->is_dry_run ? FERRY_OK : file_read(out, path, MAX_PREPROCESSED_BYTES);
}

/* `command` compiles the device's pass, and has the assembler's flags too. */
static ferry_status compile_with_float_modes(const build *in, word_list *command, const char *source,
                                             const char *object)
{
    SCOPED_TEXT(name);
    text_add(&name, "%s.s", basename(object));
    const char *path = temporary_path(in, text_string(&name));
    SCOPED(list_free) word_list assemble = {0};
    words_add_all(&assemble, command);
    words_add(&assemble, "-g0"); /* the assembly has its own lines */
    words_add(command, "-mno-red-zone");
    TRY(command_run_on(in, command, "-S", source, path));
    if (!in->given->is_dry_run) {
        SCOPED_TEXT(plain);
        SCOPED_TEXT(edited);
        TRY(file_read(&plain, path, MAX_PREPROCESSED_BYTES));
        for (char *byte = plain.bytes.items; byte < LIST_END(&plain.bytes); byte++)
            if (*byte == '\0') /* clang's comments may have any byte */
                *byte = ' ';
        add_float_modes(&edited, text_string(&plain), flushes_denormals(in->given), divides_fast(in->given));
        TRY(file_replace(path, &edited));
    }
    return command_run_on(in, &assemble, "-c", path, object);
}

/* clang numbers a file's lambdas in the order in which it emits them, and that differs between the passes.
 * As the host of SYCL it numbers them within each function, in the source's order. */
static ferry_status compile_pass(const build *in, const compiled_passes *passes, pass which)
{
    const char *path = temporary_path(in, which == HOST_PASS ? "host.ii" : "device.ii");
    const char *objects[] = {
        [HOST_PASS] = passes->host, [DEVICE_PASS] = passes->device, [PLAIN_COPY] = passes->plain};
    SCOPED(list_free) word_list command = compiler_command(in, LANGUAGE_CUDA, which);
    /* Under nvcc the host's compiler never sees the source as it was written, and so misses much that it
     * would warn of here. It gives no warning, and fails for nothing that it can tolerate. */
    words_add_each(&command,
                   STRINGS("-w", "-fpermissive", passes->is_by_clang ? "-Wno-everything" : "-Wno-narrowing"));
    if (which == HOST_PASS)
        words_add_all(&command, &in->given->compile);
    else
        add_device_flags(&command, in, passes->is_by_clang);
    if (which != HOST_PASS && instruments_device_code(in->given))
        add_instrumenting_flags(&command, in->given, passes->source, passes->is_by_clang,
                                which == PLAIN_COPY);
    words_add(&command, "-fdata-sections"); /* join.c places variables by their sections */
    words_add(&command, "-fno-lto");        /* the objects' symbols are read */
    if (passes->is_by_clang) {
        words_add(&command, "-Qunused-arguments");
        words_add(&command, "-Xclang");
        words_add(&command, "-fsycl-is-host");
    }
#ifdef __x86_64__
    if (which != HOST_PASS && (flushes_denormals(in->given) || divides_fast(in->given)))
        return compile_with_float_modes(in, &command, path, objects[which]);
#endif
    return command_run_on(in, &command, "-c", path, objects[which]);
}

/* Returns the process that compiles it, or -1. Its messages are dropped, since the plain copy has the same.
 */
static pid_t start_instrumented_copy(const build *in, const compiled_passes *passes)
{
    pid_t child = passes->plain && !in->given->is_verbose ? fork() : -1;
    if (child == 0)
        _exit(!freopen("/dev/null", "w", stderr) || compile_pass(in, passes, DEVICE_PASS) != FERRY_OK);
    return child;
}

/* The instrumented copy takes about as long as the other two, and is compiled beside them. If that fails, it
 * is compiled again for its messages. */
static ferry_status compile_passes(const build *in, const compiled_passes *passes)
{
    TRY(file_replace(temporary_path(in, "host.ii"), &passes->source->host));
    TRY(file_replace(temporary_path(in, "device.ii"), &passes->source->device));
    pid_t child = start_instrumented_copy(in, passes);
    ferry_status status = compile_pass(in, passes, HOST_PASS);
    if (status == FERRY_OK && passes->plain)
        status = compile_pass(in, passes, PLAIN_COPY);
    int ending = -1;
    while (child > 0 && waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    return status != FERRY_OK || ending == 0 ? status : compile_pass(in, passes, DEVICE_PASS);
}

static ferry_status compile_cuda(const build *in, const char *source, const char *object)
{
    SCOPED_TEXT(host);
    SCOPED_TEXT(device);
    SCOPED(rewritten_source_free) rewritten_source rewritten = {0};
    TRY(preprocess_pass(&device, in, DEVICE_PASS, source));
    TRY(preprocess_pass(&host, in, HOST_PASS, source));
    TRY(dependencies_write(in->given,
                           &(preprocessed_source){.path = source, .host = &host, .device = &device}, object));
    compiled_passes passes = {.source = &rewritten,
                              .host = temporary_path(in, "host.o"),
                              .device = temporary_path(in, "device.o"),
                              .is_by_clang = strstr(text_string(&host), "\n# 1 \"<built-in>\" 3")};
    TRY(cuda_rewrite(&rewritten, &(cuda_source){.host = &host,
                                                .device = &device,
                                                .is_relocatable = in->given->is_relocatable,
                                                .flushes_denormals = flushes_denormals(in->given),
                                                .is_for_clang = passes.is_by_clang}));
    if (wants_plain_copy(in->given, &rewritten))
        passes.plain = temporary_path(in, "plain.o");
    TRY(compile_passes(in, &passes));
    return in->given->is_dry_run ? FERRY_OK : objects_join(in, &passes, object);
}

ferry_status compile_source(const build *in, const char *source, const char *object)
{
    source_language language = language_of(in->given, source);
    if (language == LANGUAGE_CUDA)
        return compile_cuda(in, source, object);
    SCOPED(list_free) word_list command = preprocessor_command(in, language, HOST_PASS);
    add_dependency_flags(&command, in->given, object);
    return command_run_on(in, &command, "-c", source, object);
}

static ferry_status preprocess_cuda(const build *in, const char *source)
{
    SCOPED_TEXT(host);
    SCOPED_TEXT(device);
    TRY(preprocess_pass(&device, in, DEVICE_PASS, source));
    TRY(preprocess_pass(&host, in, HOST_PASS, source));
    preprocessed_source both = {.path = source, .host = &host, .device = &device};
    TRY(dependencies_write(in->given, &both, NULL));
    return in->given->goal == GOAL_PREPROCESSED ? preprocessed_write(in->given, &both) : FERRY_OK;
}

ferry_status preprocess_source(const build *in, const char *source)
{
    source_language language = language_of(in->given, source);
    if (language == LANGUAGE_CUDA)
        return preprocess_cuda(in, source);
    SCOPED(list_free) word_list command = preprocessor_command(in, language, HOST_PASS);
    add_dependency_flags(&command, in->given, NULL);
    words_add(&command, "%s", source);
    if (in->given->output)
        words_add(&command, "-o%s", in->given->output);
    return command_run(in->given, &command);
}

ferry_status compile_nothing(const build *in, const char *object)
{
    SCOPED(list_free) word_list command = host_command(in->given);
    words_add(&command, "-xc");
    return command_run_on(in, &command, "-c", "/dev/null", object);
}
