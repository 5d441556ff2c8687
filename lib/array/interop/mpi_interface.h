/* All that libferry-mpi uses of libferry beyond its public calls. */
#ifndef ARRAY_INTEROP_MPI_INTERFACE_H
#define ARRAY_INTEROP_MPI_INTERFACE_H

#include "base/export.h"

#include <ferry/array.h>
#include <ferry/region.h>

/** The ranks of one machine. `gather` is an all-gather of `bytes` from each rank, in rank order. If it is
 * NULL, the other ranks are assumed to be like the calling rank. */
typedef struct {
    int rank, count;
    ferry_status (*gather)(void *all, const void *local, size_t bytes, void *user);
    void *user;
} local_ranks;

/** Choose this rank's GPU and cores, move the process there, and open a context as ferry_open does. */
ferry_status placement_open(ferry_context **out, const char *backend, const local_ranks *ranks)
    PRIVATE_EXPORT(placement_open);

/** An array as contiguous memory for MPI: the array's own if MPI can reach that, and otherwise a buffer. */
typedef struct staging_buffer staging_buffer;

enum {
    STAGING_READS = 1,
    STAGING_WRITES = 2,
    STAGING_AFTER_WAIT = 4, /* the context has been waited for since the array's last use */
};

/** `is_cuda_aware` is what MPI says of itself, which a setting overrides. `*out` is NULL after a failure. */
ferry_status staging_begin(ferry_site site, staging_buffer **out, void **data, const ferry_array *array,
                           unsigned use, bool is_cuda_aware) PRIVATE_EXPORT(staging_begin);

/** Finish with the memory. With `copies_back`, first copy what MPI wrote back into the array. NULL is
 * allowed. */
ferry_status staging_end(ferry_site site, staging_buffer *staged, bool copies_back)
    PRIVATE_EXPORT(staging_end);

/** ferry_to_host, entered in the ledger with the reason "mpi". */
ferry_status staging_download(ferry_site site, void *to, const ferry_array *from, bool is_cuda_aware)
    PRIVATE_EXPORT(staging_download);

/** Begin and return the region `name` of the tag "ferry.comm". `*handle` starts as 0, and saves later calls
 * from looking the name up. */
ferry_region comm_region_begin(ferry_site site, ferry_region *handle, const char *name)
    PRIVATE_EXPORT(comm_region_begin);

/** Charge a message to the innermost timed region. */
void comm_count_message(uint64_t bytes) PRIVATE_EXPORT(comm_count_message);

#endif
