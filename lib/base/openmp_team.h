/* Asking the program's own OpenMP runtime, if it has one. The profiler links none. */
#ifndef BASE_OPENMP_TEAM_H
#define BASE_OPENMP_TEAM_H

#include "base/export.h"

#include <stdbool.h>

/** Whether this thread runs a parallel region together with others. */
bool in_openmp_team(void);

/** Name the runtime's omp_in_parallel. The profiler finds it alone only if that runtime was loaded first. */
void openmp_team_use(int (*in_parallel)(void)) PRIVATE_EXPORT(openmp_team_use);

#endif
