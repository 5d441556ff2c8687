/* The steps of a build, each a run of the host's compiler or of binutils. */
#ifndef DRIVER_BUILD_H
#define DRIVER_BUILD_H

#include "driver/options.h"
#include "rewrite/rewrite.h"

/** The release of CUDA that the command and the headers answer to. */
enum { CUDA_MAJOR = 12, CUDA_MINOR = 9, DEFAULT_ARCHITECTURE = 90 };

typedef struct {
    const options *given;
    const char *toolkit;   /* the folder that holds bin, include and lib64 */
    const char *temporary; /* a folder of this run's own */
} build;

/* In process.c. */

/** With -v, print the command as nvcc does. FERRY_ERR_FORMAT, with no text, if it failed and has said why. */
ferry_status command_run(const options *given, const word_list *command);

/** The host's compiler, as a command's first word. */
word_list host_command(const options *given);

/** Run a compiler's command on one input. `mode` is -c, -S or -E. */
ferry_status command_run_on(const build *in, word_list *command, const char *mode, const char *input,
                            const char *output);

/** A file in the run's own folder. The path lasts until exit. */
const char *temporary_path(const build *in, const char *name);

/* In search_paths.c. */

/** Take the folders of real toolkits out of the variables from which compilers find headers. */
ferry_status search_paths_drop_toolkits(void);

/** The user's flags for the preprocessor, with the folder of our headers in its place among them. */
void add_preprocessor_flags(word_list *command, const build *in);

/* In dependencies.c. */

typedef struct {
    const char *path;
    const text *host, *device; /* as preprocessed */
} preprocessed_source;

/** For a source that is not CUDA, whose rule the host's compiler writes. `object` is NULL for -E and -M. */
void add_dependency_flags(word_list *command, const options *given, const char *object);

/** For a CUDA source: write the rule of -M or -MD, if one is wanted. */
ferry_status dependencies_write(const options *given, const preprocessed_source *source, const char *object);

/** For a CUDA source: write the output of -E. */
ferry_status preprocessed_write(const options *given, const preprocessed_source *source);

/* In device_flags.c. */

void add_device_flags(word_list *command, const build *in, bool is_clang);

/* In instrument.c. */

/** Whether device code gets the calls by which nvcc/checks/ sees its accesses. */
bool instruments_device_code(const options *given);

/** Whether it is then also compiled without them, for the launches that are not checked. */
bool wants_plain_copy(const options *given, const rewritten_source *source);

/** The flags of the instrumented copy, or of the plain one beside it. */
void add_instrumenting_flags(word_list *command, const options *given, const rewritten_source *source,
                             bool is_clang, bool is_plain);

/** Add objcopy's line that binds an undefined symbol of instrumented code to the runtime, if it needs one. */
void add_instrumented_rename(text *renames, const char *name);

/* In float_modes.c. */

/** Add the assembly of an x86, with instructions by which it flushes denormal floats and not doubles, or
 * divides as under --use_fast_math. It must use no red zone. */
void add_float_modes(text *out, const char *assembly, bool flushes, bool divides_fast);

/* In join.c. */

typedef struct {
    const rewritten_source *source;
    const char *host, *device; /* the objects of its two passes */
    const char *plain;         /* of the device's pass again, if `device` is instrumented; or NULL */
    bool is_by_clang;
} compiled_passes;

ferry_status objects_join(const build *in, const compiled_passes *passes, const char *output);

/* In compile.c. */

ferry_status compile_source(const build *in, const char *source, const char *object);

/** For -E and -M. */
ferry_status preprocess_source(const build *in, const char *source);

/** The object of -dlink. There is no device code to link, so it is empty. */
ferry_status compile_nothing(const build *in, const char *object);

/* In link.c. */

/** `inputs` are the given ones, with an object for each source. */
ferry_status link_program(const build *in, const word_list *inputs, const char *output);
ferry_status link_archive(const build *in, const word_list *inputs, const char *output);

#endif
