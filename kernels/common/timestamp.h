/* When a piece of work ran, by the clock of its device. */
#ifndef KERNELS_COMMON_TIMESTAMP_H
#define KERNELS_COMMON_TIMESTAMP_H

#include <stdint.h>

/** In nanoseconds. Clocks only advance, so a place can be stamped again without being cleared. */
typedef struct {
    uint64_t start, end;
} timestamps;

/** Copy stamps into the host's ring, and then say how far it is filled. The host reads it without waiting. */
typedef struct {
    const timestamps *from;
    timestamps *ring;
    uint64_t *delivered;
    uint64_t first, count, ring_length;
} deliver_call;

/** The empty CUDA kernel that takes the timestamps of work that cannot take its own. It has C linkage, so
 * that the reports can know it by name and leave it out. */
#define TIME_MARKER ferry_time_marker
#define TIME_MARKER_NAME "ferry_time_marker"

#endif
