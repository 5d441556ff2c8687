/* Running a host-only kernel on a device's arrays, by downloading them and uploading those that it writes. */
#include "array/user_kernel/launch.h"

#include "array/copy.h"

#include <ferry/ledger.h>

ferry_status ferry_allow_fallback(ferry_context *ctx, bool allowed)
{
    REQUIRE(ctx, "the context is NULL");
    ctx->allows_fallback = allowed;
    return FERRY_OK;
}

ferry_status user_launch_on_host(const user_launch *launch)
{
    SCOPED(context_release_scoped) ferry_context *host = NULL;
    TRY(context_open_host(&host));
    SCOPED(copied_launch_free) copied_launch copy = {0};
    TRY(run_on_copies(&copy, launch, host, FERRY_REASON_FALLBACK));
    TRY(context_take_fault(host));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++)
        if (parameter_writes(&launch->kernel->parameters[i]))
            TRY(array_upload(launch->site, FERRY_REASON_FALLBACK, launch->arrays[i],
                             copy.launch.arrays[i]->data));
    return FERRY_OK;
}
