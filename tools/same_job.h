/* Refusing to merge profiles or traces that are not all of one job. */
#ifndef TOOLS_SAME_JOB_H
#define TOOLS_SAME_JOB_H

#include "profile/report/origin.h"

/** The files so far. All zero is none yet. */
typedef struct {
    bool is_forced;      /* by --force: nothing is refused */
    file_origin first;   /* of the file that says most about its job, with which the others are compared */
    const char *path;    /* of that file; NULL if none says anything */
    const char *unknown; /* the first file that says nothing, as those of release 0.1; or NULL */
} job_files;

/** Refuse a file of another job, naming it and the one that it differs from. `path` must outlive `files`. */
ferry_status job_files_add(job_files *files, const char *path, const file_origin *from);

/** Add a line if only some of the files could be checked. */
void job_files_describe(text *out, const job_files *files);

/** The flag of every command that merges. */
#define FORCE_FLAG                                                                                         \
    {                                                                                                      \
        .flag = "force", .help = "merge files even if they come from different jobs", .type = VALUE_SWITCH \
    }

#ifdef HAVE_JANSSON
#include <jansson.h>

/** Read the keys that origin_write wrote into an object. */
ferry_status origin_read(file_origin *out, const json_t *object);
#endif

#endif
