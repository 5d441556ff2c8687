/* With OMP_PROC_BIND or OMP_PLACES, libgomp binds the thread that loads it to one place. A program that meets
 * libgomp only through Ferry must not inherit that, so its CPUs are saved before, and put back. */
#ifndef BASE_AFFINITY_H
#define BASE_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

enum { MAX_CPUS = 8192 };

typedef struct {
    bool is_saved;
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
} affinity;

/** Of the calling thread. It needs nothing of libc to have been set up. */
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
