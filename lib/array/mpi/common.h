/* Declarations shared by the files of the MPI library, which reaches the core only through the public calls
 * and array/interop/mpi_interface.h. */
#ifndef ARRAY_MPI_COMMON_H
#define ARRAY_MPI_COMMON_H

#include "array/interop/mpi_interface.h"
#include "base/error.h"
#include "base/hash_map.h"
#include "common/element.h"

#include <ferry/mpi.h>

enum { MAX_SHIFTS = 1024 };

/** MPI counts in ints, so longer messages travel in pieces. */
enum { MAX_PIECE_BYTES = 1 << 30 };

static inline int piece_at(size_t done, size_t bytes)
{
    return bytes - done < MAX_PIECE_BYTES ? (int)(bytes - done) : MAX_PIECE_BYTES;
}

/** The seed for hashes whose equality is trusted without comparing the data. It is not a small number,
 * because hash_mix gives 0 for a value that equals its seed. */
#define HASH_SEED UINT64_C(0x243F6A8885A308D3)

/** Fails unless MPI is running. */
ferry_status require_mpi(void);

ferry_status mpi_failure(int code, const char *call);
#define MPI(call, ...)                               \
    do {                                             \
        int code_ = MPI_##call(__VA_ARGS__);         \
        if (code_ != MPI_SUCCESS)                    \
            return mpi_failure(code_, "MPI_" #call); \
    } while (0)

/** What MPI says of itself. */
bool is_cuda_aware(void);

/** The region "ferry.comm.<name>", until the end of the block. */
#define COMM_REGION(site, name)                              \
    static ferry_region comm_region;                         \
    FERRY_SCOPED_(ferry_region_leave_, const ferry_region) = \
        comm_region_begin(site, &comm_region, "ferry.comm." name)

static inline void release_scoped(ferry_array *const *array)
{
    ferry_release(*array);
}
#define SCOPED_ARRAY(name) SCOPED(release_scoped) ferry_array *name = NULL

static inline bool is_counted(const ferry_array *array)
{
    SCOPED_ARRAY(count);
    return ferry_count_of(&count, array) != FERRY_OK || count;
}

/** An array staged for MPI: `data` is the address to give to MPI. All zero means that nothing is staged. */
typedef struct {
    staging_buffer *handle;
    char *data;
} staged_array;

/** Stage an array. `use` has the STAGING_ flags of array/interop/mpi_interface.h. */
ferry_status stage_array(ferry_site site, staged_array *out, const ferry_array *array, unsigned use);
/** Like stage_array, for the rows [first, last). */
ferry_status stage_rows(ferry_site site, staged_array *out, const ferry_array *array, int64_t first,
                        int64_t last, unsigned use);
ferry_status unstage(ferry_site site, staged_array *staged, bool copies_back);

/** Collective: if `local` is a failure on any rank, fail on every rank, with the message of the lowest such
 * rank. */
ferry_status all_reduce_status(ferry_status local, MPI_Comm comm);

/** Collective: whether every rank has this value. */
ferry_status all_ranks_equal(bool *out, uint64_t value, MPI_Comm comm);

/* channel.c */

/** A duplicate communicator, a list of shifts whose indices are the message tags, and the pending
 * requests. */
typedef struct {
    MPI_Comm comm;
    int rank, shift_count;
    struct {
        int destination, source;
    } * shifts;
    LIST(MPI_Request) requests;
} channel;

/** Collective. `local` is the outcome of this rank's checks so far. The call fails on every rank unless all
 * ranks passed and each shift's source sends to this rank. Close the channel even after a failure. */
ferry_status channel_open(channel *out, ferry_status local, MPI_Comm comm, const ferry_mpi_shift *shifts,
                          int shift_count);
void channel_close(channel *open);

ferry_status channel_send(channel *open, int shift, const void *data, size_t bytes);
ferry_status channel_receive(channel *open, int shift, void *data, size_t bytes);

/** Wait for the first `count` messages that are under way, or with -1 for all. */
ferry_status channel_wait(ferry_site site, channel *open, int count);

#endif
