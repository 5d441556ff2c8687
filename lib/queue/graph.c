/* Graphs. A capture is a list of the gates' records and of the regions around them, on every backend.
 * A backend with graphs of its own then runs the list as one launch; the accounting is the same. */
#include "queue/submit.h"

#include "base/clock.h"
#include "base/site.h"
#include "ledger/guard.h"
#include "queue/device_time.h"
#include "region/stack.h"

#include <stdlib.h>

typedef struct {
    command item; /* points at the two below */
    kernel_call kernel;
    copy_call copy;
} kept_work;

/** Work, or without any the begin or end of a region. */
typedef struct {
    kept_work *command;
    ferry_region region;
    bool begins;
} step;

typedef struct {
    storage *block;
    bool writes;
} kept_storage;

struct ferry_graph {
    region_recorder recorder; /* first, so that the recorder is the graph */
    ferry_context *ctx;
    LIST(step) steps;
    LIST(kept_storage *) memory;
    hash_map memory_by_block;
    int open_regions;
    size_t work_count;
    bool has_transfers, incomplete;
    backend_graph *native;
    bool is_stamped; /* the native graph's work stamps the memory below, a place for each */
    storage *stamps;
};

static const ferry_graph *captured_here(void)
{
    return this_thread ? (const ferry_graph *)this_thread->recorder : NULL;
}

ferry_status capture_allows_work(const ferry_context *ctx)
{
    REQUIRE(ctx->capture == captured_here(), "%s",
            captured_here() ? "this thread is capturing a graph on another context, and a graph has one queue"
                            : "another thread is capturing a graph on this context");
    return FERRY_OK;
}

ferry_status capture_allows_blocking(const ferry_context *ctx, const char *what)
{
    REQUIRE(!ctx->capture && !captured_here(),
            "%s cannot be captured in a graph, whose work runs later: move it before or after the capture",
            what);
    return FERRY_OK;
}

static void record_region(region_recorder *recorder, ferry_region region, bool begins)
{
    ferry_graph *graph = (ferry_graph *)recorder;
    graph->open_regions += begins ? 1 : -1;
    graph->incomplete |= !LIST_ADD(&graph->steps, (step){NULL, region, begins});
}

ferry_status capture_add(ferry_graph *graph, const command *item)
{
    kept_work *kept = calloc(1, sizeof *kept);
    if (kept && item->kernel)
        kept->kernel = *item->kernel;
    if (!kept || !LIST_RESERVE(&graph->steps, graph->steps.count + 1) ||
        !kernel_call_copy_arguments(&kept->kernel)) {
        free(kept);
        graph->incomplete = true;
        return OUT_OF_MEMORY();
    }
    graph->steps.items[graph->steps.count++] = (step){kept};
    kept->item = *item;
    if (item->kernel)
        kept->item.kernel = &kept->kernel;
    if (item->copy) {
        kept->copy = *item->copy;
        kept->item.copy = &kept->copy;
    }
    graph->work_count++;
    graph->has_transfers |= item->entry.kind != 0;
    return FERRY_OK;
}

static bool keeps_block(const void *item, const void *block)
{
    return ((const kept_storage *)item)->block == block;
}

ferry_status capture_keep(ferry_graph *graph, storage *block, bool writes)
{
    uint64_t hash = hash_mix(0, (uintptr_t)block);
    kept_storage *kept = hash_map_find(&graph->memory_by_block, hash, keeps_block, block);
    if (!kept) {
        kept = malloc(sizeof *kept);
        if (!kept || !LIST_RESERVE(&graph->memory, graph->memory.count + 1) ||
            !hash_map_add(&graph->memory_by_block, hash, kept)) {
            free(kept);
            return OUT_OF_MEMORY();
        }
        *kept = (kept_storage){storage_retain(block)};
        graph->memory.items[graph->memory.count++] = kept;
    }
    kept->writes |= writes;
    return FERRY_OK;
}

ferry_status ferry_capture_begin(ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    REQUIRE_OR(FERRY_ERR_NESTING, !ctx->capture && !captured_here(),
               "a capture has already begun, and captures do not nest");
    REQUIRE_MEMORY(this_thread || thread_start());
    ferry_graph *graph = malloc(sizeof *graph);
    REQUIRE_MEMORY(graph);
    *graph = (ferry_graph){{record_region}, context_retain(ctx)};
    ctx->capture = graph;
    region_record(&graph->recorder);
    return FERRY_OK;
}

static ferry_status execute_all(const ferry_graph *graph)
{
    timestamps *times = graph->is_stamped ? (timestamps *)graph->stamps->memory : NULL;
    for (size_t i = 0; i < graph->steps.count; i++)
        if (graph->steps.items[i].command) {
            command item = graph->steps.items[i].command->item;
            item.times = times ? times++ : NULL;
            TRY(execute(&item));
        }
    return FERRY_OK;
}

/* A native graph's arguments are fixed, so it is built again when device times are turned on or off. */
static ferry_status build_native(ferry_graph *graph)
{
    if (graph->work_count == 0 || !launch_has_graphs(graph->ctx) ||
        (graph->native && graph->is_stamped == device_time_is_on()))
        return FERRY_OK;
    launch_free_graph(graph->ctx, graph->native);
    graph->native = NULL;
    graph->is_stamped = device_time_is_on();
    if (graph->is_stamped && !graph->stamps)
        TRY(storage_allocate_internal(&graph->stamps, graph->ctx, MEMORY_DEVICE,
                                      graph->work_count * sizeof(timestamps)));
    DEVICE_TIMER_LOCKED(graph->ctx);
    return launch_build_graph(&graph->native, graph->ctx, execute_all, graph);
}

static ferry_status finish(ferry_graph *graph)
{
    REQUIRE_MEMORY(!graph->incomplete);
    REQUIRE_OR(FERRY_ERR_NESTING, graph->open_regions == 0,
               "the region \"%s\" began inside the capture and is still open",
               region_open_path() ? region_open_path()->region->name : "?");
    return build_native(graph);
}

ferry_status ferry_capture_end(ferry_graph **out, ferry_context *ctx)
{
    if (out)
        *out = NULL;
    REQUIRE(ctx, "the context is NULL");
    ferry_graph *graph = ctx->capture;
    REQUIRE_OR(FERRY_ERR_NESTING, graph && graph == captured_here(),
               "this thread has begun no capture on this context");
    ctx->capture = NULL;
    region_record(NULL);
    ferry_status status = out ? finish(graph) : FERRY_OK;
    if (out && status == FERRY_OK)
        *out = graph;
    else
        ferry_graph_free(graph);
    return status;
}

/* Walks the regions without opening them, so that a guard on one of them applies as it would in the run. */
static ferry_status admit_all(const ferry_graph *graph)
{
    ferry_status status = FERRY_OK;
    const region_path *path = region_open_path();
    for (size_t i = 0; i < graph->steps.count; i++) {
        const step *next = &graph->steps.items[i];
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
            path = next->begins ? path_extend(path, next->region) : (path ? path->parent : NULL);
        }
    }
    return status;
}

/** A replay that is under way. */
typedef struct {
    const ferry_graph *graph;
    device_timer *timer; /* locked, if the native graph's stamps are wanted */
    uint64_t launched;   /* when that graph was */
} replay;

static ferry_status replay_work(const replay *run, const command *item, ferry_region region)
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
        entry.waited = clock_ticks_since(start);
        entry.path = region_open_path();
        record_transfer(&entry, start);
    }
    return FERRY_OK;
}

/* The regions begin and end whatever fails, so that they stay balanced. */
static ferry_status replay_steps(const replay *run)
{
    ferry_status status = FERRY_OK;
    ferry_region latest = 0;
    for (size_t i = 0; i < run->graph->steps.count; i++) {
        const step *next = &run->graph->steps.items[i];
        if (next->command)
            status = status == FERRY_OK ? replay_work(run, &next->command->item, latest) : status;
        else if (next->begins)
            ferry_region_begin(latest = next->region);
        else
            (void)ferry_region_end(next->region);
    }
    return status;
}

static ferry_status start_native(replay *run, ferry_site site, ferry_graph *graph)
{
    static built_in_region launching = {"ferry.kernel.replay", "ferry.kernel"};
    IN_REGION(built_in_handle(&launching));
    graph->ctx->latest_launch = (fault_sink){NULL, "a graph", site_intern(site)};
    region_note_site(launching.handle, graph->ctx->latest_launch.site);
    region_note_memory(__atomic_load_n(&graph->ctx->device->bytes, __ATOMIC_RELAXED));
    TRY(build_native(graph));
    if (!graph->native)
        return FERRY_OK;
    run->timer = graph->is_stamped ? device_timer_begin_replay(graph->ctx, graph->work_count) : NULL;
    run->launched = tracing_is_on ? clock_ticks() : 0;
    return launch_graph(graph->ctx, graph->native);
}

ferry_status ferry_replay_at(ferry_site site, ferry_graph *graph)
{
    REQUIRE(graph, "the graph is NULL");
    ferry_context *ctx = graph->ctx;
    TRY(capture_allows_work(ctx));
    if (graph->has_transfers && !ctx->capture)
        TRY(admit_all(graph));
    for (size_t i = 0; i < graph->memory.count; i++)
        TRY(storage_use(graph->memory.items[i]->block, ctx, graph->memory.items[i]->writes));
    replay run = {graph};
    ferry_status status = ctx->capture ? FERRY_OK : start_native(&run, site, graph);
    if (status == FERRY_OK)
        status = replay_steps(&run);
    ferry_status delivered =
        device_timer_end_replay(run.timer, run.timer ? (const timestamps *)graph->stamps->memory : NULL);
    return status != FERRY_OK ? status : delivered;
}

void ferry_graph_free(ferry_graph *graph)
{
    if (!graph)
        return;
    launch_free_graph(graph->ctx, graph->native);
    for (size_t i = 0; i < graph->steps.count; i++) {
        kept_work *kept = graph->steps.items[i].command;
        if (kept)
            kernel_call_free_arguments(&kept->kernel);
        free(kept);
    }
    for (size_t i = 0; i < graph->memory.count; i++)
        storage_release(graph->memory.items[i]->block);
    storage_release(graph->stamps);
    free(graph->steps.items);
    free(graph->memory.items);
    hash_map_free(&graph->memory_by_block, free);
    context_release(graph->ctx);
    free(graph);
}
