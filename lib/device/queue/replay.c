/* Replaying a graph. Its regions and transfers are accounted for in the same way, whether the backend runs
 * the commands one by one or as a graph of its own. */
#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "device/queue/graph.h"
#include "device/queue/submit.h"
#include "profile/analysis/order.h"
#include "profile/check/guard.h"
#include "profile/region/stack.h"
#include "profile/transfer/record.h"

/* Walks the regions without opening them, so that a guard on one of them applies as it would in the run. */
static ferry_status admit_all(const ferry_graph *graph)
{
    ferry_status status = FERRY_OK;
    const region_path *path = region_open_path();
    for (size_t i = 0; i < graph->steps.count; i++) {
        const graph_step *next = &graph->steps.items[i];
        if (next->command) {
            ledger_entry entry = next->command->item.entry;
            entry.path = path;
            if (entry.kind && status == FERRY_OK)
                status = guard_admit(&entry);
            continue;
        }
        const region_info *region = region_describe(next->region);
        if (region->watched)
            (next->begins ? guards_enter : guards_leave)(region);
        if (!region->built_in) {
            LOCKED(&region_lock);
            path = next->begins ? path_table_extend(&live_paths, path, region) : (path ? path->parent : NULL);
        }
    }
    return status;
}

/** A replay that is under way. */
typedef struct {
    const ferry_graph *graph;
    device_timer *timer; /* locked, if the native graph's commands are being timed */
    uint64_t launched;   /* when the native graph was launched */
} replay;

static ferry_status replay_command(const replay *run, const command *item, ferry_region region)
{
    ferry_context *ctx = run->graph->ctx;
    if (ctx->capture)
        return capture_add(ctx->capture, item);
    region_note_site(region, item->entry.site);
    uint64_t start = item->entry.kind ? clock_ticks() : 0;
    if (run->timer)
        device_timer_expect(run->timer, item, run->launched);
    if (!run->graph->native)
        TRY(device_time_execute(item));
    if (item->entry.kind) {
        ledger_entry entry = item->entry;
        entry.waited_ticks = clock_ticks_since(start);
        entry.path = region_open_path();
        record_transfer(&entry, (transfer_span){.start = start});
    }
    return FERRY_OK;
}

/* The regions begin and end whatever fails, so that they stay balanced. */
static ferry_status replay_steps(const replay *run)
{
    ferry_status status = FERRY_OK;
    ferry_region latest = 0;
    for (size_t i = 0; i < run->graph->steps.count; i++) {
        const graph_step *next = &run->graph->steps.items[i];
        if (next->command)
            status = status == FERRY_OK ? replay_command(run, &next->command->item, latest) : status;
        else if (next->begins)
            ferry_region_begin(latest = next->region);
        else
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
    run->timer = graph->is_timed ? device_timer_begin_replay(graph->ctx, graph->command_count) : NULL;
    run->launched = run->timer ? clock_ticks() : 0;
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
        TRY(admit_all(graph));
    for (size_t i = 0; i < graph->memory.count; i++)
        TRY(submit_use(graph->memory.items[i]->block, ctx, graph->memory.items[i]->writes));
    if (keeps_order && !ctx->capture)
        order_note_launch(graph);
    replay run = {.graph = graph};
    ferry_status status = ctx->capture ? FERRY_OK : start_native(&run, site, graph);
    if (status == FERRY_OK)
        status = replay_steps(&run);
    ferry_status delivered =
        device_timer_end_replay(run.timer, run.timer ? (const timestamps *)graph->times->memory : NULL);
    return status != FERRY_OK ? status : delivered;
}
