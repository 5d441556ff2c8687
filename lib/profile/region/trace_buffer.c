/* The buffers between the threads that produce trace events and the thread that writes the trace. */
#include "profile/region/trace_buffer.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef LIST(event) event_list;

bool tracing_is_on;
mutex events_lock = MUTEX_INITIALIZER;
static event_ring *rings;
static event_list waiting;
static event_counts counts; /* without the events of the rings that are still listed */

int32_t event_thread(void)
{
    static _Thread_local int32_t number;
    return number ? number : (number = (int32_t)syscall(SYS_gettid));
}

/* mmap, so that a thread with few regions touches few pages. */
event_ring *ring_open(void)
{
    event_ring *ring =
        tracing_is_on ? mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (ring == MAP_FAILED)
        return NULL;
    ring->thread = event_thread();
    LOCKED(&events_lock);
    ring->next = rings;
    return rings = ring;
}

void ring_close(event_ring *ring)
{
    if (ring)
        __atomic_store_n(&ring->abandoned, true, __ATOMIC_RELEASE);
}

void event_add(const event *added)
{
    LOCKED(&events_lock);
    bool fits = waiting.count < MAX_WAITING_EVENTS && LIST_ADD(&waiting, *added);
    ++*(fits ? &counts.kept : &counts.dropped);
}

static uint64_t drain_ring(event_ring *ring, bool (*take)(const event *))
{
    uint64_t refused = 0, added = __atomic_load_n(&ring->added, __ATOMIC_ACQUIRE);
    event next = {.type = EVENT_REGION, .thread = ring->thread};
    for (uint64_t i = ring->taken; i < added; i++) {
        const region_event *ended = &ring->events[i % RING_EVENTS];
        next.name = ended->path->region->name;
        next.category = ended->path->region->tag;
        next.start = ended->start;
        next.end = ended->end;
        refused += !take(&next);
    }
    __atomic_store_n(&ring->taken, added, __ATOMIC_RELEASE);
    return refused;
}

/* Take the waiting events, and free the rings that are done with. Returns the first ring. */
static event_ring *collect(event_list *spare)
{
    LOCKED(&events_lock);
    event_list full = waiting;
    waiting = *spare;
    *spare = full;
    for (event_ring **link = &rings, *ring; (ring = *link);) {
        if (!__atomic_load_n(&ring->abandoned, __ATOMIC_ACQUIRE) || ring->taken != ring->added) {
            link = &ring->next;
            continue;
        }
        counts = (event_counts){.kept = counts.kept + ring->added, .dropped = counts.dropped + ring->dropped};
        *link = ring->next;
        munmap(ring, sizeof *ring);
    }
    return rings;
}

void events_drain(bool (*take)(const event *))
{
    static event_list taken;
    uint64_t refused = 0;
    for (event_ring *ring = collect(&taken); ring; ring = ring->next)
        refused += drain_ring(ring, take);
    for (size_t i = 0; i < taken.count; i++)
        refused += !take(&taken.items[i]);
    taken.count = 0;
    events_lost(refused);
}

void events_lost(uint64_t count)
{
    LOCKED(&events_lock);
    counts = (event_counts){.kept = counts.kept - count, .dropped = counts.dropped + count};
}

event_counts events_count(void)
{
    LOCKED(&events_lock);
    event_counts all = counts;
    for (const event_ring *ring = rings; ring; ring = ring->next) {
        all.kept += __atomic_load_n(&ring->added, __ATOMIC_RELAXED);
        all.dropped += __atomic_load_n(&ring->dropped, __ATOMIC_RELAXED);
    }
    return all;
}

void events_after_fork(void)
{
    tracing_is_on = false;
    rings = NULL;
    counts = (event_counts){0};
}
