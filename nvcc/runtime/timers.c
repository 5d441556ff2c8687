/* Wrappers of the C library's clocks, which C++'s, Fortran's and OpenMP's read too, and of MPI's. */
#include "runtime/timers.h"

#include "profile/process/imports.h"
#include "runtime/mpi_calls.h"

#include <dlfcn.h>

/* Each as X(type, name, parameters, arguments). */
#define CLOCKS(X)                                               \
    X(int, clock_gettime, (int which, void *out), (which, out)) \
    X(int, gettimeofday, (void *out, void *zone), (out, zone))  \
    X(int, timespec_get, (void *out, int base), (out, base))    \
    X(int, getrusage, (int who, void *out), (who, out))         \
    X(long, time, (void *out), (out))                           \
    X(long, times, (void *out), (out))                          \
    X(long, clock, (void), ())                                  \
    X(double, MPI_Wtime, (void), ())                            \
    X(double, PMPI_Wtime, (void), ())

#define DEFINE_WRAPPER(type, name, parameters, arguments) \
    static type(*next_##name) parameters;                 \
    static type wrap_##name parameters                    \
    {                                                     \
        if (!is_in_mpi_call)                              \
            simulator_note_timer();                       \
        return next_##name arguments;                     \
    }
CLOCKS(DEFINE_WRAPPER)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `parameters` has them */
#define FIND_NEXT(type, name, parameters, arguments) \
    next_##name = __extension__(type(*) parameters) dlsym(RTLD_DEFAULT, #name);
#define ROW(type, name, parameters, arguments) \
    {.symbol = #name, .wrapper = next_##name ? (any_function *)wrap_##name : NULL},

void timers_start(void)
{
    CLOCKS(FIND_NEXT)
    imports_redirect((import_wrapper[]){CLOCKS(ROW){0}});
}
