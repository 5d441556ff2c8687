/* Finding out whether a thread is in an OpenMP team. */
#include "base/openmp_team.h"

extern int omp_in_parallel(void) __attribute__((weak));

static int (*runtime_in_parallel)(void) = omp_in_parallel;

bool in_openmp_team(void)
{
    int (*in_parallel)(void) = __atomic_load_n(&runtime_in_parallel, __ATOMIC_ACQUIRE);
    return in_parallel && in_parallel();
}

void openmp_team_use(int (*in_parallel)(void))
{
    __atomic_store_n(&runtime_in_parallel, in_parallel, __ATOMIC_RELEASE);
}
