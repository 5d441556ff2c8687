/* A what-if analysis by replay. The timeline is a graph of dependences: the host's calls follow one another,
 * the device's work follows its launch and the device's earlier work, and a blocking call returns after the
 * device has finished. Each event happens at the latest time that its dependences give. So one pass in the
 * host's order predicts the run's length after a change.
 *
 * The baseline is the run without what timing adds to it. Each line has a scenario that also lacks the line's
 * calls and copies, and the line's saving is the difference. When the host has waited for the whole device, a
 * scenario is only the baseline shifted in time. Its gain is then booked, and it rests until the line's next
 * call. So the work is that of the spans times the lines between two waits.
 *
 * Streams are not told apart. Kernels are one queue and copies another, and work is taken to depend on the
 * other queue unless it overlapped with it. Several threads count as one host. */
#include "profile/analysis/savings.h"

#include "profile/analysis/overheads.h"

#include <math.h>

enum {
    /* The device's times are converted to the host's clock, so a call that waited for a kernel can seem to
     * return before that kernel's end, by up to this much. */
    CLOCK_TOLERANCE_NS = 20000,
    /* A launch blocks while the driver's queue is full. A host that is this far ahead keeps the device's
       pace. */
    DEEP_QUEUE = 256,
};

/** What the device's work can wait for. */
typedef enum { KERNELS, COPIES, HOST, SOURCES } source;

/** A run, up to the present span. */
typedef struct {
    int64_t lead;        /* by how much the host is earlier than it was observed to be */
    int64_t ends[HOST];  /* of the work that has been queued */
    line_group *without; /* NULL in the baseline */
} scenario;

typedef struct {
    line_groups *lines;
    const timeline_span *spans_end;
    timing_overheads *added;
    double tick_ns;
    int64_t usual_delays[SOURCES]; /* from each source to the start of work that waits for it */
    scenario observed;
    int64_t host_time, latest_launch; /* observed */
    int64_t staged_from;              /* when the latest staging call had finished waiting */
    int64_t recent_ends[DEEP_QUEUE];
    size_t work_count;
    LIST(scenario) running; /* the baseline, and then the scenarios that differ from it */
} replay;

static void replay_free(replay *run)
{
    free(run->running.items);
}

static int64_t min_signed(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max_signed(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t ticks_of(const replay *run, double ns)
{
    return (int64_t)(ns / run->tick_ns);
}

static bool is_on_device(const timeline_span *span)
{
    return span->kind >= SPAN_KERNEL;
}

static int64_t device_end(const scenario *of)
{
    return max_signed(of->ends[KERNELS], of->ends[COPIES]);
}

/* A wait for a copy goes away with that copy. */
static line_group *line_of(const replay *run, const timeline_span *span)
{
    line_group *line = group_of_row(run->lines, span->row);
    return line && line->copy ? line->copy : line;
}

/* Work that was launched on an idle device shows the latency of a launch. A kernel that was launched before
 * the one ahead of it began shows the gap between queued kernels. */
static ferry_status find_usual_delays(replay *run, const timeline_span *spans, size_t count)
{
    SCOPED(list_free) LIST(double) latencies = {0}, gaps = {0};
    const timeline_span *last = NULL; /* to end */
    for (const timeline_span *work = spans; work < spans + count; work++) {
        if (!is_on_device(work))
            continue;
        if (!last || work->issued >= last->end)
            REQUIRE_MEMORY(LIST_ADD(&latencies, (double)(work->start - work->issued)));
        else if (work->kind == SPAN_KERNEL && last->kind == SPAN_KERNEL && work->issued <= last->start)
            REQUIRE_MEMORY(LIST_ADD(&gaps, (double)max_signed(work->start - last->end, 0)));
        if (!last || work->end > last->end)
            last = work;
    }
    run->usual_delays[HOST] = (int64_t)median_of(latencies.items, latencies.count);
    run->usual_delays[KERNELS] = run->usual_delays[COPIES] = run->added->kernel_gap > 0
                                                                 ? ticks_of(run, run->added->kernel_gap)
                                                                 : (int64_t)median_of(gaps.items, gaps.count);
    return FERRY_OK;
}

static int64_t time_of_issue(const replay *run, const timeline_span *work)
{
    return work->kind == SPAN_COPY ? max_signed(work->issued, run->staged_from) : work->issued;
}

/* The source that held the work up keeps the delay that was observed. Each other one would have let it start
 * after the usual delay. */
static void find_delays(int64_t delays[SOURCES], bool depends[SOURCES], const replay *run,
                        const timeline_span *work, source queue)
{
    const int64_t times[SOURCES] = {run->observed.ends[KERNELS], run->observed.ends[COPIES],
                                    time_of_issue(run, work)};
    source latest = HOST;
    for (source each = KERNELS; each < SOURCES; each++) {
        depends[each] = each == HOST || each == queue || work->start >= times[each];
        delays[each] = min_signed(work->start - times[each], run->usual_delays[each]);
        if (depends[each] &&
            times[each] + run->usual_delays[each] > times[latest] + run->usual_delays[latest])
            latest = each;
    }
    delays[latest] = work->start - times[latest];
}

/* What the timer added to the call that launched this work, or 0 if that has been counted. A launch of
 * several kernels is that of a graph. */
static int64_t added_to_launch(const replay *run, const timeline_span *work)
{
    if (work->issued == run->latest_launch)
        return 0;
    size_t count = 1;
    while (work + count < run->spans_end && is_on_device(work + count) && work[count].issued == work->issued)
        count++;
    if (count > 1)
        return work->own_before + ticks_of(run, run->added->graph + (double)count * run->added->graph_kernel);
    return work->kind == SPAN_KERNEL ? work->own_before + ticks_of(run, run->added->launch) : 0;
}

static void replay_work(replay *run, const timeline_span *work)
{
    source queue = work->kind == SPAN_KERNEL ? KERNELS : COPIES;
    int64_t delays[SOURCES];
    bool depends[SOURCES];
    find_delays(delays, depends, run, work, queue);
    int64_t length =
        work->end - work->start - ticks_of(run, queue == KERNELS ? run->added->kernel : run->added->copy);
    int64_t launching = added_to_launch(run, work);
    int64_t *earlier_end = &run->recent_ends[run->work_count++ % DEEP_QUEUE];
    const line_group *line = line_of(run, work);
    for (scenario *each = run->running.items; each < LIST_END(&run->running); each++) {
        each->lead += launching;
        if (*earlier_end > work->issued)
            each->lead = max_signed(each->lead, device_end(&run->observed) - device_end(each));
        if (line && line == each->without)
            continue;
        int64_t start = time_of_issue(run, work) - each->lead + delays[HOST];
        for (source before = KERNELS; before < HOST; before++)
            if (depends[before])
                start = max_signed(start, each->ends[before] + delays[before]);
        each->ends[queue] = max_signed(each->ends[queue], start + length);
    }
    *earlier_end = work->end;
    run->latest_launch = work->issued;
    run->observed.ends[queue] = max_signed(run->observed.ends[queue], work->end);
}

static ferry_status start_scenario(replay *run, line_group *line)
{
    if (!line || line->is_replayed)
        return FERRY_OK;
    scenario added = run->running.items[0];
    added.without = line;
    REQUIRE_MEMORY(LIST_ADD(&run->running, added));
    line->is_replayed = true;
    return FERRY_OK;
}

/* Book the gain of every scenario but that of `kept`, and let them rest. */
static void end_scenarios(replay *run, const line_group *kept)
{
    size_t count = 1;
    for (const scenario *each = run->running.items + 1; each < LIST_END(&run->running); each++) {
        if (each->without == kept) {
            run->running.items[count++] = *each;
            continue;
        }
        each->without->lost_ns += (double)(each->lead - run->running.items[0].lead) * run->tick_ns;
        each->without->is_replayed = false;
    }
    run->running.count = count;
}

/* When the device's work that had ended by `time` ends in a scenario. Work that was still running has no end
 * of its own here, so it is taken to move as the last of it has. */
static int64_t time_in(const replay *run, const scenario *in, int64_t time)
{
    return device_end(in) - max_signed(device_end(&run->observed) - time, 0);
}

static void begin_call(replay *run, const timeline_span *call)
{
    const line_group *line = line_of(run, call);
    if (call->kind == SPAN_STAGING_CALL)
        run->staged_from = max_signed(call->start, min_signed(device_end(&run->observed), call->end));
    for (scenario *each = run->running.items; each < LIST_END(&run->running); each++) {
        each->lead += call->own_before;
        if (line && line == each->without)
            continue;
        if (call->copies)
            each->lead += ticks_of(run, run->added->copy_call);
        if (call->kind != SPAN_STAGING_CALL)
            continue;
        int64_t waited_until = max_signed(call->start - each->lead, time_in(run, each, run->staged_from));
        each->lead = run->staged_from - waited_until + ticks_of(run, run->added->staging);
    }
}

static bool has_drained(const replay *run, const timeline_span *call)
{
    return call->kind == SPAN_BLOCKING_CALL &&
           call->end + ticks_of(run, CLOCK_TOLERANCE_NS) >= device_end(&run->observed);
}

static int64_t time_of_return(const replay *run, const scenario *in, const timeline_span *call)
{
    int64_t start = call->start - in->lead, observed_end = device_end(&run->observed);
    if (!has_drained(run, call))
        return max_signed(start, time_in(run, in, call->end));
    int64_t after_device = call->end - max_signed(call->start, observed_end);
    if (call->start < observed_end)
        after_device -= ticks_of(run, call->copies ? run->added->copy_wait : run->added->wait);
    return max_signed(start, device_end(in)) + after_device;
}

static void end_call(replay *run, const timeline_span *call)
{
    const line_group *line = line_of(run, call);
    for (scenario *each = run->running.items; each < LIST_END(&run->running); each++) {
        if (line && line == each->without)
            each->lead += max_signed(call->end - max_signed(call->start, run->host_time), 0);
        else if (call->kind == SPAN_BLOCKING_CALL)
            each->lead = call->end - time_of_return(run, each, call);
        each->lead += call->own_after;
    }
    run->host_time = max_signed(run->host_time, call->end);
    if (has_drained(run, call))
        end_scenarios(run, line);
}

/* If this call waited for a kernel, and the host launched the next one at once: the gap between the two, less
 * the overheads that the replay takes off. Otherwise 0. The call may have made one short copy. */
static double round_trip_at(const replay *run, const timeline_span *call, int64_t kernels_end)
{
    const timeline_span *next = call + 1 + call->copies;
    if (call->kind != SPAN_BLOCKING_CALL || call->start >= kernels_end || !(next < run->spans_end) ||
        next->kind != SPAN_KERNEL || next->issued < call->end || next->start < kernels_end)
        return 0;
    const line_group *line = group_of_row(run->lines, call->row);
    if (line && line->first->kind == KIND_ALLOCATION) /* a free does more than wait */
        return 0;
    const timing_overheads *added = run->added;
    if (call->copies &&
        (call[1].kind != SPAN_COPY || call[1].end - call[1].start > ticks_of(run, added->round_trip / 2)))
        return 0;
    /* Of the host's time in between, only as much as the timer adds to a launch can be the timer's. */
    int64_t between = next->issued - call->end - call->own_after - next->own_before;
    int64_t hosts_own = max_signed(between - ticks_of(run, added->launch), 0);
    int64_t gap = next->start - kernels_end - run->usual_delays[KERNELS] - call->own_after - hosts_own -
                  added_to_launch(run, next);
    return (double)gap * run->tick_ns - (call->copies ? added->copy + added->copy_wait : added->wait);
}

/* Watching a program's own calls costs more than watching the calibration's. But the calibration has measured
 * a round trip with no timer, so whatever the run's usual one exceeds that by is the timer's too. */
static ferry_status correct_round_trips(replay *run, const timeline_span *spans)
{
    timing_overheads *added = run->added;
    if (added->round_trip <= 0)
        return FERRY_OK;
    SCOPED(list_free) LIST(double) waits = {0}, copies = {0};
    int64_t kernels_end = 0, copies_end = 0;
    for (const timeline_span *span = spans; span < run->spans_end; span++) {
        double ns = copies_end <= kernels_end ? round_trip_at(run, span, kernels_end) : 0;
        if (ns != 0 && span->copies)
            REQUIRE_MEMORY(LIST_ADD(&copies, ns - added->copy_round_trip));
        else if (ns != 0)
            REQUIRE_MEMORY(LIST_ADD(&waits, ns - added->round_trip));
        if (span->kind == SPAN_KERNEL)
            kernels_end = max_signed(kernels_end, span->end);
        else if (span->kind == SPAN_COPY)
            copies_end = max_signed(copies_end, span->end);
    }
    /* A few may all be the first of their kind, and an excess beyond a whole round trip has another cause. */
    enum { MIN_SAMPLES = 20 };
    if (waits.count >= MIN_SAMPLES)
        added->wait += fmin(fmax(median_of(waits.items, waits.count), 0), added->round_trip);
    if (copies.count >= MIN_SAMPLES)
        added->copy_wait += fmin(fmax(median_of(copies.items, copies.count), 0), added->round_trip);
    return FERRY_OK;
}

ferry_status savings_add(line_groups *lines, const timeline_span *spans, size_t count,
                         const timing_overheads *added, double tick_ns)
{
    timing_overheads corrected = *added;
    SCOPED(replay_free)
    replay run = {.lines = lines, .spans_end = spans + count, .added = &corrected, .tick_ns = tick_ns};
    REQUIRE_MEMORY(LIST_ADD(&run.running, (scenario){0}));
    TRY(find_usual_delays(&run, spans, count));
    TRY(correct_round_trips(&run, spans));
    for (const timeline_span *next = spans; next < spans + count;) {
        const timeline_span *span = next++;
        TRY(start_scenario(&run, line_of(&run, span)));
        if (is_on_device(span)) {
            replay_work(&run, span);
            continue;
        }
        begin_call(&run, span);
        while (next < spans + count && is_on_device(next) && next->issued < span->end)
            replay_work(&run, next++);
        end_call(&run, span);
    }
    /* The run ends when both the host and the device have finished. */
    int64_t host_end = max_signed(run.host_time, run.latest_launch);
    for (scenario *each = run.running.items; each < LIST_END(&run.running); each++)
        each->lead = min_signed(each->lead, host_end - device_end(each));
    end_scenarios(&run, NULL);
    return FERRY_OK;
}
