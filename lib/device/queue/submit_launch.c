/* The launch gate: every kernel of an operation, a solver or a user passes here. */
#include "device/queue/submit.h"

#include "device/context/workspace.h"
#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

ferry_status submit_launch(ferry_context *ctx, kernel_call *call, const launch_request *request)
{
    WORKSPACE_SCOPE(ctx);
    TRY(execute_prepare(&call->workspace_bytes, ctx, call));
    if (call->workspace_bytes > 0) {
        storage *workspace;
        TRY(workspace_take(request->site, &workspace, ctx, call->workspace_bytes));
        TRY(submit_use(workspace, ctx, true));
        call->workspace = workspace->memory;
    }
    const ferry_site *site = site_intern(request->site);
    call->faults = (fault_sink){.slot = ctx->fault_slot, .operation = request->name, .site = site};
    command item = {.ctx = ctx,
                    .entry = {.site = site, .reason = FERRY_REASON_USER, .bytes = request->bytes},
                    .kernel = call,
                    .touches = request->touches,
                    .is_memset = request->is_memset};
    if (ctx->capture)
        return capture_add(ctx->capture, &item);
    region_note_site(request->region, site);
    if (keeps_history && !request->is_memset) /* which is no launch on a GPU */
        history_note_launch(site, (uint64_t)request->region + 1);
    return device_time_execute(&item);
}
