#include "queue/submit.h"

_Thread_local call_origin current_origin;

ferry_status execute_prepare(size_t *workspace_bytes, ferry_context *ctx, const kernel_call *call)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->launch_gate.prepare(workspace_bytes, ctx->stream, call);
}

ferry_status launch_execute(const command *item)
{
    ferry_context *ctx = item->ctx;
    const fault_sink *who = &item->kernel->faults;
    WITH_ORIGIN(item->entry.reason == REASON_PROFILER ? ORIGIN_PROFILER : ORIGIN_LAUNCH);
    ferry_status status = ctx->backend->launch_gate.start(ctx->stream, item->kernel, item->times);
    REQUIRE_OR(status, status == FERRY_OK, "%s at %s: %s", who->operation ? who->operation : "a copy",
               label_site(item->entry.site).string, ferry_last_error());
    if (who->site)
        ctx->latest_launch = *who;
    return FERRY_OK;
}

bool launch_loads_code(const ferry_context *ctx)
{
    return ctx->backend->launch_gate.load != NULL;
}

int launch_architecture(ferry_context *ctx)
{
    return launch_loads_code(ctx) ? ctx->backend->launch_gate.architecture(ctx->stream) : 0;
}

ferry_status execute_load(void **function, ferry_context *ctx, const device_code *code)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->launch_gate.load(function, ctx->stream, code);
}

bool launch_has_graphs(const ferry_context *ctx)
{
    return ctx->backend->launch_gate.begin_graph != NULL;
}

ferry_status launch_build_graph(backend_graph **out, ferry_context *ctx,
                                ferry_status (*issue)(const ferry_graph *), const ferry_graph *graph)
{
    *out = NULL;
    TRY(ctx->backend->launch_gate.begin_graph(ctx->stream));
    ferry_status issued = issue(graph);
    ferry_status ended = ctx->backend->launch_gate.end_graph(out, ctx->stream);
    return ended != FERRY_OK ? ended : issued;
}

ferry_status launch_graph(ferry_context *ctx, backend_graph *graph)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->launch_gate.start_graph(ctx->stream, graph);
}

void launch_free_graph(ferry_context *ctx, backend_graph *graph)
{
    if (graph)
        ctx->backend->launch_gate.free_graph(graph);
}
