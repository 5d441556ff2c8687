/* Asking the program's own OpenMP runtime, if it has one. The profiler links none. */
#ifndef BASE_OPENMP_TEAM_H
#define BASE_OPENMP_TEAM_H

#include <stdbool.h>

extern int omp_in_parallel(void) __attribute__((weak));

/** Whether this thread runs a parallel region together with others. */
static inline bool in_openmp_team(void)
{
    return omp_in_parallel && omp_in_parallel();
}

#endif
