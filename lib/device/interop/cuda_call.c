/* Where the calls of <ferry/cuda_compat.h> arrive. The runtime that the program links decides who makes one:
 *
 *   runtime      on a GPU                                       on sim or host
 *   NVIDIA's     that runtime, and cuda_account.c counts it     nobody: the program is refused
 *   none         the backend's copy of it, counted likewise     cuda_emulate.c
 *   ferry-nvcc's (always sim)                                   that runtime
 */
#include "base/settings.h"
#include "device/backend/load.h"
#include "device/interop/cuda_account.h"
#include "device/interop/cuda_emulate.h"
#include "device/memory/pointer.h"
#include "device/queue/capture.h"
#include "device/simulator/cudart.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/state.h"

#include <stdlib.h>

/* The backend that ferry_open(NULL) takes. It is chosen once, since a program frees memory until after the
 * module's runtime has shut down. */
static const backend *chosen;

/* Whether no GPU answered only because the process is exiting, in a global's destructor for example.
 * Freeing NULL asks the driver, and does nothing else. */
static bool cuda_has_shut_down(const backend *found, ferry_cuda_runtime_ *runtime)
{
    bool wanted_gpu = !found || (!found->is_gpu && !setting_text(SETTING_BACKEND));
    if (!wanted_gpu || !runtime || sim_has_runtime())
        return false;
    return runtime(&(ferry_cuda_call_){.function = FERRY_CUDA_FREE_}) == CUDA_CODE_CUDART_UNLOADING;
}

/* Calls that are Ferry's on every backend: work for a graph that ferry_capture_begin has begun, and freeing
 * memory from ferry_malloc. */
static bool is_ferrys_own(const ferry_cuda_call_ *call)
{
    switch (call->function) {
    case FERRY_CUDA_FREE_:
    case FERRY_CUDA_FREE_HOST_: {
        SCOPED(storage_release_scoped) storage *block = pointer_find(call->to);
        return block && !block->borrowed && !block->is_from_malloc_async;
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

/* NVIDIA's runtime would fail the program's launches where Ferry cannot see that, or run them on memory that
 * is not the GPU's. The calls that destructors make during the exit only fail. */
static int refuse_program(const backend *on)
{
    static const char why[] =
        "This program has <ferry/cuda_compat.h> and NVIDIA's CUDA runtime, so its kernels "
        "cannot run on %s. Run it on a GPU, or build it with ferry-nvcc.";
    static bool is_exiting;
    if (__atomic_exchange_n(&is_exiting, true, __ATOMIC_RELAXED))
        return CUDA_CODE_NO_DEVICE;
    print_message(why, on->name);
    blind_spot_add(why, on->name);
    exit(EXIT_FAILURE);
}

/* This runs before main, so it only reads the setting: choosing a backend would start CUDA. */
static int check_loaded_file(void)
{
    const char *name = setting_text(SETTING_BACKEND);
    const backend *named = NULL;
    uint64_t ordinal;
    if (name && backend_parse_name(&named, &ordinal, name) == FERRY_OK && named && !named->is_gpu)
        return refuse_program(named);
    return CUDA_CODE_SUCCESS;
}

int ferry_cuda_run_(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime)
{
    if (call->function == FERRY_CUDA_FILE_LOADED_)
        return check_loaded_file();
    const backend *on = __atomic_load_n(&chosen, __ATOMIC_ACQUIRE);
    if (!on) {
        int ordinal;
        if (backend_choose(&on, &ordinal, NULL) != FERRY_OK)
            on = NULL;
        if (cuda_has_shut_down(on, runtime))
            return runtime(call);
        if (!on)
            return cuda_emulate(call); /* which reports that failure */
        __atomic_store_n(&chosen, on, __ATOMIC_RELEASE);
    }
    ledger_note_backend(on->is_device);
    if (runtime && !on->is_gpu && !sim_has_runtime())
        return refuse_program(on);
    if (is_ferrys_own(call))
        return cuda_emulate(call);
    if (on->is_gpu)
        return cuda_account(call, runtime, on->ops);
    if (!sim_has_runtime())
        return cuda_emulate(call);
    if (call->function == FERRY_CUDA_GET_LAST_ERROR_)
        return cuda_take_last_code(call, sim_run_header_call);
    return sim_run_header_call(call);
}
