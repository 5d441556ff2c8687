/* Device times without waiting. Each command writes its own start and end into device memory. After each
 * batch, a small kernel copies those timestamps to the host, which charges the ones that have arrived to the
 * regions that queued the commands. A context gets a device_timer for this when it is first timed. */
#ifndef DEVICE_QUEUE_DEVICE_TIME_H
#define DEVICE_QUEUE_DEVICE_TIME_H

#include "device/queue/command.h"

typedef struct device_timer device_timer;

/** Execute a kernel or a copy. If device times are on, charge its time to the innermost timed region. */
ferry_status device_time_execute(const command *item);

/* For a replay of a backend's own graph, whose commands write their timestamps into the graph's memory. */

/** Lock the context's timer, with room for `count` commands. NULL if they cannot be timed. */
device_timer *device_timer_begin_replay(ferry_context *ctx, size_t count);
/** Say which command the next timestamps belong to. */
void device_timer_expect(device_timer *timer, const command *item, uint64_t launched_ticks);
/** Queue the copy of the expected timestamps to the host, and unlock. */
ferry_status device_timer_end_replay(device_timer *timer, const timestamps *times);

/** Lock the context's timer until the end of the block, so that a thread that takes a profile queues nothing
 * on the context's stream meanwhile. */
#define DEVICE_TIMER_LOCKED(ctx) \
    FERRY_SCOPED_(device_timer_unlock, device_timer *const) = device_timer_lock(ctx)
device_timer *device_timer_lock(ferry_context *ctx);
void device_timer_unlock(device_timer *const *timer);

/* For taking a profile. */

/** Set at start-up. atexit handlers run in reverse order, so this one is registered when a device is first
 * timed: after CUDA has started, so that it runs before CUDA's teardown. */
extern void (*device_time_exit_handler)(void);

/** The device that reports name: a GPU before any other, and sim before the host. NULL if none was timed. */
device *device_time_device(void);

/** False inside a kernel, a user's routine or a signal handler that interrupted one of the functions here. */
bool device_time_can_collect(void);

/** Wait for all timestamps so far, and charge them. Or give up on them, and count them as untimed. */
void device_time_collect(void);
void device_time_abandon(void);

/** The number of commands that got no device time. */
uint64_t device_time_untimed(void);

/** In the child of a fork, where the parent's streams are out of reach. */
void device_time_after_fork(void);

#endif
