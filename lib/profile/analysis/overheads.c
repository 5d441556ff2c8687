/* A few short loops run with the timer and without it, in turn, since a host's speed drifts. Each has one
 * more operation on its critical path than an earlier one, so the differences give one overhead after
 * another. */
#include "profile/analysis/overheads.h"

#include "base/clock.h"
#include "base/notes.h"

enum { STEPS = 16, ROUNDS = 7 };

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

/* A first step takes whatever turning the timer on or off has put off. */
static ferry_status time_loop(step_time *out, const timer_probe *probe, probe_loop loop)
{
    TRY(probe->run_step(probe->data, loop));
    TRY(probe->wait(probe->data));
    uint64_t start = clock_ns();
    for (int step = 0; step < STEPS; step++)
        TRY(probe->run_step(probe->data, loop));
    out->calls = (double)(clock_ns() - start) / STEPS;
    TRY(probe->wait(probe->data));
    out->whole = (double)(clock_ns() - start) / STEPS;
    return FERRY_OK;
}

static ferry_status time_loops(step_time out[PROBE_LOOPS], const timer_probe *probe)
{
    for (probe_loop loop = 0; loop < (probe->is_for_any_program ? PROBE_LOOPS : PROBE_UPLOAD); loop++)
        TRY(time_loop(&out[loop], probe, loop));
    return FERRY_OK;
}

static ferry_status time_differences(step_time out[PROBE_LOOPS], double best_alone[PROBE_LOOPS],
                                     const timer_probe *probe)
{
    double calls[PROBE_LOOPS][ROUNDS], whole[PROBE_LOOPS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        step_time timed[PROBE_LOOPS] = {0}, alone[PROBE_LOOPS] = {0};
        TRY(time_loops(timed, probe));
        probe->set_timer(probe->data, false);
        ferry_status status = time_loops(alone, probe);
        probe->set_timer(probe->data, true);
        TRY(status);
        for (probe_loop loop = 0; loop < PROBE_LOOPS; loop++) {
            calls[loop][round] = timed[loop].calls - alone[loop].calls;
            if (round == 0 || alone[loop].whole < best_alone[loop])
                best_alone[loop] = alone[loop].whole;
            whole[loop][round] = timed[loop].whole - alone[loop].whole;
        }
    }
    for (probe_loop loop = 0; loop < PROBE_LOOPS; loop++)
        out[loop] =
            (step_time){.calls = median_of(calls[loop], ROUNDS), .whole = median_of(whole[loop], ROUNDS)};
    return FERRY_OK;
}

ferry_status overheads_measure(timing_overheads *out, const timer_probe *probe)
{
    step_time added[PROBE_LOOPS];
    double best_alone[PROBE_LOOPS];
    TRY(time_differences(added, best_alone, probe));
    *out = (timing_overheads){0};
    out->round_trip = best_alone[PROBE_WAIT] - best_alone[PROBE_LAUNCH_ONLY];
    out->copy_round_trip = best_alone[PROBE_BLOCKING_COPY] - best_alone[PROBE_LAUNCH_ONLY];
    out->launch = added[PROBE_LAUNCH_ONLY].calls;
    out->kernel = added[PROBE_LAUNCH_ONLY].whole;
    out->copy_call = added[PROBE_QUEUED_COPY].calls - out->launch;
    out->copy = added[PROBE_QUEUED_COPY].whole - out->kernel;
    /* In these two the launch is on the critical path. The copy's call is not, since the kernel runs then. */
    out->wait = added[PROBE_WAIT].whole - out->launch - out->kernel;
    out->copy_wait = added[PROBE_BLOCKING_COPY].whole - out->launch - out->kernel - out->copy;
    out->graph = out->launch;
    if (probe->is_for_any_program) {
        out->staging = added[PROBE_UPLOAD].whole - out->copy;
        double small = added[PROBE_SMALL_GRAPH].whole, large = added[PROBE_LARGE_GRAPH].whole;
        double per_kernel = (large - small) / (LARGE_GRAPH_KERNELS - SMALL_GRAPH_KERNELS);
        out->graph = small - SMALL_GRAPH_KERNELS * per_kernel - out->wait;
        out->graph_kernel = per_kernel - out->kernel;
    }
    return FERRY_OK;
}

void overheads_note_failure(void)
{
    note_add("Costs include what timing adds, some microseconds a call, which could not be measured: %s.",
             ferry_last_error());
}
