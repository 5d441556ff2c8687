/* The public calls that wait for a context or close it. */
#include "device/queue/submit.h"

ferry_status ferry_sync_at(ferry_site site, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    return submit_wait(site, FERRY_REASON_USER, ctx, false);
}

ferry_status ferry_sync_device_at(ferry_site site, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    return submit_wait(site, FERRY_REASON_USER, ctx, true);
}

void ferry_close(ferry_context *ctx)
{
    if (ctx && ctx->capture)
        (void)ferry_capture_end(NULL, ctx);
    context_release(ctx);
}
