/* Time. Hot paths read ticks, the CPU's cycle counter where that is reliable; reports convert them. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/** Choose the source of ticks. Called once, at start-up. */
void clock_start(void);

/** Monotonic wall time. */
uint64_t clock_ns(void);

extern bool clock_has_counter;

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

/** The time since start-up, or since the latest restart. */
uint64_t clock_uptime_ns(void);
void clock_restart(void);

#endif
