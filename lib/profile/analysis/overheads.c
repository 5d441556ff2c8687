/* Four short loops run with the timer, and then without it. Each has one more operation on its critical path
 * than an earlier one, so the differences give one overhead after another. */
#include "profile/analysis/overheads.h"

#include "base/clock.h"
#include "base/notes.h"

enum { STEPS = 24, ROUNDS = 5 };

/** The nanoseconds of a step: until the host has made its calls, and until the device has finished too. */
typedef struct {
    double calls, whole;
} step_time;

static int compare_numbers(const void *left, const void *right)
{
    ORDER_BY(*(const double *)left, *(const double *)right);
    return 0;
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return 0;
    qsort(values, count, sizeof *values, compare_numbers);
    return values[(count - 1) / 2];
}

static ferry_status time_loop(step_time *out, const timer_probe *probe, probe_loop loop)
{
    double calls[ROUNDS], whole[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock_ns();
        for (int step = 0; step < STEPS; step++)
            TRY(probe->run_step(probe->data, loop));
        calls[round] = (double)(clock_ns() - start) / STEPS;
        TRY(probe->wait(probe->data));
        whole[round] = (double)(clock_ns() - start) / STEPS;
    }
    *out = (step_time){.calls = median_of(calls, ROUNDS), .whole = median_of(whole, ROUNDS)};
    return FERRY_OK;
}

ferry_status overheads_measure(timing_overheads *out, const timer_probe *probe)
{
    step_time added[PROBE_LOOPS];
    for (probe_loop loop = 0; loop < PROBE_LOOPS; loop++)
        TRY(time_loop(&added[loop], probe, loop));
    probe->turn_timer_off(probe->data);
    for (probe_loop loop = 0; loop < PROBE_LOOPS; loop++) {
        step_time alone;
        TRY(time_loop(&alone, probe, loop));
        added[loop].calls -= alone.calls;
        added[loop].whole -= alone.whole;
    }
    out->launch = added[PROBE_LAUNCH_ONLY].calls;
    out->kernel = added[PROBE_LAUNCH_ONLY].whole;
    out->copy_call = added[PROBE_QUEUED_COPY].calls - out->launch;
    out->copy = added[PROBE_QUEUED_COPY].whole - out->kernel;
    /* In these two the launch is on the critical path. The copy's call is not, since the kernel runs then. */
    out->wait = added[PROBE_WAIT].whole - out->launch - out->kernel;
    out->copy_wait = added[PROBE_BLOCKING_COPY].whole - out->launch - out->kernel - out->copy;
    return FERRY_OK;
}

void overheads_note_failure(void)
{
    note_add("Costs include what timing adds, some microseconds a call, which could not be measured: %s.",
             ferry_last_error());
}
