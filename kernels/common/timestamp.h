/* Device timestamps: when a command started and ended by the device's clock, and how they reach the host. */
#ifndef KERNELS_COMMON_TIMESTAMP_H
#define KERNELS_COMMON_TIMESTAMP_H

#include <stdint.h>

/** In nanoseconds. The clock only advances, so a slot can be reused without being cleared. */
typedef struct {
    uint64_t start, end;
} timestamps;

/** Copy timestamps into a ring buffer in host memory, then publish in `delivered` how far the ring is filled.
 * The host reads the ring without waiting. */
typedef struct {
    const timestamps *from;
    timestamps *ring;
    uint64_t *delivered;
    uint64_t first, count, ring_length;
} deliver_call;

/** The empty CUDA kernel that takes timestamps for commands that cannot time themselves. It has C linkage, so
 * that CUPTI's reader can recognise it by name and leave it out. */
#define TIME_MARKER ferry_time_marker

#endif
