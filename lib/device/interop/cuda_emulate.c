/* The CUDA runtime's calls in terms of <ferry/memory.h>, on the shared contexts. */
#include "device/interop/cuda_emulate.h"

#include "device/memory/pointer.h"
#include "device/memory/raw_memory.h"
#include "device/queue/execute.h"
#include "device/simulator/interface.h"
#include "profile/ledger/program_error.h"
#include "profile/transfer/allocations.h"

#include <ferry/memory.h>

enum { CUDA_STREAM_NON_BLOCKING = 1 };

static _Thread_local int last_code;
static _Thread_local bool was_refused;

int cuda_code_of(ferry_status status)
{
    was_refused |= status == FERRY_ERR_FORBIDDEN;
    switch (status) {
    case FERRY_OK: return CUDA_CODE_SUCCESS;
    case FERRY_ERR_ARGUMENT: return last_code = CUDA_CODE_INVALID_VALUE;
    case FERRY_ERR_MEMORY: return last_code = CUDA_CODE_MEMORY_ALLOCATION;
    case FERRY_ERR_UNAVAILABLE: return last_code = CUDA_CODE_NO_DEVICE;
    case FERRY_ERR_FORBIDDEN: return last_code = CUDA_CODE_NOT_PERMITTED;
    default: return last_code = CUDA_CODE_UNKNOWN;
    }
}

int cuda_take_last_code(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime)
{
    if (last_code == CUDA_CODE_SUCCESS && runtime)
        return runtime(call);
    int code = last_code;
    last_code = CUDA_CODE_SUCCESS;
    return code;
}

int cuda_error_string(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime)
{
    const char **out = call->to;
    if (runtime && !(call->value == CUDA_CODE_NOT_PERMITTED && was_refused))
        return runtime(call);
    if (call->value == CUDA_CODE_SUCCESS)
        *out = "no error";
    else
        *out = call->value == CUDA_CODE_INVALID_DEVICE ? "invalid device ordinal" : ferry_last_error();
    return CUDA_CODE_SUCCESS;
}

/* cudaMemset of pinned memory is done when it returns. */
static ferry_status set(const ferry_cuda_call_ *call, ferry_context *ctx)
{
    TRY(raw_memory_set(call->site, call->to, call->value, call->bytes, ctx, MEMORY_PINNED));
    SCOPED(storage_release_scoped) storage *block = pointer_find(call->to);
    if (call->function == FERRY_CUDA_MEMSET_ && block && block->kind == MEMORY_PINNED)
        return execute_uncounted_wait(ctx);
    return FERRY_OK;
}

/* A copy's direction comes from its pointers, as with cudaMemcpyDefault. As on a GPU, a run that lacks some
 * of its work passes no check. */
static ferry_status copy_or_set(const ferry_cuda_call_ *call, ferry_context *ctx)
{
    bool is_set = call->function == FERRY_CUDA_MEMSET_ || call->function == FERRY_CUDA_MEMSET_ASYNC_;
    __typeof__(&ferry_memcpy_at) copy =
        call->function == FERRY_CUDA_MEMCPY_ ? ferry_memcpy_at : ferry_memcpy_async_at;
    ferry_status status = is_set ? set(call, ctx) : copy(call->site, call->to, call->from, call->bytes, ctx);
    if (status == FERRY_ERR_ARGUMENT && ctx->backend->is_simulated)
        program_error_report_refusal(site_intern(call->site), is_set ? "memset" : "copy", ferry_last_error());
    return status;
}

static ferry_status run_on_context(const ferry_cuda_call_ *call)
{
    ferry_context *ctx;
    TRY(ferry_shared_context(&ctx, call->stream));
    ferry_site site = call->site;
    switch (call->function) {
    case FERRY_CUDA_MALLOC_: return ferry_malloc_at(site, call->to, ctx, call->bytes);
    case FERRY_CUDA_HOST_ALLOC_: return ferry_malloc_pinned_at(site, call->to, ctx, call->bytes);
    case FERRY_CUDA_FREE_: { /* it waits for the device, and programs rely on that */
        SCOPED(storage_release_scoped) storage *block = pointer_find(call->to);
        FREEING(call->to);
        if (block)
            TRY(ferry_sync_device_at(site, ctx));
        return ferry_free_at(site, call->to);
    }
    case FERRY_CUDA_DEVICE_SYNCHRONIZE_:
    case FERRY_CUDA_DEVICE_RESET_: return ferry_sync_device_at(site, ctx);
    case FERRY_CUDA_STREAM_SYNCHRONIZE_: return ferry_sync_at(site, ctx);
    default: return copy_or_set(call, ctx);
    }
}

int cuda_emulate(const ferry_cuda_call_ *call)
{
    switch (call->function) {
    case FERRY_CUDA_FREE_: return call->to ? cuda_code_of(run_on_context(call)) : CUDA_CODE_SUCCESS;
    case FERRY_CUDA_FREE_HOST_: return cuda_code_of(ferry_free_at(call->site, call->to));
    case FERRY_CUDA_STREAM_CREATE_:
        return cuda_code_of(simulator_stream_create(call->to, call->value & CUDA_STREAM_NON_BLOCKING));
    case FERRY_CUDA_STREAM_DESTROY_: return cuda_code_of(simulator_stream_destroy(call->stream));
    case FERRY_CUDA_GET_DEVICE_COUNT_:
        if (!call->to)
            return cuda_code_of(FAIL(FERRY_ERR_ARGUMENT, "the place for the count is NULL"));
        *(int *)call->to = 1;
        return CUDA_CODE_SUCCESS;
    case FERRY_CUDA_SET_DEVICE_: return call->value == 0 ? CUDA_CODE_SUCCESS : CUDA_CODE_INVALID_DEVICE;
    case FERRY_CUDA_GET_LAST_ERROR_: return cuda_take_last_code(call, NULL);
    case FERRY_CUDA_GET_ERROR_STRING_: return cuda_error_string(call, NULL);
    case FERRY_CUDA_GRAPH_LAUNCHED_: return CUDA_CODE_SUCCESS;
    default: return cuda_code_of(run_on_context(call));
    }
}
