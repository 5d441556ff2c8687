/* Beginning a capture, adding to it, and refusing what a graph cannot hold. */
#include "device/queue/capture.h"

#include "profile/region/stack.h"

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
    graph->incomplete |= !LIST_ADD(&graph->steps, (graph_step){.region = region, .begins = begins});
}

ferry_status capture_add(ferry_graph *graph, const command *item)
{
    kept_command *kept = calloc(1, sizeof *kept);
    if (kept && item->kernel)
        kept->kernel = *item->kernel;
    if (!kept || !LIST_RESERVE(&graph->steps, graph->steps.count + 1) ||
        !kernel_call_copy_arguments(&kept->kernel)) {
        free(kept);
        graph->incomplete = true;
        return OUT_OF_MEMORY();
    }
    graph->steps.items[graph->steps.count++] = (graph_step){.command = kept};
    kept->item = *item;
    if (item->kernel)
        kept->item.kernel = &kept->kernel;
    if (item->touches) {
        for (size_t i = 0; i < item->touches->ranges.count; i++)
            footprint_add(&kept->touches, item->touches->ranges.items[i]);
        kept->item.touches = &kept->touches;
    }
    if (item->copy) {
        kept->copy = *item->copy;
        kept->item.copy = &kept->copy;
    }
    graph->command_count++;
    graph->has_transfers |= item->entry.kind != 0;
    return FERRY_OK;
}

ferry_status capture_keep(ferry_graph *graph, storage *block, bool writes)
{
    kept_storage *kept = HASH_MAP_FIND_NUMBER(&graph->memory, block);
    if (!kept) {
        kept = HASH_MAP_ADD_NUMBER(&graph->memory, block);
        REQUIRE_MEMORY(kept);
        kept->block = storage_retain(block);
        kept->revision = block->revision;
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
    *graph = (ferry_graph){.recorder = {.record = record_region}, .ctx = context_retain(ctx)};
    ctx->capture = graph;
    region_record(&graph->recorder);
    return FERRY_OK;
}
