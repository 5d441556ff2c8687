/* This process's rank in an MPI job, and the job's size. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include <stdbool.h>
#include <stdint.h>

/** As the variables of Open MPI, PMI or Slurm give it. */
typedef struct {
    int64_t rank, size;             /* `size` is 0 outside a job, and -1 if only the rank is known */
    int64_t local_rank, local_size; /* on this machine; 0 and 0 if unknown */
} job_position;

job_position job_position_get(void);

static inline bool has_other_ranks(job_position place)
{
    return place.size > 1 || place.size < 0;
}

#endif
