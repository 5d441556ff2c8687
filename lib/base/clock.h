/* Time. Hot paths read ticks, the CPU's cycle counter where that is reliable; reports convert them. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/export.h"

#include <stdbool.h>
#include <stdint.h>

/** Choose the source of ticks. Called once, at start-up. */
void clock_start(void);

/** Monotonic wall time. */
uint64_t clock_ns(void) PRIVATE_EXPORT(clock_ns);

extern bool clock_has_counter PRIVATE_EXPORT(clock_has_counter);

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(clock_has_counter, 1))
        return __builtin_ia32_rdtsc();
#endif
    return clock_ns();
}

/** The ticks from `start` to now. Never negative, also for a thread that moved to a core that lags. */
static inline uint64_t clock_ticks_since(uint64_t start)
{
    int64_t elapsed = (int64_t)(clock_ticks() - start);
    return elapsed > 0 ? (uint64_t)elapsed : 0;
}

/** The length of a tick, measured over the time since start-up, so that starting costs no calibration. */
double clock_tick_ns(void);

/** The ticks and the nanoseconds at one moment, for converting times near that moment. */
typedef struct {
    uint64_t ticks, ns;
    double tick_ns;
} clock_anchor;

clock_anchor clock_anchor_now(void) PRIVATE_EXPORT(clock_anchor_now);

static inline uint64_t clock_ticks_at(const clock_anchor *near, uint64_t ns)
{
    return near->ticks + (uint64_t)(int64_t)((double)(int64_t)(ns - near->ns) / near->tick_ns);
}

static inline uint64_t clock_ns_at(const clock_anchor *near, uint64_t ticks)
{
    return near->ns + (uint64_t)(int64_t)((double)(int64_t)(ticks - near->ticks) * near->tick_ns);
}

/** clock_ns at start-up. */
uint64_t clock_origin_ns(void);

#endif
