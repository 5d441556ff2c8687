/* This process's place in a job, the names of its files, and Ferry's own threads. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include "base/text.h"

#include <pthread.h>

/** From the variables of Open MPI, PMI or Slurm. `size` is 0 outside a job, and -1 if only the rank is known.
 */
typedef struct {
    int64_t rank, size;
    int64_t local_rank, local_size; /* on this machine; 0 and 0 if unknown */
} job_position;

job_position job_position_get(void);

static inline bool has_other_ranks(job_position place)
{
    return place.size > 1 || place.size < 0;
}

/** Replace %p, %r and %% in a path. In a job of several ranks, one without %p or %r gets the rank before its
 *  extension, unless it is a device. */
ferry_status path_expand(text *out, const char *pattern);

/** Refuse a percent sign before any other small letter: a scheduler's %j, say, which Ferry would not replace.
 */
ferry_status pattern_check(const char *pattern);

/** Put a number before the extension: run.json becomes run.1234.json. */
void path_add_number(text *path, int64_t number);

/** Whether a pattern has %p or %r, for the letter 'p' or 'r'. */
bool pattern_has(const char *pattern, char letter);

/** Add a pattern that still holds after a chdir. */
void pattern_add_absolute(text *out, const char *pattern);

/** Start a thread with every signal blocked, since those are the program's to take. Returns 0 or an errno. */
int background_thread_start(pthread_t *out, void *(*run)(void *));

#endif
