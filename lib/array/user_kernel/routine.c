/* ferry_run_routine: a host function and a CUDA function that the program already has, as one launch. */
#include "array/operation.h"
#include "array/user_kernel/catalogue.h"
#include "device/queue/capture.h"

ferry_status ferry_run_routine_at(ferry_site site, ferry_context *ctx, const char *name,
                                  ferry_host_routine *host, ferry_cuda_routine *cuda, void *arguments,
                                  size_t bytes)
{
    REQUIRE(ctx, "the context is NULL");
    REQUIRE(arguments || bytes == 0, "the arguments are NULL, but have %zu bytes", bytes);
    REQUIRE(!ctx->capture || !arguments || bytes > 0,
            "a graph keeps a copy of a routine's arguments, so it needs their size");
    built_in_region region;
    TRY(kernel_region(&region, name));
    bool on_gpu = ctx->backend->is_gpu;
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, on_gpu ? cuda != NULL : host != NULL,
               "%s has no %s routine, which the %s backend needs", name, on_gpu ? "CUDA" : "host",
               ctx->backend->name);
    TRY(capture_allows_work(ctx));
    OPERATION_IN(op, site, &region);
    operation_runs_on(&op, ctx);
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_ROUTINE,
                                                .arguments = arguments,
                                                .argument_bytes = bytes,
                                                .routine = {.host = host, .cuda = cuda}});
}
