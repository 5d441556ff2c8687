/* Replaying a graph. Its regions and transfers are accounted for in the same way, whether the backend runs
 * the commands one by one or as a graph of its own. */
#include "base/clock.h"
#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "device/queue/graph.h"
#include "device/queue/submit.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

/* The regions are all passed whatever is refused, so that the guards on them stay balanced. */
static ferry_status check_guards(const ferry_graph *graph)
{
    ferry_status status = FERRY_OK;
    const region_path *path = region_open_path();
    for (const graph_step *next = graph->steps.items; next < LIST_END(&graph->steps); next++) {
        if (!next->command)
            transfer_pass_region(&path, next->region, next->begins);
        else if (next->command->item.entry.kind && status == FERRY_OK)
            status = transfer_check_ahead(path, next->command->item.entry);
    }
    return status;
}

/** A replay that is under way. */
typedef struct {
    const ferry_graph *graph;
    device_timer *timer;     /* locked, if the native graph's commands are being timed */
    uint64_t launched_ticks; /* when the native graph was launched */
} replay;

static ferry_status run_command(const replay *run, const command *item)
{
    if (run->timer)
        device_timer_expect(run->timer, item, run->launched_ticks);
    return run->graph->native ? FERRY_OK : device_time_execute(item);
}

/* The command's region is a step of the graph, and is open already. */
static ferry_status replay_command(const replay *run, const command *item, ferry_region region)
{
    ferry_context *ctx = run->graph->ctx;
    if (ctx->capture)
        return capture_add(ctx->capture, item);
    region_note_site(region, item->entry.site);
    if (!item->entry.kind)
        return run_command(run, item);
    ledger_entry entry = item->entry;
    transfer_scope scope = {.entry = &entry, .guard = GUARD_ALREADY};
    (void)transfer_begin(&scope);
    ferry_status status = run_command(run, item);
    transfer_end(&scope, status == FERRY_OK);
    return status;
}

/* The regions begin and end whatever fails, so that they stay balanced. */
static ferry_status replay_steps(const replay *run)
{
    ferry_status status = FERRY_OK;
    ferry_region latest = 0;
    for (size_t i = 0; i < run->graph->steps.count; i++) {
        const graph_step *next = &run->graph->steps.items[i];
        if (next->command && status == FERRY_OK)
            status = replay_command(run, &next->command->item, latest);
        else if (next->begins)
            ferry_region_begin(latest = next->region);
        else if (!next->command)
            (void)ferry_region_end(next->region);
    }
    return status;
}

static ferry_status start_native(replay *run, ferry_site site, ferry_graph *graph)
{
    static built_in_region launching = {.name = "ferry.kernel.replay", .tag = "ferry.kernel"};
    IN_REGION(built_in_handle(&launching));
    graph->ctx->latest_launch = (fault_sink){.operation = "a graph", .site = site_intern(site)};
    region_note_site(launching.handle, graph->ctx->latest_launch.site);
    region_note_memory(__atomic_load_n(&graph->ctx->device->bytes, __ATOMIC_RELAXED));
    TRY(graph_build_native(graph));
    if (!graph->native)
        return FERRY_OK;
    if (graph->is_timed) {
        run->timer = device_timer_begin_replay(graph->ctx, graph->command_count);
        run->launched_ticks = clock_ticks();
    }
    return execute_graph(graph->ctx, graph->native);
}

ferry_status ferry_replay_at(ferry_site site, ferry_graph *graph)
{
    REQUIRE(graph, "the graph is NULL");
    ferry_context *ctx = graph->ctx;
    TRY(capture_allows_work(ctx));
    const char *change = graph_outdated_by(graph);
    REQUIRE(!change, "the graph holds a solve from before %s, and would ignore that change: capture it again",
            change);
    if (graph->has_transfers && !ctx->capture)
        TRY(check_guards(graph));
    for (size_t i = 0; i < graph->memory.count; i++)
        TRY(submit_use(graph->memory.items[i]->block, ctx, graph->memory.items[i]->writes));
    if (keeps_history && !ctx->capture)
        history_note_launch(site_intern(site), 0);
    replay run = {.graph = graph};
    ferry_status status = ctx->capture ? FERRY_OK : start_native(&run, site, graph);
    if (status == FERRY_OK)
        status = replay_steps(&run);
    if (!run.timer)
        return status;
    ferry_status delivered = device_timer_end_replay(run.timer, (const timestamps *)graph->times->memory);
    TRY(status);
    return delivered;
}
