/* Compiling one source. A CUDA source is preprocessed twice, as nvcc does, then rewritten, then compiled as
 * C++. */
#include "driver/build.h"

#include "base/file.h"
#include "rewrite/rewrite.h"

enum { MAX_PREPROCESSED_BYTES = 1 << 30 };

/* Ferry finds a transfer's line in the debugging information, so -g is always on, and no call loses its
 * frame. nvcc optimises device code unless it gets -G, and here that shares a compiler with the host's code.
 */
static word_list compiler_command(const build *in, source_language language)
{
    const options *given = in->given;
    word_list command = host_command(given);
    words_add(&command, "-g");
    words_add(&command, "-fno-optimize-sibling-calls");
    if (given->optimisation || (language == LANGUAGE_CUDA && !given->debugs_device))
        words_add(&command, "-O%s", given->optimisation ? given->optimisation : "2");
    if (language != LANGUAGE_C && (given->standard || language == LANGUAGE_CUDA))
        words_add(&command, "-std=%s", given->standard ? given->standard : "gnu++17");
    return command;
}

static word_list preprocessor_command(const build *in, source_language language)
{
    const options *given = in->given;
    word_list command = compiler_command(in, language);
    words_add(&command, "-I%s/include", in->toolkit);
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
    words_add_all(&command, &given->preprocess);
    words_add_all(&command, &given->compile);
    words_add(&command, "-x%s", language == LANGUAGE_C ? "c" : "c++");
    return command;
}

/* Run the command on one input. `mode` is -c or -E. */
static ferry_status run_on(const build *in, word_list *command, const char *mode, const char *input,
                           const char *output)
{
    words_add(command, "%s", mode);
    words_add(command, "%s", input);
    words_add(command, "-o%s", output);
    return command_run(in->given, command);
}

static void add_dependency_flags(word_list *command, const options *given, const char *object)
{
    if (given->dependency.words.count == 0)
        return;
    words_add_all(command, &given->dependency);
    const char *extension = strrchr(basename(object), '.');
    if (!given->names_dependency_file)
        words_add(command, "-MF%.*s.d", (int)(extension ? (size_t)(extension - object) : strlen(object)),
                  object);
    if (!given->names_dependency_target)
        words_add(command, "-MQ%s", object);
}

static void add_device_pass(word_list *command, const options *given)
{
    words_add(command, "-D__CUDA_ARCH__=%d0",
              given->architecture ? given->architecture : DEFAULT_ARCHITECTURE);
}

/* `object` is NULL for the host's pass, which gives no warnings, since the device's gives them all. */
static ferry_status preprocess_pass(text *out, const build *in, const char *source, const char *object)
{
    SCOPED(list_free) word_list command = preprocessor_command(in, LANGUAGE_CUDA);
    SCOPED_TEXT(path);
    text_add(&path, "%s/%s.ii", in->temporary, object ? "device" : "host");
    if (object) {
        add_device_pass(&command, in->given);
        add_dependency_flags(&command, in->given, object);
    } else {
        words_add(&command, "-w");
    }
    TRY(run_on(in, &command, "-E", source, text_string(&path)));
    return in->given->is_dry_run ? FERRY_OK : file_read(out, text_string(&path), MAX_PREPROCESSED_BYTES);
}

/* nvcc fuses multiplications with additions, and the number of a solver's iterations can depend on that. The
 * preprocessor does not get -mfma, so that headers choose the same code as in the program's other files. */
static void add_device_semantics(word_list *command, const options *given)
{
    words_add(command, "-ffp-contract=%s", given->avoids_fma ? "off" : "fast");
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma"))
        words_add(command, "-mfma");
#endif
    words_add(command, "-fno-strict-aliasing"); /* kernels cast pointers to vector types */
    words_add(command, "-fpermissive");         /* nvcc only warns of these */
    words_add(command, "-Wno-narrowing");
}

static ferry_status compile_cuda(const build *in, const char *source, const char *object)
{
    SCOPED_TEXT(host);
    SCOPED_TEXT(device);
    SCOPED_TEXT(rewritten);
    SCOPED_TEXT(path);
    TRY(preprocess_pass(&device, in, source, object));
    TRY(preprocess_pass(&host, in, source, NULL));
    bool is_clang = strstr(text_string(&host), "\n# 1 \"<built-in>\" 3");
    TRY(cuda_rewrite(&rewritten, &(cuda_source){.host = &host,
                                                .device = &device,
                                                .is_relocatable = in->given->is_relocatable,
                                                .is_for_clang = is_clang}));
    text_add(&path, "%s/rewritten.ii", in->temporary);
    TRY(file_replace(text_string(&path), &rewritten));
    SCOPED(list_free) word_list command = compiler_command(in, LANGUAGE_CUDA);
    add_device_semantics(&command, in->given);
    words_add_all(&command, &in->given->compile);
    if (is_clang) /* which warns of flags for its preprocessor */
        words_add(&command, "-Qunused-arguments");
    return run_on(in, &command, "-c", text_string(&path), object);
}

ferry_status compile_source(const build *in, const char *source, const char *object)
{
    source_language language = language_of(in->given, source);
    if (language == LANGUAGE_CUDA)
        return compile_cuda(in, source, object);
    SCOPED(list_free) word_list command = preprocessor_command(in, language);
    add_dependency_flags(&command, in->given, object);
    return run_on(in, &command, "-c", source, object);
}

ferry_status preprocess_source(const build *in, const char *source)
{
    source_language language = language_of(in->given, source);
    SCOPED(list_free) word_list command = preprocessor_command(in, language);
    if (language == LANGUAGE_CUDA)
        add_device_pass(&command, in->given);
    words_add_all(&command, &in->given->dependency);
    words_add(&command, "%s", source);
    if (in->given->output)
        words_add(&command, "-o%s", in->given->output);
    return command_run(in->given, &command);
}

ferry_status compile_nothing(const build *in, const char *object)
{
    SCOPED(list_free) word_list command = host_command(in->given);
    words_add(&command, "-xc");
    return run_on(in, &command, "-c", "/dev/null", object);
}
