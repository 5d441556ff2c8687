/* Choosing the source of ticks, and measuring the length of a tick against the monotonic clock. */
#include "base/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

bool clock_has_counter;

typedef struct {
    uint64_t ticks, ns;
} instant;

static instant origin;

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* The counter must tick at one rate in all power states, and the kernel, which checks it across sockets,
 * must not have struck it off its list of clocks. */
static bool counter_is_reliable(void)
{
#ifdef __x86_64__
    unsigned a, b, c, d;
    if (!__get_cpuid(0x80000007, &a, &b, &c, &d) || !(d & (1U << 8)))
        return false;
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
    if (!file)
        return true;
    char sources[256];
    bool listed = fgets(sources, sizeof sources, file) && strstr(sources, "tsc");
    (void)fclose(file);
    return listed;
#else
    return false;
#endif
}

/* Read ticks and nanoseconds together. Keeps the fastest of a few tries, in case one was interrupted. */
static instant read_both(void)
{
    instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_ns();
        uint64_t span = clock_ticks_since(before);
        if (span < tightest) {
            tightest = span;
            best = (instant){.ticks = before + span / 2, .ns = ns};
        }
    }
    return best;
}

void clock_start(void)
{
    clock_has_counter = counter_is_reliable();
    origin = read_both();
}

double clock_tick_ns(void)
{
    enum { MIN_BASELINE_NS = 200000 };
    if (!clock_has_counter)
        return 1;
    instant now = read_both();
    while (now.ns - origin.ns < MIN_BASELINE_NS)
        now = read_both();
    return (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
}

clock_anchor clock_anchor_now(void)
{
    instant now = read_both();
    return (clock_anchor){.ticks = now.ticks, .ns = now.ns, .tick_ns = clock_tick_ns()};
}

uint64_t clock_origin_ns(void)
{
    return origin.ns;
}
