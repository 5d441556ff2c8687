/* Calling the backend for a command, and saying which work a failure belongs to. */
#include "device/queue/execute.h"

#include "profile/ledger/program_error.h"

static ferry_status execute_kernel(const command *item)
{
    ferry_context *ctx = item->ctx;
    const fault_sink *who = &item->kernel->faults;
    WITH_ORIGIN(item->entry.reason == REASON_PROFILER ? ORIGIN_PROFILER : ORIGIN_LAUNCH);
    ferry_status status = ctx->backend->ops->launch.start(ctx->stream, item->kernel, item->times);
    REQUIRE_OR(status, status == FERRY_OK, "%s at %s: %s", who->operation ? who->operation : "a copy",
               label_site(item->entry.site).string, ferry_last_error());
    if (who->site)
        ctx->latest_launch = *who;
    return item->copy && item->copy->blocking ? ctx->backend->ops->transfer.wait(ctx->stream) : FERRY_OK;
}

static ferry_status execute_transfer(const command *item)
{
    const ferry_context *ctx = item->ctx;
    WITH_ORIGIN(ORIGIN_FERRY);
    if (item->flags.whole_device)
        return execute_wait_for_device(ctx->device);
    if (item->flags.waits_first || !item->copy)
        TRY(ctx->backend->ops->transfer.wait(ctx->stream));
    return item->copy ? ctx->backend->ops->transfer.copy(ctx->stream, item->copy, item->times) : FERRY_OK;
}

/* A kernel's error surfaces in a later copy or wait, so that one's message names the latest kernel. */
ferry_status execute(const command *item)
{
    if (item->kernel)
        return execute_kernel(item);
    ferry_status status = execute_transfer(item);
    if (status == FERRY_ERR_DEVICE)
        program_error_report_fault("");
    const fault_sink *latest = &item->ctx->latest_launch;
    REQUIRE_OR(status, status != FERRY_ERR_DEVICE || !latest->site,
               "%s; the latest kernel was %s, queued at %s:%d", ferry_last_error(), latest->operation,
               latest->site->file, latest->site->line);
    return status;
}

ferry_status execute_profiler_kernel(ferry_context *ctx, const kernel_call *call)
{
    return execute(&(command){.ctx = ctx, .entry.reason = REASON_PROFILER, .kernel = call});
}

ferry_status execute_profiler_timed(ferry_context *ctx, const kernel_call *call, const copy_call *copy,
                                    timestamps *times)
{
    return execute(&(command){
        .ctx = ctx, .entry.reason = REASON_PROFILER, .kernel = call, .copy = copy, .times = times});
}

ferry_status execute_profiler_wait(ferry_context *ctx)
{
    return execute(&(command){.ctx = ctx, .entry.reason = REASON_PROFILER});
}

ferry_status execute_wait_for_device(const device *which)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return which->backend->ops->transfer.wait_for_device(which->ordinal);
}

ferry_status execute_prepare(size_t *workspace_bytes, ferry_context *ctx, const kernel_call *call)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->ops->launch.prepare(workspace_bytes, ctx->stream, call);
}

int execute_architecture(ferry_context *ctx)
{
    return ctx->backend->ops->launch.architecture(ctx->stream);
}

ferry_status execute_load(void **function, ferry_context *ctx, const device_code *code)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->ops->launch.load(function, ctx->stream, code);
}

ferry_status execute_begin_graph(ferry_context *ctx)
{
    return ctx->backend->ops->launch.begin_graph(ctx->stream);
}

ferry_status execute_end_graph(backend_graph **out, ferry_context *ctx)
{
    return ctx->backend->ops->launch.end_graph(out, ctx->stream);
}

ferry_status execute_graph(ferry_context *ctx, backend_graph *graph)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    return ctx->backend->ops->launch.start_graph(ctx->stream, graph);
}

void execute_free_graph(ferry_context *ctx, backend_graph *graph)
{
    if (graph)
        ctx->backend->ops->launch.free_graph(graph);
}
