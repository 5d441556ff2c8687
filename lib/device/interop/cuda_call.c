/* Where the calls of <ferry/cuda_compat.h> arrive. On a GPU, CUDA makes each one and Ferry accounts for it.
 * On the other backends Ferry carries it out: on `sim` with the runtime of ferry-nvcc, if that was built. */
#include "array/pointer.h"
#include "base/settings.h"
#include "device/backend/load.h"
#include "device/interop/cuda_emulate.h"
#include "device/interop/cuda_graph.h"
#include "device/interop/cuda_simulator.h"
#include "device/interop/shared_context.h"
#include "device/queue/capture.h"
#include "device/queue/device_time.h"
#include "profile/ledger/state.h"
#include "profile/region/registry.h"

#include <ferry/memory.h>

/* The backend that ferry_open(NULL) takes. It is chosen once, since a program frees memory until after the
 * module's runtime has shut down. */
static const backend *chosen;

/* Whether no GPU answered only because the process is exiting, in a global's destructor for example.
 * Freeing NULL asks the driver, and does nothing else. */
static bool cuda_has_shut_down(const backend *found, ferry_cuda_runtime_ *runtime)
{
    bool wanted_gpu = !found || (!found->is_gpu && !setting_text(SETTING_BACKEND));
    return wanted_gpu && runtime &&
           runtime(&(ferry_cuda_call_){.function = FERRY_CUDA_FREE_}) == CUDA_CODE_CUDART_UNLOADING;
}

/* Calls that are Ferry's on every backend: work for a graph that ferry_capture_begin has begun, and freeing
 * memory from ferry_malloc. */
static bool is_ferrys_own(const ferry_cuda_call_ *call)
{
    switch (call->function) {
    case FERRY_CUDA_FREE_:
    case FERRY_CUDA_FREE_HOST_: {
        SCOPED(storage_release_scoped) storage *block = pointer_find(call->to);
        return block && !block->borrowed && !block->frees_async;
    }
    case FERRY_CUDA_MEMCPY_:
    case FERRY_CUDA_MEMCPY_ASYNC_:
    case FERRY_CUDA_MEMSET_:
    case FERRY_CUDA_MEMSET_ASYNC_:
    case FERRY_CUDA_DEVICE_SYNCHRONIZE_:
    case FERRY_CUDA_DEVICE_RESET_:
    case FERRY_CUDA_STREAM_SYNCHRONIZE_: return captured_here() != NULL;
    default: return false;
    }
}

static int copy(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    if (call->function == FERRY_CUDA_MEMCPY_ASYNC_ && made->gpu->is_captured(call))
        return cuda_graph_capture_copy(made);
    return account_copy(made, &(program_copy){.to = call->to,
                                              .from = call->from,
                                              .bytes = call->bytes,
                                              .to_kind = made->gpu->locate(call->to),
                                              .from_kind = made->gpu->locate(call->from)});
}

/* FERRY_SYNC_BEGIN and FERRY_SYNC_END wait for the devices on which Ferry has a context. So if they are on,
 * one is opened wherever the program allocates. */
static int allocate(const gpu_call *made)
{
    int code = made->runtime(made->call);
    ferry_context *ctx;
    if (code == CUDA_CODE_SUCCESS && (region_flags() & (FERRY_SYNC_BEGIN | FERRY_SYNC_END)))
        (void)ferry_shared_context(&ctx, NULL);
    return code;
}

/* CUDA waits before it frees, except for a pool's memory. */
static int release(const gpu_call *made)
{
    if (made->call->to && !made->gpu->is_from_pool(made->call->to))
        return account_wait(made);
    WITH_ORIGIN(ORIGIN_COMPAT);
    return made->runtime(made->call);
}

/* The reset destroys the timestamps of Ferry's own kernels. */
static int reset(const gpu_call *made)
{
    if (device_time_device() && device_time_can_collect())
        device_time_collect();
    return account_wait(made);
}

static int run_on_gpu(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    switch (call->function) {
    case FERRY_CUDA_MALLOC_: return allocate(made);
    case FERRY_CUDA_FREE_:
    case FERRY_CUDA_FREE_HOST_: return release(made);
    case FERRY_CUDA_MEMCPY_:
    case FERRY_CUDA_MEMCPY_ASYNC_: return copy(made);
    case FERRY_CUDA_DEVICE_SYNCHRONIZE_:
    case FERRY_CUDA_STREAM_SYNCHRONIZE_: return account_wait(made);
    case FERRY_CUDA_DEVICE_RESET_: return reset(made);
    case FERRY_CUDA_STREAM_DESTROY_:
        return shared_stream_forget(call->stream) ? CUDA_CODE_SUCCESS : made->runtime(call);
    case FERRY_CUDA_GET_LAST_ERROR_: {
        int own = cuda_take_last_code();
        return own ? own : made->runtime(call);
    }
    case FERRY_CUDA_GET_ERROR_STRING_:
        return call->value == CUDA_CODE_NOT_PERMITTED && cuda_was_refused() ? cuda_emulate(call, NULL)
                                                                            : made->runtime(call);
    case FERRY_CUDA_GRAPH_LAUNCH_: return cuda_graph_launch(made);
    case FERRY_CUDA_GRAPH_EXEC_DESTROY_: return cuda_graph_exec_destroy(made);
    case FERRY_CUDA_GRAPH_BUILT_: return cuda_graph_built(made);
    case FERRY_CUDA_NODE_EDITED_: return cuda_graph_node_edited(made);
    default: return made->runtime(call);
    }
}

int ferry_cuda_run_(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime)
{
    const backend *on = __atomic_load_n(&chosen, __ATOMIC_ACQUIRE);
    if (!on) {
        int ordinal;
        if (backend_choose(&on, &ordinal, NULL) != FERRY_OK)
            on = NULL; /* cuda_emulate reports that failure */
        if (cuda_has_shut_down(on, runtime))
            return runtime(call);
        if (on)
            __atomic_store_n(&chosen, on, __ATOMIC_RELEASE);
    }
    if (call->function >= FERRY_CUDA_ENTER_)
        return on && !on->is_gpu ? simulator_answer(call, on) : CUDA_CODE_SUCCESS;
    if (on)
        ledger_note_backend(on->is_device);
    if (simulator_serves(on) && !is_ferrys_own(call))
        return simulator_run(call);
    if (!on || !on->is_gpu || is_ferrys_own(call))
        return cuda_emulate(call, runtime);
    const program_ops *gpu = on->ops->program;
    return run_on_gpu(&(gpu_call){.call = call, .runtime = runtime ? runtime : gpu->runtime, .gpu = gpu});
}
