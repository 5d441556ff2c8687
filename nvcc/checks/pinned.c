/* The traffic crosses the bus as a copy's does, but no call shows it. An entry belongs to the regions that
 * are open at the launch, so the launch runs at once and its caller records the entry. If it waits for the
 * host, the thread that finishes it records the entry later. A launch that is not checked repeats its
 * history's traffic. */
#include "checks/pinned.h"

#include "checks/shadow.h"
#include "profile/check/budget_check.h"

/** The caller and the thread that runs the launch both arrive here. The second records the entries. */
struct pinned_traffic {
    pinned_bytes bytes;
    bool has_one_arrived;
};

static bool expects(const launch_history *history)
{
    return history->has_pinned_argument || history->pinned.read > 0 || history->pinned.written > 0;
}

bool pinned_is_expected(const launch_history *history)
{
    LOCKED(&checks_lock);
    return expects(history);
}

bool pinned_begin_call(kernel_launch *launch)
{
    const launch_history *history = launch->history;
    launch->traffic = NULL;
    if (!history)
        budget_note_condition(CONDITION_PINNED_TRAFFIC, PINNED_TRAFFIC_UNSEEN);
    if (!history || !launch->has_report || !allocations_have_pinned())
        return false;
    LOCKED(&checks_lock);
    if (!history->has_run || (expects(history) && !history->waits_for_host))
        launch->traffic = calloc(1, sizeof *launch->traffic);
    return launch->traffic;
}

/* A budget from a run that could not see this traffic has no lines for it. */
static void record(const kernel_launch *launch, pinned_bytes bytes, bool is_late)
{
    if (bytes.read == 0 && bytes.written == 0)
        return;
    if (budget_wanted_condition(CONDITION_PINNED_TRAFFIC, PINNED_TRAFFIC_SEEN) != PINNED_TRAFFIC_SEEN) {
        note_add("Kernels use pinned host memory, which is not counted: the budget was recorded without "
                 "seeing that.");
        return;
    }
    if (bytes.read > 0)
        simulator_record_pinned_traffic(launch->callers, FERRY_TO_DEVICE, bytes.read, is_late);
    if (bytes.written > 0)
        simulator_record_pinned_traffic(launch->callers, FERRY_TO_HOST, bytes.written, is_late);
}

static void arrive(const kernel_launch *launch, bool is_late)
{
    if (!__atomic_exchange_n(&launch->traffic->has_one_arrived, true, __ATOMIC_ACQ_REL))
        return;
    record(launch, launch->traffic->bytes, is_late);
    free(launch->traffic);
}

void pinned_end_call(const kernel_launch *launch)
{
    if (launch->traffic)
        arrive(launch, false);
}

/* A byte counts once in each direction, however often it is used. */
static pinned_bytes measure(const checker *in)
{
    pinned_bytes sum = {0};
    for (span *const *each = in->spans.items; each < LIST_END(&in->spans); each++) {
        const span *of = *each;
        if (of->space != SPACE_GLOBAL || of->kind != MEMORY_PINNED)
            continue;
        access_record *const *planes = of->planes;
        for (size_t i = 0; i < cell_count(of); i++) {
            bool is_stored = (planes[PLANE_STORES] && planes[PLANE_STORES][i]) ||
                             (planes[PLANE_ATOMICS] && planes[PLANE_ATOMICS][i]);
            sum.read += (uint64_t)(planes[PLANE_LOADS] && planes[PLANE_LOADS][i]) << of->cell_shift;
            sum.written += (uint64_t)is_stored << of->cell_shift;
        }
    }
    return sum;
}

static pinned_bytes update_history(launch_history *history, const checker *measured)
{
    pinned_bytes bytes = measured ? measure(measured) : (pinned_bytes){0};
    LOCKED(&checks_lock);
    if (measured) {
        history->pinned = bytes;
        history->waits_for_host |= measured->has_paused && measured->polls;
    }
    return history->pinned;
}

void pinned_end_run(const kernel_launch *launch, const checker *measured)
{
    pinned_bytes bytes = update_history(launch->history, measured);
    if (!launch->traffic) {
        record(launch, bytes, true);
        return;
    }
    launch->traffic->bytes = bytes;
    arrive(launch, true);
}
