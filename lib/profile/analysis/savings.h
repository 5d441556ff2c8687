/* What a run on a GPU would save without each line's transfers, by replaying its timeline. */
#ifndef PROFILE_ANALYSIS_SAVINGS_H
#define PROFILE_ANALYSIS_SAVINGS_H

#include "profile/analysis/lines.h"

typedef enum {
    SPAN_CALL,          /* on the host */
    SPAN_BLOCKING_CALL, /* one that returns when the device has finished */
    SPAN_STAGING_CALL,  /* one that waits for the device, and then queues a copy: an upload of pageable memory
                         */
    SPAN_KERNEL,        /* on the device; a memset is one too */
    SPAN_COPY,          /* on the device */
} span_kind;

/** Times are in ticks, on the host's clock. */
typedef struct {
    int64_t issued; /* when the host queued the device's work; a call's start */
    int64_t start, end;
    uint32_t own_before, own_after; /* what Ferry itself spent around a call, or before a launch */
    row_number row;                 /* without which it would not have happened, or 0 */
    uint8_t kind;                   /* a span_kind */
    bool copies;                    /* of a call: it queues a copy */
} timeline_span;

/** What timing a run adds to each of its operations, in nanoseconds, as measured on this machine. */
typedef struct {
    double launch, copy_call;   /* to the host's call */
    double graph, graph_kernel; /* to the launch of a graph, and for each of its kernels */
    double kernel, copy;        /* to the device's time */
    double wait, copy_wait;     /* beyond those, to the round trip of a wait, and of a blocking copy */
    double staging;             /* and to a staging call, once it has waited */
    /* Not added either, and 0 if not measured: what a wait between two kernels costs with no timer, and what
     * a small blocking download does. */
    double round_trip, copy_round_trip;
    double kernel_gap; /* not added: the gap between two queued kernels, or 0 if it was not measured */
} timing_overheads;

/** Add each line's saving to its lost_ns. `spans` are in the order of `issued`. */
ferry_status savings_add(line_groups *lines, const timeline_span *spans, size_t count,
                         const timing_overheads *added, double tick_ns);

#endif
