/* A stopwatch for a step loop: named timers, averaged over the steps after a warm-up. Each timer is a timed
 * region. While a stopwatch is off, its calls return at once, so they can stay in the code. */
#ifndef FERRY_STOPWATCH_H
#define FERRY_STOPWATCH_H

#include <ferry/context.h>

#include <stdio.h>

/** Used by one thread at a time. */
typedef struct ferry_stopwatch ferry_stopwatch;

typedef struct {
    size_t size;          /**< sizeof(ferry_stopwatch_options) */
    bool enabled;         /**< otherwise it starts off, unless FERRY_STOPWATCH is set */
    bool no_sync;         /**< do not wait for the device: timers are then the host's wall clock */
    int64_t warmup_steps; /**< the first steps, which are left out */
    int64_t print_every;  /**< print after every so many counted steps; 0 for never */
    FILE *to;             /**< where it prints by itself; stderr by default */
} ferry_stopwatch_options;

/** `ctx` is the device to wait for, or NULL. `options` may be NULL. */
FERRY_API ferry_status ferry_stopwatch_create(ferry_stopwatch **out, ferry_context *ctx,
                                              const ferry_stopwatch_options *options);

/** Stop the timers that still run, and print if any has run since the last print. NULL is allowed. */
FERRY_API void ferry_stopwatch_free(ferry_stopwatch *stopwatch);

/** Turn the stopwatch on or off, while no timer runs. Steps count only while it is on. */
FERRY_API ferry_status ferry_stopwatch_enable(ferry_stopwatch *stopwatch, bool enabled);

typedef enum {
    FERRY_PER_STEP = 0, /**< added up within a step, and averaged over the steps */
    FERRY_ONCE = 1,     /**< only added up, warm-up or not: for set-up, say */
} ferry_timer_kind;

/** Timers nest like regions: a stop names the innermost. */
#define ferry_stopwatch_start(...) ferry_stopwatch_start_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_stopwatch_start_at(ferry_site site, ferry_stopwatch *stopwatch, const char *name,
                                                ferry_timer_kind kind);
FERRY_API ferry_status ferry_stopwatch_stop(ferry_stopwatch *stopwatch, const char *name);

/** End a step, and print if it is time to. */
FERRY_API ferry_status ferry_stopwatch_step(ferry_stopwatch *stopwatch);

/** Print every timer, unless the stopwatch has none. */
FERRY_API ferry_status ferry_stopwatch_print(ferry_stopwatch *stopwatch, FILE *to);

/** Seconds per counted step, in which a timer that did not run has 0; for FERRY_ONCE, seconds in all. */
typedef struct {
    size_t size; /**< set to sizeof(ferry_timer_result) before the call */
    int64_t steps;
    double mean, least, most; /**< NaN before the first counted step */
    double deviation;         /**< the steps' standard deviation; NaN before the second */
    double cpu_usage;         /**< the process's CPU time over the wall time: 2 is two busy cores */
} ferry_timer_result;

/** A timer's figures so far. A name that was never started is FERRY_ERR_ARGUMENT. */
FERRY_API ferry_status ferry_stopwatch_get_result(ferry_timer_result *out, const ferry_stopwatch *stopwatch,
                                                  const char *name);

#endif
