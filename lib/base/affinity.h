/* Saving and restoring a thread's CPU affinity. With OMP_PROC_BIND or OMP_PLACES set, libgomp pins the thread
 * that loads it. A program that loads libgomp only through Ferry must not end up pinned. */
#ifndef BASE_AFFINITY_H
#define BASE_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

enum { MAX_CPUS = 8192 };

typedef struct {
    bool is_saved;
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
} affinity;

/** Save the calling thread's CPUs. Safe to call before libc has been initialised. */
static inline void affinity_save(affinity *out)
{
    out->is_saved = sched_getaffinity(0, sizeof out->cpus, out->cpus) == 0;
}

static inline void affinity_restore(const affinity *saved)
{
    if (saved->is_saved)
        (void)sched_setaffinity(0, sizeof saved->cpus, saved->cpus);
}

#endif
