/* Tests the stopwatch: per-step statistics over busy-waits of known minimum length, warm-up steps, periodic
 * printing and nesting errors. */
#include "support/fixtures.h"

static void free_stopwatch(void *stopwatch)
{
    ferry_stopwatch_free(stopwatch);
}

static ferry_stopwatch *stopwatch_with(ferry_stopwatch_options options)
{
    ferry_stopwatch *stopwatch;
    options.size = sizeof options;
    OK(ferry_stopwatch_create(&stopwatch, ctx, &options));
    return until_end(stopwatch, free_stopwatch);
}

static ferry_timer_result result_of(const ferry_stopwatch *stopwatch, const char *name)
{
    ferry_timer_result result = {sizeof result};
    OK(ferry_stopwatch_get_result(&result, stopwatch, name));
    return result;
}

static void time_spin(ferry_stopwatch *stopwatch, const char *name, ferry_timer_kind kind, double duration)
{
    OK(ferry_stopwatch_start(stopwatch, name, kind));
    spin(duration);
    OK(ferry_stopwatch_stop(stopwatch, name));
}

TEST("a stopwatch averages its timers over the steps after the warm-up, and prints every so many")
{
    FILE *file = fopen("watch.txt", "w");
    ferry_stopwatch *stopwatch = stopwatch_with(
        (ferry_stopwatch_options){.enabled = true, .warmup_steps = 1, .print_every = 1, .to = file});
    ferry_counter *counted = counter();
    time_spin(stopwatch, "set-up", FERRY_ONCE, 0.002);
    for (int step = 0; step < 3; step++) {
        time_spin(stopwatch, "push", FERRY_PER_STEP, 0.001);
        time_spin(stopwatch, "push", FERRY_PER_STEP, 0.002 * step);
        if (step != 1)
            time_spin(stopwatch, step ? "late" : "only in the warm-up", FERRY_PER_STEP, 0.001);
        OK(ferry_stopwatch_step(stopwatch));
    }
    CHECK(fclose(file) == 0);
    ferry_timer_result push = result_of(stopwatch, "push"), late = result_of(stopwatch, "late");
    CHECK(push.steps == 2 && push.least >= 0.003 && push.most >= 0.005 && push.cpu_usage > 0);
    NEAR(push.mean, (push.least + push.most) / 2, 1e-12);
    NEAR(push.deviation, (push.most - push.least) / sqrt(2), 1e-9);
    CHECK(late.least == 0 && late.mean == late.most / 2);
    EQUAL(result_of(stopwatch, "only in the warm-up").mean, 0);
    CHECK(result_of(stopwatch, "set-up").mean >= 0.002);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(occurrences(read_file("watch.txt"), "Stopwatch:"), 2);
    CONTAINS(read_file("watch.txt"),
             format("2 steps after 1 of warm-up, %s",
                    on_backend("host") ? "by the host's clock" : "waiting for the device"));
}

TEST("a stopwatch is off until enabled, and names a timer that does not nest")
{
    ferry_stopwatch *stopwatch = stopwatch_with((ferry_stopwatch_options){.no_sync = true});
    time_spin(stopwatch, "push", FERRY_PER_STEP, 0);
    FAILS(FERRY_ERR_ARGUMENT, "the stopwatch is off",
          ferry_stopwatch_get_result(&(ferry_timer_result){sizeof(ferry_timer_result)}, stopwatch, "push"));
    OK(ferry_stopwatch_enable(stopwatch, true));
    OK(ferry_stopwatch_start(stopwatch, "push", FERRY_PER_STEP));
    FAILS(FERRY_ERR_NESTING, "already running", ferry_stopwatch_start(stopwatch, "push", FERRY_PER_STEP));
    FAILS(FERRY_ERR_NESTING, "the innermost is \"push\"", ferry_stopwatch_stop(stopwatch, "pull"));
    FAILS(FERRY_ERR_NESTING, "still running", ferry_stopwatch_step(stopwatch));
    CHECK(isnan(result_of(stopwatch, "push").mean));
}
