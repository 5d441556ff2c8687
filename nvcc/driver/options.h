/* nvcc's command line, as what the host's compiler must be told. */
#ifndef DRIVER_OPTIONS_H
#define DRIVER_OPTIONS_H

#include "base/text.h"

/** The words of a command. Each lasts until exit. Running out of memory is remembered, and reported on
 * running. */
typedef struct {
    LIST(const char *) words; /* first, so that list_free ends a word_list */
    bool failed;
} word_list;

void words_add(word_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));
void words_add_all(word_list *list, const word_list *more);
/** The words end with NULL. */
void words_add_each(word_list *list, const char *const *words);

typedef enum { LANGUAGE_NONE, LANGUAGE_CUDA, LANGUAGE_CXX, LANGUAGE_C } source_language;

typedef enum {
    GOAL_PROGRAM,
    GOAL_OBJECTS,
    GOAL_ARCHIVE,
    GOAL_DEVICE_LINK,
    GOAL_PREPROCESSED,
    GOAL_DEPENDENCIES,
    GOAL_HELP,
    GOAL_VERSION,
    GOAL_TOOLKIT,
    GOAL_VIRTUAL_ARCHITECTURES,
    GOAL_REAL_ARCHITECTURES,
    GOAL_NOTHING,
} build_goal;

enum { ARCHITECTURE_LIMIT = 1000 };

typedef struct {
    build_goal goal;
    word_list inputs;     /* files, and the linker's flags between them, in order */
    word_list preprocess; /* flags for the preprocessor alone */
    word_list compile;    /* for the preprocessor, the compiler and the linker */
    word_list warnings;   /* for the preprocessor, and for sources that are not CUDA */
    word_list dependency; /* -E, -M, -MM, -MD, -MMD and -MP */
    word_list run_arguments;
    source_language language; /* of -x */
    const char *output, *output_folder, *host_compiler, *standard, *optimisation;
    const char *archiver, *dependency_file, *dependency_target;
    int architecture; /* the highest that was named, such as 90; or 0 */
    bool names_architecture[ARCHITECTURE_LIMIT];
    bool is_relocatable, is_verbose, is_dry_run, runs, debugs_device, avoids_fma, has_per_thread_stream;
    bool links_object;  /* -r */
    bool compiles_fast; /* --Ofast-compile */
    bool uses_fast_math, names_ftz, flushes_denormals, divides_exactly;
} options;

ferry_status options_parse(options *out, int count, char *const *arguments);
void options_free(options *given);

/** By -x, or else by the file's extension. LANGUAGE_NONE for what goes to the linker. */
source_language language_of(const options *given, const char *input);

#endif
