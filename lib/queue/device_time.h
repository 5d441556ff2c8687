/* Device times without waiting. Work stamps its own start and end in device memory. After each batch, a small
 * kernel copies the stamps to the host, which charges those that have arrived to the regions that queued
 * them. */
#ifndef QUEUE_DEVICE_TIME_H
#define QUEUE_DEVICE_TIME_H

#include "queue/submit.h"

typedef struct timeline timeline;

/** Whether work that is queued now gets its device time. */
bool timelines_are_on(void);

/** Execute a kernel or a copy, and charge it to the innermost region that is being timed. */
ferry_status timeline_run(const work *item);

/* For a backend's own graph, whose work stamps memory of the graph's. */

/** Lock the context's timeline, with room for `count` stamps. NULL if they cannot be taken. */
timeline *timeline_begin_replay(ferry_context *ctx, size_t count);
/** Say what the next stamp belongs to. */
void timeline_expect(timeline *line, const work *item, uint64_t launched);
/** Queue the delivery of those expected, and unlock. NULL is allowed. */
ferry_status timeline_end_replay(timeline *line, const stamp *stamps);

/** Keeps other threads' looks at the profile off a context's stream, until the end of the block. */
#define TIMELINE_LOCKED(ctx) FERRY_SCOPED_(timeline_unlock, timeline *const) = timeline_lock(ctx)
timeline *timeline_lock(ferry_context *ctx);
void timeline_unlock(timeline *const *line);

void timeline_close(ferry_context *ctx);

typedef struct {
    const char *backend; /* of the device that was timed, a GPU before any other; NULL if none was */
    uint64_t copy_rate;  /* its bytes per second in a large copy, read plus written; 0 if unknown */
    uint64_t untimed;    /* launches that found the ring full */
} timeline_summary;

/** Wait for all the stamps so far, and charge them. */
timeline_summary timelines_collect(bool measures_rate);

/** In the child of a fork, where the parent's queues are out of reach. */
void timelines_after_fork(void);

#endif
