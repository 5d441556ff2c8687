/* Following MPI's calls, so that their buffers take part in the checks for hazards. */
#ifndef RUNTIME_MPI_CALLS_H
#define RUNTIME_MPI_CALLS_H

#include "runtime/runtime.h"

/** Called once, as the runtime loads, in a run that has MPI and looks for hazards. */
void mpi_calls_start(void);

/** Whether this thread is inside a call that is followed. */
extern _Thread_local bool is_in_mpi_call;

#endif
