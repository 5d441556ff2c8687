/* Guarding, timing and recording a program's own CUDA calls, and examining their copies for --find-waste. */
#include "device/interop/cuda_account.h"

#include "base/clock.h"
#include "base/notes.h"
#include "base/settings.h"
#include "device/interop/cuda_emulate.h"
#include "device/memory/shared_context.h"
#include "device/queue/device_time.h"
#include "profile/ledger/blind_spot.h"
#include "profile/observe/observer.h"
#include "profile/region/registry.h"
#include "profile/transfer/allocations.h"
#include "profile/transfer/transfer.h"

#include <ferry/memory.h>
#include <ferry/profile.h>

enum { CUDA_MEMCPY_DEFAULT = 4 };

typedef struct {
    const ferry_cuda_call_ *call;
    ferry_cuda_runtime_ *runtime; /* that makes it */
    const backend_ops *gpu;
} gpu_call;

/* Before a blocking upload. The download waits only for work that the upload is ordered after. */
static bool read_destination(void *to, void *upload)
{
    const gpu_call *made = upload;
    WITH_ORIGIN(ORIGIN_PROFILER);
    ferry_cuda_call_ download = *made->call;
    download.from = made->call->to;
    download.to = to;
    download.value = CUDA_MEMCPY_DEFAULT;
    return made->runtime(&download) == CUDA_CODE_SUCCESS;
}

/* Make a copy for --find-waste. The host's side is hashed only after CUDA has accepted its address and size.
 *
 * An asynchronous copy must not be made to wait, since the work before it may be waiting for the host. So its
 * destination is not read back, and pinned memory, which the device may still be writing, is not hashed. */
static int run_examined(transfer_scope *scope, gpu_call made)
{
    const ferry_cuda_call_ *copy = made.call;
    bool blocks = copy->function == FERRY_CUDA_MEMCPY_, uploads = scope->entry->kind == FERRY_TO_DEVICE;
    examined_copy examined = {0};
    if (blocks && uploads && copy->from)
        examined.changed_nothing = transfer_changes_nothing(copy->from, copy->bytes, read_destination, &made);

    scope->start_ticks = clock_ticks();
    int code = made.runtime(copy);
    scope->waited_ticks = clock_ticks_since(scope->start_ticks);
    if (code != CUDA_CODE_SUCCESS)
        return code;

    bool can_hash = blocks || scope->entry->may_block;
    if (can_hash) {
        examined.host = uploads ? copy->from : copy->to;
        examined.device = uploads ? copy->to : copy->from;
        transfer_examine(&examined, copy->bytes, NULL, NULL);
    }
    waste_examine(scope->entry, &examined);
    if (!can_hash || (uploads && !blocks))
        note_add("--find-waste did not compare the bytes of the asynchronous copy at %s, since that would "
                 "make it wait. A run on sim does.",
                 label_site(scope->entry->site).string);
    return code;
}

/* `entry` has the kind and the bytes. */
static int run_and_record(const gpu_call *made, ledger_entry entry, span_kind call_kind)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    entry.site = site_intern(made->call->site);
    entry.reason = FERRY_REASON_USER;
    entry.count = 1;
    transfer_scope scope = {.entry = &entry, .region = transfer_region(entry.kind), .call_kind = call_kind};
    ferry_status admitted = transfer_begin(&scope);
    if (admitted != FERRY_OK)
        return cuda_code_of(admitted);
    int code = scope.is_examined ? run_examined(&scope, *made) : made->runtime(made->call);
    transfer_end(&scope, code == CUDA_CODE_SUCCESS);
    return code;
}

static int account_wait(const gpu_call *made)
{
    return run_and_record(made, (ledger_entry){.kind = FERRY_WAIT}, SPAN_BLOCKING_CALL);
}

/* For a call that neither copies nor waits, although CUPTI might take it for one that does. */
static int account_nothing(const gpu_call *made)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    return made->runtime(made->call);
}

/* For a call that captures or launches a graph. */
static void report_unwatched_graph(const ferry_cuda_call_ *call)
{
    if (!observer_enabled().foreign)
        blind_spot_add("The copies in the CUDA graph at %s were not counted: run with --foreign.",
                       label_site(site_intern(call->site)).string);
}

/* A captured copy happens at each launch of its graph. CUPTI's reader of graphs counts it then, and must see
 * this call as the program's in order to learn its line. So CUPTI starts here, unless the user has said no.
 */
static int account_copy(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    bool is_async = call->function == FERRY_CUDA_MEMCPY_ASYNC_;
    if (is_async && made->gpu->program->is_captured(call)) {
        if (!observer_enabled().foreign && !setting_text(SETTING_FOREIGN))
            (void)ferry_watch_foreign(); /* a failure is a blind spot */
        report_unwatched_graph(call);
        return made->runtime(call);
    }
    if (call->bytes == 0 || call->to == call->from)
        return account_nothing(made);
    memory_kind to = made->gpu->locate(call->to), from = made->gpu->locate(call->from);
    ledger_entry entry = {.kind = copy_direction(to, from),
                          .may_block = is_async && copy_must_block(to, from),
                          .blocks = !is_async && (to == MEMORY_DEVICE) != (from == MEMORY_DEVICE),
                          .bytes = call->bytes};
    bool is_pageable = to == MEMORY_PAGEABLE || from == MEMORY_PAGEABLE;
    return run_and_record(made, entry, cuda_copy_call_kind(&entry, is_async, is_pageable));
}

/* FERRY_SYNC_BEGIN and FERRY_SYNC_END wait for the devices on which Ferry has a context. So if they are on,
 * one is opened wherever the program allocates. */
static int allocate(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    uint64_t start_ticks = clock_ticks();
    int code = account_nothing(made);
    if (code == CUDA_CODE_SUCCESS && call->bytes > 0)
        allocation_record(&(allocation_call){.site = site_intern(call->site),
                                             .reason = FERRY_REASON_USER,
                                             .address = *(void **)call->to,
                                             .bytes = call->bytes,
                                             .start_ticks = start_ticks});
    ferry_context *ctx;
    if (code == CUDA_CODE_SUCCESS && (region_flags() & (FERRY_SYNC_BEGIN | FERRY_SYNC_END)))
        (void)ferry_shared_context(&ctx, NULL);
    return code;
}

/* CUDA waits before it frees, except for a pool's memory. */
static int release(const gpu_call *made)
{
    FREEING(made->call->to);
    if (made->call->to && !made->gpu->program->is_from_pool(made->call->to))
        return account_wait(made);
    return account_nothing(made);
}

/* The reset destroys the timestamps of Ferry's own kernels. */
static int reset(const gpu_call *made)
{
    if (device_time_device() && device_time_can_collect())
        device_time_collect();
    return account_wait(made);
}

int cuda_account(const ferry_cuda_call_ *call, ferry_cuda_runtime_ *runtime, const backend_ops *gpu)
{
    const gpu_call *made =
        &(gpu_call){.call = call, .runtime = runtime ? runtime : gpu->program->runtime, .gpu = gpu};
    switch (call->function) {
    case FERRY_CUDA_MALLOC_:
    case FERRY_CUDA_HOST_ALLOC_: return allocate(made);
    case FERRY_CUDA_FREE_:
    case FERRY_CUDA_FREE_HOST_: return release(made);
    case FERRY_CUDA_MEMCPY_:
    case FERRY_CUDA_MEMCPY_ASYNC_: return account_copy(made);
    case FERRY_CUDA_DEVICE_SYNCHRONIZE_:
    case FERRY_CUDA_STREAM_SYNCHRONIZE_: return account_wait(made);
    case FERRY_CUDA_DEVICE_RESET_: return reset(made);
    case FERRY_CUDA_STREAM_DESTROY_:
        if (shared_stream_forget(call->stream))
            return CUDA_CODE_SUCCESS;
        return made->runtime(call);
    case FERRY_CUDA_GET_LAST_ERROR_: return cuda_take_last_code(call, made->runtime);
    case FERRY_CUDA_GET_ERROR_STRING_: return cuda_error_string(call, made->runtime);
    case FERRY_CUDA_GRAPH_LAUNCHED_: report_unwatched_graph(call); return CUDA_CODE_SUCCESS;
    default: return made->runtime(call);
    }
}
