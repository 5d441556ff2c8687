/* Stopwatches: named timers, with their mean and spread over the steps after a warm-up. */
#include "base/float_traps.h"
#include "base/hash_map.h"
#include "base/settings.h"
#include "base/text_table.h"
#include "base/versioned_struct.h"
#include "device/context/context.h"

#include <ferry/stopwatch.h>
#include <ferry/timing.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    double wall, cpu;
} duration;

typedef struct timer {
    ferry_timer_kind kind;
    bool is_running;
    struct timer *outer; /* while it runs */
    ferry_timing timing;
    double cpu_start;
    duration in_step, counted;
    double mean, scatter, min, max; /* of the counted steps, by Welford's method */
    char name[];
} timer;

struct ferry_stopwatch {
    ferry_stopwatch_options options;
    ferry_context *ctx;
    int64_t steps; /* the warm-up included */
    HASH_MAP(timer) timers;
    timer *innermost;
    bool has_unprinted_times;
};

ferry_status ferry_stopwatch_create(ferry_stopwatch **out, ferry_context *ctx,
                                    const ferry_stopwatch_options *given)
{
    REQUIRE_OUTPUT(out, "stopwatch");
    ferry_stopwatch_options options;
    TRY(versioned_struct_read(&options, sizeof options, given));
    REQUIRE(options.warmup_steps >= 0 && options.print_every >= 0,
            "warmup_steps is %" PRId64 " and print_every %" PRId64 "; neither may be negative",
            options.warmup_steps, options.print_every);
    options.enabled = setting_or(SETTING_STOPWATCH, options.enabled);
    options.to = options.to ? options.to : stderr;
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    **out = (ferry_stopwatch){.options = options, .ctx = ctx ? context_retain(ctx) : NULL};
    return FERRY_OK;
}

void ferry_stopwatch_free(ferry_stopwatch *stopwatch)
{
    if (!stopwatch)
        return;
    while (stopwatch->innermost)
        (void)ferry_stopwatch_stop(stopwatch, stopwatch->innermost->name);
    if (stopwatch->has_unprinted_times)
        (void)ferry_stopwatch_print(stopwatch, stopwatch->options.to);
    hash_map_free(&stopwatch->timers);
    context_release(stopwatch->ctx);
    free(stopwatch);
}

ferry_status ferry_stopwatch_enable(ferry_stopwatch *stopwatch, bool enabled)
{
    REQUIRE(stopwatch, "the stopwatch is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, !stopwatch->innermost, "the timer \"%s\" is still running",
               stopwatch->innermost->name);
    stopwatch->options.enabled = enabled;
    return FERRY_OK;
}

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static bool has_name(const void *item, const void *name)
{
    return strcmp(((const timer *)item)->name, name) == 0;
}

static timer *find_timer(const ferry_stopwatch *stopwatch, const char *name)
{
    return HASH_MAP_FIND(&stopwatch->timers, hash_string(0, name), has_name, name);
}

static int64_t counted_steps(const ferry_stopwatch *stopwatch)
{
    return max64(stopwatch->steps - stopwatch->options.warmup_steps, 0);
}

static ferry_status add_timer(timer **out, ferry_stopwatch *stopwatch, const char *name,
                              ferry_timer_kind kind)
{
    timer *added = *out = HASH_MAP_ADD(&stopwatch->timers, hash_string(0, name), strlen(name) + 1);
    REQUIRE_MEMORY(added);
    added->kind = kind;
    added->min = counted_steps(stopwatch) > 0 ? 0 : INFINITY;
    stpcpy(added->name, name);
    return FERRY_OK;
}

ferry_status ferry_stopwatch_start_at(ferry_site site, ferry_stopwatch *stopwatch, const char *name,
                                      ferry_timer_kind kind)
{
    REQUIRE(stopwatch, "the stopwatch is NULL");
    if (!stopwatch->options.enabled)
        return FERRY_OK;
    REQUIRE(name && *name, "the timer's name is empty");
    REQUIRE(kind == FERRY_PER_STEP || kind == FERRY_ONCE, "%d is not a ferry_timer_kind", (int)kind);
    timer *current = find_timer(stopwatch, name);
    if (!current)
        TRY(add_timer(&current, stopwatch, name, kind));
    REQUIRE(current->kind == kind, "the timer \"%s\" was first started as another kind", name);
    REQUIRE_OR(FERRY_ERR_NESTING, !current->is_running, "the timer \"%s\" is already running", name);
    TRY(ferry_timed_region_begin_at(site, &current->timing, stopwatch->ctx, name,
                                    stopwatch->options.no_sync ? FERRY_NO_SYNC : 0));
    current->cpu_start = cpu_seconds();
    current->is_running = true;
    current->outer = stopwatch->innermost;
    stopwatch->innermost = current;
    return FERRY_OK;
}

ferry_status ferry_stopwatch_stop(ferry_stopwatch *stopwatch, const char *name)
{
    REQUIRE(stopwatch, "the stopwatch is NULL");
    if (!stopwatch->options.enabled)
        return FERRY_OK;
    timer *current = stopwatch->innermost;
    REQUIRE(name, "the timer's name is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, current, "the timer \"%s\" stopped, but none is running", name);
    REQUIRE_OR(FERRY_ERR_NESTING, has_name(current, name),
               "the timer \"%s\" stopped, but the innermost is \"%s\"", name, current->name);
    stopwatch->innermost = current->outer;
    current->is_running = false;
    stopwatch->has_unprinted_times = true;
    TRY(ferry_timed_region_end(&current->timing));
    duration *sum = current->kind == FERRY_ONCE ? &current->counted : &current->in_step;
    *sum = (duration){.wall = sum->wall + current->timing.elapsed,
                      .cpu = sum->cpu + cpu_seconds() - current->cpu_start};
    return FERRY_OK;
}

static void count_step(timer *current, int64_t steps)
{
    double seconds = current->in_step.wall, delta = seconds - current->mean;
    current->mean += delta / (double)steps;
    current->scatter += delta * (seconds - current->mean);
    current->min = fmin(current->min, seconds);
    current->max = fmax(current->max, seconds);
    current->counted = (duration){.wall = current->counted.wall + seconds,
                                  .cpu = current->counted.cpu + current->in_step.cpu};
}

ferry_status ferry_stopwatch_step(ferry_stopwatch *stopwatch)
{
    REQUIRE(stopwatch, "the stopwatch is NULL");
    if (!stopwatch->options.enabled)
        return FERRY_OK;
    for (const timer *open = stopwatch->innermost; open; open = open->outer)
        REQUIRE_OR(FERRY_ERR_NESTING, open->kind == FERRY_ONCE,
                   "the step ended while its timer \"%s\" is still running", open->name);
    stopwatch->steps++;
    int64_t steps = counted_steps(stopwatch), every = stopwatch->options.print_every;
    for (size_t i = 0; i < stopwatch->timers.count; i++) {
        timer *current = stopwatch->timers.items[i];
        if (steps > 0 && current->kind == FERRY_PER_STEP)
            count_step(current, steps);
        current->in_step = (duration){0};
    }
    if (steps > 0 && every > 0 && steps % every == 0)
        return ferry_stopwatch_print(stopwatch, stopwatch->options.to);
    return FERRY_OK;
}

static ferry_timer_result result_of(const timer *current, int64_t steps)
{
    HOLD_FLOAT_TRAPS();
    double usage = current->counted.wall > 0 ? current->counted.cpu / current->counted.wall : NAN;
    if (current->kind == FERRY_ONCE)
        return (ferry_timer_result){.steps = 0,
                                    .mean = current->counted.wall,
                                    .least = current->counted.wall,
                                    .most = current->counted.wall,
                                    .deviation = NAN,
                                    .cpu_usage = usage};
    if (steps == 0)
        return (ferry_timer_result){
            .steps = 0, .mean = NAN, .least = NAN, .most = NAN, .deviation = NAN, .cpu_usage = NAN};
    return (ferry_timer_result){.steps = steps,
                                .mean = current->mean,
                                .least = current->min,
                                .most = current->max,
                                .deviation = steps > 1 ? sqrt(current->scatter / (double)(steps - 1)) : NAN,
                                .cpu_usage = usage};
}

ferry_status ferry_stopwatch_get_result(ferry_timer_result *out, const ferry_stopwatch *stopwatch,
                                        const char *name)
{
    REQUIRE(stopwatch && name, "the %s is NULL", stopwatch ? "timer's name" : "stopwatch");
    const timer *current = find_timer(stopwatch, name);
    REQUIRE(current, "no timer \"%s\" has run%s", name,
            stopwatch->options.enabled ? "" : "; the stopwatch is off");
    ferry_timer_result result = result_of(current, counted_steps(stopwatch));
    return versioned_struct_write(out, &result, sizeof result);
}

static void add_seconds(text_table *cells, double seconds)
{
    text_table_cell(cells, "%s", isnan(seconds) ? "" : label_duration((uint64_t)(seconds * 1e9)).string);
}

ferry_status ferry_stopwatch_print(ferry_stopwatch *stopwatch, FILE *to)
{
    static const text_column columns[] = {{"timer", COLUMN_CUT_MIDDLE}, {"once", COLUMN_RIGHT},
                                          {"per step", COLUMN_RIGHT},   {"deviation", COLUMN_RIGHT},
                                          {"min", COLUMN_RIGHT},        {"max", COLUMN_RIGHT},
                                          {"CPU", COLUMN_RIGHT}};
    REQUIRE(stopwatch, "the stopwatch is NULL");
    if (stopwatch->timers.count == 0)
        return FERRY_OK;
    int64_t steps = counted_steps(stopwatch);
    HOLD_FLOAT_TRAPS();
    SCOPED_TABLE(cells, columns);
    for (size_t i = 0; i < stopwatch->timers.count; i++) {
        const timer *current = stopwatch->timers.items[i];
        ferry_timer_result result = result_of(current, steps);
        const double figures[] = {result.mean, result.deviation, result.least, result.most};
        text_table_cell(&cells, "%s", current->name);
        add_seconds(&cells, current->kind == FERRY_ONCE ? result.mean : NAN);
        for (size_t k = 0; k < COUNT_OF(figures); k++)
            add_seconds(&cells, current->kind == FERRY_ONCE ? NAN : figures[k]);
        text_table_cell(&cells, "%s", isnan(result.cpu_usage) ? "" : label_percent(result.cpu_usage).string);
    }
    bool waits = stopwatch->ctx && stopwatch->ctx->backend->is_device && !stopwatch->options.no_sync;
    SCOPED_TEXT(out);
    text_add(&out, "Stopwatch: %" PRId64 " step%s after %" PRId64 " of warm-up, %s\n", steps,
             plural((uint64_t)steps), stopwatch->steps - steps,
             waits ? "waiting for the device" : "by the host's clock");
    text_table_print(&out, &cells);
    stopwatch->has_unprinted_times = false;
    return text_write(&out, to);
}
