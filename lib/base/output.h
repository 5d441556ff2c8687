/* The files that Ferry writes for its user. Each replaces only a file of its own kind, or an empty one. */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include "base/file.h"

typedef enum {
    OUTPUT_PROFILE,
    OUTPUT_TRACE,
    OUTPUT_MERGED_TRACE,
    OUTPUT_BUDGET,
    OUTPUT_REPORT, /* as text, CSV or a page */
    OUTPUT_ARRAY,
    OUTPUT_DUMP_INDEX,
} output_kind;

/** Refuse a path that holds a file of another kind. */
ferry_status output_check_kind(const char *path, output_kind kind);

/** For use before the work begins: refuse also a path that cannot be written. It changes no file. */
ferry_status output_check(const char *path, output_kind kind);

/** Check the kind, and replace the file. */
ferry_status output_write(const char *path, output_kind kind, const text *contents);

/** Whether the file is a profile or a trace of the `ferry run` that has this name. */
bool output_is_of_run(const char *path, const char *run);

#endif
