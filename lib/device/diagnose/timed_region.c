/* Timed regions: a wall clock around a block, with a wait for the whole device at each end. */
#include "base/clock.h"
#include "base/site.h"
#include "device/queue/capture.h"
#include "device/queue/execute.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

#include <ferry/timing.h>
#include <string.h>

/* What a timing keeps in its reserved words. It holds the device, which outlives every context. */
typedef struct {
    uint64_t mark; /* RUNNING between begin and end */
    const device *waits_for;
    uint64_t start_ns;
    ferry_region region;
    const ferry_site *site;
} running_timing;

#define RUNNING UINT64_C(0x676e696d69746672)

_Static_assert(sizeof(running_timing) <= sizeof((ferry_timing){0}.reserved), "a timing's state must fit");

/* Each wait is a region of its own, so that a report can tell what the timer costs. */
static ferry_status wait_in(built_in_region *region, const running_timing *state)
{
    IN_REGION(built_in_handle(region));
    history_note_wait(state->site, region); /* in no ledger, but a budget limits it */
    return execute_wait_for_device(state->waits_for);
}

ferry_status ferry_timed_region_begin_at(ferry_site site, ferry_timing *timing, ferry_context *ctx,
                                         const char *name, unsigned flags)
{
    REQUIRE(timing, "the timing is NULL");
    *timing = (ferry_timing){.name = name, .elapsed = NAN};
    REQUIRE(name && *name, "the timed region's name is empty");
    REQUIRE(!(flags & ~(unsigned)(FERRY_NO_SYNC | FERRY_STATUS_IS_DROPPED_)), "unknown flags %#x", flags);
    if (captured_here() && (flags & FERRY_STATUS_IS_DROPPED_))
        captured_here()->ctx->capture->timed_region = site_intern(site);
    running_timing state = {.mark = RUNNING, .site = site_intern(site)};
    if (ctx && !(flags & FERRY_NO_SYNC)) {
        TRY(capture_allows_blocking(ctx, "a timed region's wait"));
        state.waits_for = ctx->backend->is_device ? ctx->device : NULL;
    }
    static built_in_region before = {.name = "ferry.sync.before_timer", .tag = "ferry.sync"};
    if (state.waits_for)
        TRY(wait_in(&before, &state));
    state.region = ferry_region_register_at(site, name, TIMED_TAG);
    *timing = (ferry_timing){.name = state.region ? region_describe(state.region)->name : name};
    region_begin_timed(state.region);
    state.start_ns = clock_ns();
    memcpy(timing->reserved, &state, sizeof state);
    return FERRY_OK;
}

ferry_status ferry_timed_region_end(ferry_timing *timing)
{
    REQUIRE(timing, "the timing is NULL");
    running_timing state;
    memcpy(&state, timing->reserved, sizeof state);
    REQUIRE_OR(FERRY_ERR_NESTING, state.mark == RUNNING,
               "the timed region has not begun, or has already ended");
    memset(timing->reserved, 0, sizeof timing->reserved);
    static built_in_region after = {.name = TIMER_REGION, .tag = "ferry.sync"};
    ferry_status waited = state.waits_for ? wait_in(&after, &state) : FERRY_OK;
    timing->elapsed = waited == FERRY_OK ? (double)(clock_ns() - state.start_ns) * 1e-9 : NAN;
    timing->synced = state.waits_for && waited == FERRY_OK;
    TRY(ferry_region_end(state.region));
    return waited;
}
