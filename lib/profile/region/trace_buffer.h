/* Single events, on their way to a trace. The buffers are bounded: what does not fit is dropped and counted.
 * Times are in ticks. */
#ifndef PROFILE_REGION_TRACE_BUFFER_H
#define PROFILE_REGION_TRACE_BUFFER_H

#include "base/lock.h"
#include "profile/region/path.h"

enum { RING_EVENTS = 1 << 17, MAX_WAITING_EVENTS = 1 << 16 };

typedef struct {
    const region_path *path;
    uint64_t start, end;
} region_event;

/** A lock-free ring of one thread's finished regions. That thread is the only producer, and events_drain the
 * only consumer. */
typedef struct event_ring { // NOLINT(clang-analyzer-optin.performance.Padding)
    uint64_t added, dropped;
    uint64_t room_until; /* the thread's own copy of taken + RING_EVENTS */
    int32_t thread;
    bool abandoned;
    struct event_ring *next;
    _Alignas(64) uint64_t taken; /* on a cache line that the thread does not write */
    _Alignas(64) region_event events[RING_EVENTS];
} event_ring;

static inline void ring_add(event_ring *ring, region_event event)
{
    uint64_t added = ring->added;
    if (added == ring->room_until &&
        added == (ring->room_until = __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE) + RING_EVENTS)) {
        __atomic_store_n(&ring->dropped, ring->dropped + 1, __ATOMIC_RELAXED);
        return;
    }
    ring->events[added % RING_EVENTS] = event;
    __atomic_store_n(&ring->added, added + 1, __ATOMIC_RELEASE);
}

typedef enum { EVENT_REGION, EVENT_TRANSFER, EVENT_DEVICE, EVENT_MEMORY } event_type;

/** The trace's track for one stream of one device. */
typedef struct {
    const char *backend; /* or "CUDA", for a stream that CUPTI numbered */
    int32_t device, stream;
} event_track;

/** One event of the trace. Its strings and its site must last until exit. */
typedef struct {
    event_type type;
    int32_t thread; /* that it happened on, or that launched it; 0 if unknown */
    const char *name, *category;
    uint64_t start, end;
    uint64_t launched; /* when the host queued an EVENT_DEVICE; 0 if unknown */
    event_track track;
    uint64_t bytes;
    const ferry_site *site;
} event;

/** Set at start-up. */
extern bool tracing_is_on PRIVATE_EXPORT(tracing_is_on);

/** Guards the list of rings, the queue of all other events, and the counts of kept and dropped events. */
extern mutex events_lock;

/** This thread's id, as gettid gives it. */
int32_t event_thread(void) PRIVATE_EXPORT(event_thread);

/** A ring for this thread; NULL if no events are kept, or when out of memory. */
event_ring *ring_open(void);
void ring_close(event_ring *ring);

void event_add(const event *added) PRIVATE_EXPORT(event_add);

/** Hand the waiting events to `take`, which returns whether it kept each. One thread at a time. */
void events_drain(bool (*take)(const event *));

/** Count events that were taken, and then could not be written. */
void events_lost(uint64_t count);

typedef struct {
    uint64_t kept, dropped;
} event_counts;

/** Events that are still in a buffer count as kept. */
event_counts events_count(void);

/** In the child of a fork, under events_lock: stop tracing. */
void events_after_fork(void);

#endif
