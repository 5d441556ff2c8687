/* The parallel job that this process belongs to: its rank there, and what tells that job from others. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include "base/export.h"

#include <stdbool.h>
#include <stdint.h>

/** As the launcher's variables give it. docs/profile/mpi.md lists the launchers. */
typedef struct {
    int64_t rank, size;             /* `size` is 0 outside a job, and -1 if only the rank is known */
    int64_t local_rank, local_size; /* on this machine; 0 and 0 if unknown */
} job_position;

job_position job_position_get(void) PRIVATE_EXPORT(job_position_get);

static inline bool has_other_ranks(job_position place)
{
    return place.size > 1 || place.size < 0;
}

/** The same in every process of a job, on any machine, and different in the next job. Empty if the launcher
 * does not name its jobs. Without other ranks, a job is one `ferry run`, or a program and its children. */
typedef struct {
    char string[128];
} job_name;

job_name job_name_get(void) PRIVATE_EXPORT(job_name_get);

/** Set by a `ferry run` that is no rank itself, so that it names the job of everything that it starts. */
#define JOB_VARIABLE "FERRY_INTERNAL_JOB"

#endif
