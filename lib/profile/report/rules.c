/* The findings about regions, kernels and errors. */
#include "profile/report/rules.h"

#include <inttypes.h>

/** What a launch costs the host, and so the length below which a kernel is short. */
enum { LAUNCH_NS = 10000 };

/** Thresholds, as the divisors of a whole. A fifth of the loop or of the device's time is much; compiling
 * counts from a hundredth of the loop, and the slowest rank's excess from a tenth. */
enum { MUCH_DIVISOR = 5, COMPILING_DIVISOR = 100, IMBALANCE_DIVISOR = 10 };

/** A kernel that reaches this share of a large copy's rate is bound by memory. */
static const double MEMORY_BOUND_SHARE = 0.7;

static uint64_t minus_or_zero(uint64_t a, uint64_t b)
{
    return a - min_of(a, b);
}

static bool is_much_of_loop(const search *in, uint64_t ns)
{
    return per_rank(in, ns) >= MIN_FINDING_NS && ns >= in->loop->total_ns / MUCH_DIVISOR;
}

/* On sim the host's times are those of a CPU that runs the kernels too, so the model prices a count of calls.
 */
static finding modelled_on_sim(const search *in, finding found, uint64_t calls)
{
    if (in->profile->on_sim) {
        found.ns = calls * LAUNCH_NS;
        found.basis = TIME_MODELLED;
    }
    return found;
}

/* The host's own time in one of the program's regions, less what the launches made straight from it cost. */
static uint64_t host_work(const search *in, const region_row *row)
{
    uint64_t launches = row->sums[SUM_LAUNCHES];
    for (const region_row *inner = row + 1; inner < in->loop_end && inner->path->depth > row->path->depth;
         inner++)
        launches = minus_or_zero(launches, inner->path->parent == row->path ? inner->sums[SUM_LAUNCHES] : 0);
    return row_has_tag(row, "ferry") ? 0 : minus_or_zero(row->self_ns, 2 * launches * LAUNCH_NS);
}

/* Only a GPU runs beside the host: sim works while the host waits. */
static uint64_t idle_in_loop(const search *in)
{
    bool is_known = in->loop && has_gpu_times(in->profile) && in->loop->sums[SUM_LAUNCHES] > 0;
    return is_known ? minus_or_zero(in->loop->total_ns, in->loop->sums[SUM_DEVICE_NS]) : 0;
}

void idle_device(search *in)
{
    uint64_t idle = idle_in_loop(in), max_work = 0;
    const region_row *busiest = NULL;
    for (const region_row *row = in->loop; idle && row < in->loop_end; row++)
        if (host_work(in, row) > max_work) {
            max_work = host_work(in, row);
            busiest = row;
        }
    if (busiest && is_much_of_loop(in, min_of(idle, max_work)))
        finding_add(in,
                    (finding){.title = "The device idles while the host works",
                              .fix = "Move that work into a kernel, or queue the next kernels before it.",
                              .ns = min_of(idle, max_work),
                              .site = busiest->site},
                    "The device was idle for %s of \"%s\", while the host spent %s in \"%s\" itself.",
                    label_percent((double)idle / (double)in->loop->total_ns).string, name_of(in->loop),
                    label_duration(per_rank(in, busiest->self_ns)).string, name_of(busiest));
}

void launch_bound(search *in)
{
    uint64_t idle = idle_in_loop(in);
    if (!idle)
        return;
    const region_rows *rows = &in->profile->regions;
    uint64_t launching = in->loop->total_ns - waiting_inside(rows, (size_t)(in->loop - rows->items)),
             launches = in->loop->sums[SUM_LAUNCHES];
    for (const region_row *row = in->loop; row < in->loop_end; row++) {
        bool prepares = row_has_tag(row, "ferry.alloc") || row_has_tag(row, "ferry.compile");
        launching = minus_or_zero(launching, prepares ? row->self_ns : host_work(in, row));
    }
    launching = minus_or_zero(launching, in->loop->first_ns); /* the first step loads its kernels */
    uint64_t lost = min_of(idle, minus_or_zero(launching, in->loop->sums[SUM_DEVICE_NS]));
    if (in->loop->sums[SUM_DEVICE_NS] / launches < LAUNCH_NS && is_much_of_loop(in, lost))
        finding_add(in,
                    (finding){.title = "A launch-bound region",
                              .fix = "Capture the step once and replay it as a graph, or merge its kernels.",
                              .ns = lost,
                              .site = in->loop->site},
                    "\"%s\" makes %" PRIu64 " launches, which take the host %s each and the device %s.",
                    name_of(in->loop), per_rank(in, launches), label_duration(launching / launches).string,
                    label_duration(in->loop->sums[SUM_DEVICE_NS] / launches).string);
}

static void add_long_kernel(search *in, const char *name, const region_row *row, uint64_t all_ns)
{
    uint64_t ns = row->sums[SUM_DEVICE_NS];
    double of_peak = in->profile->copy_rate ? row_rate(row) / (double)in->profile->copy_rate : 0;
    const char *fix = "Look at it in Nsight Compute.";
    if (!has_gpu_times(in->profile))
        fix = "That is on the CPU: a GPU may rank the kernels otherwise.";
    else if (of_peak >= MEMORY_BOUND_SHARE)
        fix = "It is bound by memory: only moving fewer bytes will help.";
    else if (of_peak > 0)
        fix = "It is not bound by streaming memory: look at its arithmetic, atomics and access pattern.";
    SCOPED_TEXT(rate);
    if (of_peak > 0)
        text_add(&rate, ", at %s of the peak", label_percent(of_peak).string);
    if (ns > 0 && ns >= all_ns / MUCH_DIVISOR)
        finding_add(in,
                    (finding){.title = "One of the longest kernels",
                              .fix = fix,
                              .level = FINDING_INFO,
                              .ns = ns,
                              .site = row->site},
                    "%.150s takes %s of the device's time, in %" PRIu64 " call%s%s.", name,
                    label_percent((double)ns / (double)all_ns).string, per_rank(in, row->calls),
                    plural(per_rank(in, row->calls)), text_string(&rate));
}

/* From CUPTI where it ran, and else from Ferry's regions: those of the loop, if there is one. */
void longest_kernels(search *in)
{
    const activity_snapshot *activities = &in->profile->activities;
    uint64_t all_ns = activities_device_ns(activities);
    for (const activity_total *total = activities->totals.items;
         all_ns && total < LIST_END(&activities->totals) && total->kind == ACTIVITY_KERNEL; total++)
        if (total->total_ns >= all_ns / MUCH_DIVISOR)
            add_long_kernel(in, activity_short_name(activities, total).string,
                            &(region_row){.tag = "", .calls = total->count, .sums = {total->total_ns}},
                            all_ns);
    if (all_ns)
        return;
    SCOPED(flat_rows_free) flat_rows flat = {0};
    region_rows part = in->profile->regions;
    if (in->loop)
        part = (region_rows){.items = (region_row *)in->loop, .count = (size_t)(in->loop_end - in->loop)};
    in->failed |=
        rows_flatten(&flat, &part,
                     (flat_view){.order = BY_DEVICE, .max_rows = MANY_CALLS, .tag = "ferry.kernel"}) !=
        FERRY_OK;
    for (size_t i = 0; i < part.count; i = region_rows_end(&part, i))
        all_ns += part.items[i].sums[SUM_DEVICE_NS];
    for (size_t i = 0; i < flat.entries.count; i++) {
        region_row row = flat_row(&flat, i);
        add_long_kernel(in, name_of(&row), &row, all_ns);
    }
}

/* The host backend's allocations, and those of releases up to 0.2, are known only as regions. */
void allocation_or_compilation(search *in)
{
    bool has_lines = in->profile->transfers.allocations.count > 0;
    for (const region_row *row = in->loop; row && row < in->loop_end; row++) {
        if (!has_lines && row_has_tag(row, "ferry.alloc") &&
            calls_on_a_rank(row) >= calls_on_a_rank(in->loop) / 2)
            finding_add(
                in,
                modelled_on_sim(in,
                                (finding){.title = "Allocation inside the loop",
                                          .fix = "Allocate once before the loop, and reuse the array.",
                                          .ns = row->total_ns,
                                          .site = row->site},
                                row->calls),
                "%" PRIu64 " allocations in %" PRIu64 " calls of \"%s\".", calls_on_a_rank(row),
                calls_on_a_rank(in->loop), name_of(in->loop));
        if (row_has_tag(row, "ferry.compile") && row->total_ns >= in->loop->total_ns / COMPILING_DIVISOR)
            finding_add(in,
                        (finding){.title = "Compilation inside the loop",
                                  .fix = "Call ferry_compile_kernels before the loop.",
                                  .ns = row->total_ns,
                                  .site = row->site},
                        "%s ran inside \"%s\".", name_of(row), name_of(in->loop));
    }
}

void synchronising_timer(search *in)
{
    const region_row *rows = in->profile->regions.items, *timer = NULL;
    for (size_t i = 0; i < in->profile->regions.count; i++) {
        const region_row *row = &rows[i];
        if (strcmp(name_of(row), TIMER_REGION) != 0 || calls_on_a_rank(row) < MANY_CALLS)
            continue;
        for (timer = row; timer > rows && timer->path != row->path->parent;)
            timer--;
        finding_add(
            in,
            modelled_on_sim(
                in,
                (finding){.title = "A synchronising timer in a hot loop",
                          .fix = "Make it a plain region, and run with --device-time, which needs no wait.",
                          .ns = row->total_ns,
                          .site = timer->site},
                row->calls),
            "The timed region \"%s\" drained the device's queue twice in each of %" PRIu64 " calls.",
            name_of(timer), calls_on_a_rank(row));
    }
}

static uint64_t excess_of(const region_row *row)
{
    return row->ranks > 1 && !row_has_tag(row, "ferry")
               ? minus_or_zero(row->work.max, row->work.sum / row->ranks)
               : 0;
}

/* Ranks wait for each other, which evens out their totals, so this rule compares their work without waits. It
 * names the innermost region that accounts for 80% of the largest excess over the mean. */
void imbalance(search *in)
{
    const region_row *worst = NULL;
    for (const region_row *row = in->loop; row && row < in->loop_end; row++)
        if (!worst || excess_of(row) > excess_of(worst) ||
            (path_has(row->path, worst->path) && excess_of(row) > excess_of(worst) / 5 * 4))
            worst = row;
    if (worst && excess_of(worst) >= MIN_FINDING_NS &&
        excess_of(worst) >= per_rank(in, in->loop->total_ns) / IMBALANCE_DIVISOR)
        finding_add(in,
                    (finding){.title = "The ranks are out of balance",
                              .fix = "Share the work out more evenly, or check that rank's placement.",
                              .ns = excess_of(worst) * in->profile->ranks,
                              .site = worst->site},
                    "Rank %" PRId64 " works for %s in \"%s\", where the mean is %s and the least %s.",
                    worst->work.slowest, label_duration(worst->work.max).string, name_of(worst),
                    label_duration(worst->work.sum / worst->ranks).string,
                    label_duration(worst->work.min).string);
}

/* What imbalance explains has its own finding. The rest is the time that the messages take. */
void waiting_for_messages(search *in)
{
    uint64_t waiting_ns = 0, excess_ns = 0;
    const region_row *longest = NULL;
    for (const region_row *row = in->loop; row && row < in->loop_end; row++) {
        excess_ns = max_of(excess_ns, excess_of(row) * in->profile->ranks);
        if (!row_has_tag(row, "ferry.comm"))
            continue;
        add_figure_to(&waiting_ns, row->self_ns);
        if (!longest || row->self_ns > longest->self_ns)
            longest = row;
    }
    uint64_t lost_ns = minus_or_zero(waiting_ns, excess_ns);
    if (!longest || !is_much_of_loop(in, lost_ns))
        return;
    const char *fix =
        "Work on the interior between an exchange's begin and its end, or send fewer and larger "
        "messages.";
    if (in->profile->ranks == 1)
        fix = "Another rank may have more work: `ferry report` on all ranks' profiles tells. If not, work on "
              "the "
              "interior between an exchange's begin and its end, or send fewer and larger messages.";
    finding_add(in,
                (finding){.title = "The loop waits for other ranks",
                          .fix = fix,
                          .level = in->profile->on_sim ? FINDING_CPU_TIME : FINDING_PROBLEM,
                          .ns = lost_ns,
                          .site = longest->site},
                "%s of \"%s\" went into messages, most of it in %s.",
                label_percent((double)waiting_ns / (double)max_of(in->loop->total_ns, 1)).string,
                name_of(in->loop), name_of(longest));
}

void errors_of_program(search *in)
{
    const program_errors *errors = &in->profile->errors;
    for (const program_error *error = errors->items; error < LIST_END(errors); error++) {
        SCOPED_TEXT(ranks);
        if (error->ranks > 0 && error->ranks < in->profile->ranks)
            text_add(&ranks, "Rank %" PRId64 "%s: ", error->first_rank,
                     error->ranks > 1 ? " and others" : "");
        finding_add(in,
                    (finding){.title = program_error_kinds[error->kind].title,
                              .fix = program_error_kinds[error->kind].fix,
                              .level = FINDING_ERROR,
                              .site = error->site},
                    "%s%s", text_string(&ranks), error->message);
    }
}
