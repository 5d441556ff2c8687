/* Device times without waiting. Work stamps its own start and end in device memory. After each batch, a small
 * kernel copies the stamps to the host, which charges those that have arrived to the regions that queued
 * them. */
#ifndef QUEUE_DEVICE_TIME_H
#define QUEUE_DEVICE_TIME_H

#include "queue/submit.h"

typedef struct device_timer device_timer;

/** Whether work that is queued now gets its device time. */
bool device_time_is_on(void);

/** Execute a kernel or a copy, and charge it to the innermost region that is being timed. */
ferry_status device_time_execute(const command *item);

/* For a backend's own graph, whose work stamps memory of the graph's. */

/** Lock the context's timeline, with room for `count` stamps. NULL if they cannot be taken. */
device_timer *device_timer_begin_replay(ferry_context *ctx, size_t count);
/** Say what the next stamp belongs to. */
void device_timer_expect(device_timer *timer, const command *item, uint64_t launched);
/** Queue the delivery of those expected, and unlock. NULL is allowed. */
ferry_status device_timer_end_replay(device_timer *timer, const timestamps *stamps);

/** Keeps other threads' looks at the profile off a context's stream, until the end of the block. */
#define DEVICE_TIMER_LOCKED(ctx) \
    FERRY_SCOPED_(device_timer_unlock, device_timer *const) = device_timer_lock(ctx)
device_timer *device_timer_lock(ferry_context *ctx);
void device_timer_unlock(device_timer *const *timer);

void timeline_close(ferry_context *ctx);

typedef struct {
    const char *backend; /* of the device that was timed, a GPU before any other; NULL if none was */
    uint64_t copy_rate;  /* its bytes per second in a large copy, read plus written; 0 if unknown */
    uint64_t untimed;    /* launches that found the ring full */
} timeline_summary;

/** Wait for all the stamps so far, and charge them. */
timeline_summary timelines_collect(bool measures_rate);

/** In the child of a fork, where the parent's queues are out of reach. */
void device_time_after_fork(void);

#endif
