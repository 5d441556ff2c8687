/* Ending a capture, building the backend's graph from it, and freeing both. */
#include "device/queue/graph.h"

#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "profile/region/stack.h"

static ferry_status execute_all(const ferry_graph *graph)
{
    timestamps *times = graph->is_timed ? (timestamps *)graph->times->memory : NULL;
    for (size_t i = 0; i < graph->steps.count; i++)
        if (graph->steps.items[i].command) {
            command item = graph->steps.items[i].command->item;
            item.times = times ? times++ : NULL;
            TRY(execute(&item));
        }
    return FERRY_OK;
}

ferry_status graph_build_native(ferry_graph *graph)
{
    if (graph->command_count == 0 || !graph->ctx->backend->has_graphs ||
        (graph->native && graph->is_timed == device_time_is_on()))
        return FERRY_OK;
    execute_free_graph(graph->ctx, graph->native);
    graph->native = NULL;
    graph->is_timed = device_time_is_on();
    if (graph->is_timed && !graph->times)
        TRY(storage_allocate_internal(&graph->times, graph->ctx, MEMORY_DEVICE,
                                      graph->command_count * sizeof(timestamps)));
    DEVICE_TIMER_LOCKED(graph->ctx);
    TRY(execute_begin_graph(graph->ctx));
    ferry_status executed = execute_all(graph);
    TRY(execute_end_graph(&graph->native, graph->ctx));
    return executed;
}

const char *graph_outdated_by(const ferry_graph *graph)
{
    for (size_t i = 0; i < graph->memory.count; i++) {
        const kept_storage *kept = graph->memory.items[i];
        if (kept->revision != kept->block->revision)
            return kept->block->revised_by;
    }
    return NULL;
}

static ferry_status finish(ferry_graph *graph)
{
    REQUIRE_MEMORY(!graph->incomplete);
    REQUIRE(
        !graph->timed_region,
        "the timed region at %s:%d lies inside the capture, whose work runs later: time the replay instead",
        graph->timed_region->file, graph->timed_region->line);
    REQUIRE_OR(FERRY_ERR_NESTING, graph->open_regions == 0,
               "the region \"%s\" began inside the capture and is still open",
               region_open_path() ? region_open_path()->region->name : "?");
    return graph_build_native(graph);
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

void ferry_graph_free(ferry_graph *graph)
{
    if (!graph)
        return;
    execute_free_graph(graph->ctx, graph->native);
    for (size_t i = 0; i < graph->steps.count; i++) {
        kept_command *kept = graph->steps.items[i].command;
        if (kept) {
            kernel_call_free_arguments(&kept->kernel);
            footprint_free(&kept->touches);
        }
        free(kept);
    }
    for (size_t i = 0; i < graph->memory.count; i++)
        storage_release(graph->memory.items[i]->block);
    storage_release(graph->times);
    free(graph->steps.items);
    hash_map_free(&graph->memory);
    context_release(graph->ctx);
    free(graph);
}
