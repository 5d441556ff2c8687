/* Ferry's arrays in an MPI program. This is a separate library, `pkg-config ferry-mpi`, so that the core
 * links no MPI. Call it between MPI_Init and MPI_Finalize. docs/arrays/mpi.md is the guide. */

/* A CUDA-aware MPI is given device memory, after a wait for the array's queue. Otherwise messages pass
 * through pinned staging buffers, which are reused. Each such wait or copy is a ledger entry at the caller's
 * line, with the reason FERRY_REASON_MPI. Regions have the tag "ferry.comm". */
#ifndef FERRY_MPI_H
#define FERRY_MPI_H

#include <ferry/ferry.h>
#include <mpi.h>

/** Open a context as ferry_open does, on a separate GPU for each rank where there are enough, and bind the
 * process to cores near that GPU. A binding that the launcher or OMP_PROC_BIND made stays. OpenMP gets a
 * thread for each of the rank's cores, unless OMP_NUM_THREADS is set. Collective. */
FERRY_API ferry_status ferry_mpi_open(ferry_context **out, const char *backend, MPI_Comm comm);

typedef enum {
    FERRY_MPI_SEND = 1,
    FERRY_MPI_RECEIVE = 2, /**< MPI writes every element; if only some, use both */
    FERRY_MPI_SEND_AND_RECEIVE = 3,
} ferry_mpi_use;

/** An array, packed, in memory that MPI can take. */
typedef struct {
    void *data;
    int64_t count; /**< of elements */
    void *reserved[6];
} ferry_mpi_buffer;

/** Make an array available to the program's MPI calls, as a buffer. Queue no work on the array until
 * ferry_mpi_buffer_end. */
#define ferry_mpi_buffer_begin(...) ferry_mpi_buffer_begin_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_buffer_begin_at(ferry_site site, ferry_mpi_buffer *out, ferry_array *array,
                                                 ferry_mpi_use use);

/** Release the buffer, once the MPI calls on it have completed. What was received is then in the array. */
#define ferry_mpi_buffer_end(...) ferry_mpi_buffer_end_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_buffer_end_at(ferry_site site, ferry_mpi_buffer *buffer);

/** Replace each element by its FERRY_SUM, FERRY_MIN or FERRY_MAX over the ranks. Collective; arrays of
 * different types or sizes are an error on every rank. Whether the minimum or the maximum keeps a NaN is up
 * to MPI. A sum of FERRY_U8 travels as FERRY_I32, in an array that each call allocates. */
#define ferry_mpi_all_reduce(...) ferry_mpi_all_reduce_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_all_reduce_at(ferry_site site, ferry_array *array, ferry_reduction reduction,
                                               MPI_Comm comm);

/** A solver's `reduce` option. Its `reduce_user` is the address of an MPI_Comm. */
FERRY_API ferry_status ferry_mpi_reducer(ferry_site site, ferry_array *sums, void *comm);

/* For the Fortran module: a communicator's C handle, and a reducer whose `comm` is a Fortran handle. */
FERRY_API intptr_t ferry_mpi_handle_(int comm);
FERRY_API ferry_status ferry_mpi_fortran_reducer_(ferry_site site, ferry_array *sums, void *comm);

/** A shift, as in MPI_Sendrecv: send to one rank, and receive what another sends by its shift of the same
 * number. Either may be this rank, or MPI_PROC_NULL, whose array may be NULL. A migration ignores the
 * arrays. */
typedef struct {
    int destination, source;
    const ferry_array *send;
    ferry_array *receive;
    uint64_t reserved[2]; /**< zero */
} ferry_mpi_shift;

typedef enum {
    FERRY_MPI_HALO_REPLACE = 0,
    FERRY_MPI_HALO_ADD = 1, /**< for deposition: what arrives is added */
} ferry_mpi_halo_mode;

/** A halo exchange: views of one type and context, with any strides. Counted views are refused. */
typedef struct ferry_mpi_exchange ferry_mpi_exchange;

/** Collective, with as many shifts on every rank, up to 1024. A send whose receive is missing, or has another
 *  size, is an error on every rank. The views may be released on return. */
#define ferry_mpi_exchange_create(...) ferry_mpi_exchange_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_exchange_create_at(ferry_site site, ferry_mpi_exchange **out, MPI_Comm comm,
                                                    const ferry_mpi_shift *shifts, int shift_count,
                                                    ferry_mpi_halo_mode mode);

/** Read the views that are sent, and start the messages. Any work may be queued before
 * ferry_mpi_exchange_end. */
#define ferry_mpi_exchange_begin(...) ferry_mpi_exchange_begin_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_exchange_begin_at(ferry_site site, ferry_mpi_exchange *exchange);

/** Wait for the messages, as the region "ferry.comm.wait", and queue the writing of what arrived. */
#define ferry_mpi_exchange_end(...) ferry_mpi_exchange_end_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_exchange_end_at(ferry_site site, ferry_mpi_exchange *exchange);

/** Collective. NULL is allowed. */
FERRY_API void ferry_mpi_exchange_free(ferry_mpi_exchange *exchange);

/** An exchange of particles, each a row of up to 64 arrays. */
typedef struct ferry_mpi_migration ferry_mpi_migration;

/** Collective. `like` gives the arrays' context, types and shapes of a row, which must be the same on every
 * rank. */
#define ferry_mpi_migration_create(...) ferry_mpi_migration_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_migration_create_at(ferry_site site, ferry_mpi_migration **out,
                                                     MPI_Comm comm, const ferry_mpi_shift *shifts,
                                                     int shift_count, ferry_array *const *like,
                                                     int array_count);

/** Of the first `count` rows (one FERRY_I64), those whose integer in `routes` is 0 stay, and those with 1 + k
 * leave by shift k; to MPI_PROC_NULL, they are dropped. The rows and routes are regrouped stably, and `count`
 * becomes the number that stay. The call makes one download of the counts. Until ferry_mpi_migration_end,
 * work may change the values of the rows that stay, but not `count`. Counted views are refused. */
#define ferry_mpi_migration_begin(...) ferry_mpi_migration_begin_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_migration_begin_at(ferry_site site, ferry_mpi_migration *migration,
                                                    ferry_array *count, ferry_array *const *arrays,
                                                    ferry_array *routes);

/** Append the particles that arrive, in the order of the shifts. It waits for the neighbours to call it too,
 * so order it like a collective. If the particles do not fit, the result is FERRY_ERR_MEMORY and they are
 * kept: call it again, on this rank alone, with larger arrays. */
#define ferry_mpi_migration_end(...) ferry_mpi_migration_end_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_mpi_migration_end_at(ferry_site site, ferry_mpi_migration *migration,
                                                  ferry_array *count, ferry_array *const *arrays);

/** The rows that the arrays need, after a ferry_mpi_migration_end that kept the particles; otherwise 0. */
FERRY_API int64_t ferry_mpi_migration_rows_needed(const ferry_mpi_migration *migration);

/** Collective. NULL is allowed. */
FERRY_API void ferry_mpi_migration_free(ferry_mpi_migration *migration);

#endif
