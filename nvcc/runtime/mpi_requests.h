/* The program's requests of MPI that have device, pinned or managed buffers, by their handles. */
#ifndef RUNTIME_MPI_REQUESTS_H
#define RUNTIME_MPI_REQUESTS_H

#include "runtime/mpi_buffers.h"

/** Keep what simulator_begin_request gave, for the handle that MPI has stored at `place`. */
void mpi_requests_add(const void *place, void *begun);

/** Keep the footprint of a persistent request, and take over its list. */
void mpi_requests_add_persistent(const void *place, footprint touches);

bool mpi_has_requests(void);

/** MPI_Start. */
void mpi_requests_start(uintptr_t handle);

/** The request has completed. `place` is where the program kept its handle, or NULL. */
void mpi_requests_complete(uintptr_t handle, const void *place, bool is_freed);

#endif
