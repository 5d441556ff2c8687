#include "array/gate.h"

ferry_status launch_prepare(size_t *workspace_bytes, ferry_context *ctx, const kernel_call *call)
{
    return ctx->backend->launch_gate.prepare(workspace_bytes, ctx->stream, call);
}

ferry_status launch_execute(const work *item)
{
    ferry_context *ctx = item->ctx;
    const fault_sink *who = &item->kernel->faults;
    ferry_status status = ctx->backend->launch_gate.start(ctx->stream, item->kernel);
    REQUIRE_OR(status, status == FERRY_OK, "%s at %s:%d: %s", who->operation ? who->operation : "a copy",
               item->entry.site->file, item->entry.site->line, ferry_last_error());
    if (who->site)
        ctx->latest_launch = *who;
    return FERRY_OK;
}

ferry_status launch_build_graph(backend_graph **out, ferry_context *ctx,
                                ferry_status (*issue)(const ferry_graph *), const ferry_graph *graph)
{
    *out = NULL;
    if (!ctx->backend->launch_gate.begin_graph)
        return FERRY_OK;
    TRY(ctx->backend->launch_gate.begin_graph(ctx->stream));
    ferry_status issued = issue(graph);
    ferry_status ended = ctx->backend->launch_gate.end_graph(out, ctx->stream);
    return ended != FERRY_OK ? ended : issued;
}

ferry_status launch_graph(ferry_context *ctx, backend_graph *graph)
{
    return ctx->backend->launch_gate.start_graph(ctx->stream, graph);
}

void launch_free_graph(ferry_context *ctx, backend_graph *graph)
{
    if (graph)
        ctx->backend->launch_gate.free_graph(graph);
}
