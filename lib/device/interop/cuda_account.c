/* Guarding, timing and recording a program's own CUDA calls, and examining their copies for --find-waste. */
#include "device/interop/cuda_account.h"

#include "base/clock.h"
#include "base/notes.h"
#include "device/interop/cuda_emulate.h"
#include "profile/ledger/blind_spot.h"
#include "profile/observe/observer.h"
#include "profile/transfer/call_origin.h"
#include "profile/transfer/transfer.h"

enum { CUDA_MEMCPY_DEFAULT = 4 };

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
static int run_and_record(const gpu_call *made, ledger_entry entry)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    entry.site = site_intern(made->call->site);
    entry.reason = FERRY_REASON_USER;
    entry.count = 1;
    transfer_scope scope = {.entry = &entry, .region = transfer_region(entry.kind)};
    ferry_status admitted = transfer_begin(&scope);
    if (admitted != FERRY_OK)
        return cuda_code_of(admitted);
    int code = scope.is_examined ? run_examined(&scope, *made) : made->runtime(made->call);
    transfer_end(&scope, code == CUDA_CODE_SUCCESS);
    return code;
}

int account_wait(const gpu_call *made)
{
    return run_and_record(made, (ledger_entry){.kind = FERRY_WAIT});
}

int account_nothing(const gpu_call *made)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    return made->runtime(made->call);
}

/* A captured copy happens at each launch of its graph. CUPTI's reader of graphs counts it then, and must see
 * this call as the program's in order to learn its line. */
int account_copy(const gpu_call *made)
{
    const ferry_cuda_call_ *call = made->call;
    bool is_async = call->function == FERRY_CUDA_MEMCPY_ASYNC_;
    if (is_async && made->gpu->is_captured(call)) {
        account_graph(call);
        return made->runtime(call);
    }
    if (call->bytes == 0 || call->to == call->from)
        return account_nothing(made);
    memory_kind to = made->gpu->locate(call->to), from = made->gpu->locate(call->from);
    return run_and_record(made, (ledger_entry){.kind = copy_direction(to, from),
                                               .may_block = is_async && copy_must_block(to, from),
                                               .bytes = call->bytes});
}

void account_graph(const ferry_cuda_call_ *call)
{
    if (!observer_enabled().foreign)
        blind_spot_add("The copies in the CUDA graph at %s were not counted: run with --foreign.",
                       label_site(site_intern(call->site)).string);
}
