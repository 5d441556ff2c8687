/* Giving MPI an array as contiguous memory: the array's own if MPI can reach that, and otherwise a staging
 * buffer. */
#ifndef ARRAY_INTEROP_STAGING_H
#define ARRAY_INTEROP_STAGING_H

#include <ferry/array.h>

typedef struct staging_buffer staging_buffer;

enum {
    STAGING_READS = 1,
    STAGING_WRITES = 2,
    STAGING_AFTER_WAIT = 4, /* the context has been waited for since the array's last use */
};

/** `is_cuda_aware` is what MPI says of itself, which a setting overrides. `*out` is NULL after a failure. */
ferry_status staging_begin(ferry_site site, staging_buffer **out, void **data, const ferry_array *array,
                           unsigned use, bool is_cuda_aware);

/** Finish with the memory. With `copies_back`, first copy what MPI wrote back into the array. NULL is
 * allowed. */
ferry_status staging_end(ferry_site site, staging_buffer *staged, bool copies_back);

#endif
