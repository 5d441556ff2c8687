/* Guarding, timing and recording a program's own CUDA calls, and examining their copies for --find-waste. */
#include "device/interop/cuda_account.h"

#include "base/notes.h"
#include "device/interop/cuda_emulate.h"
#include "device/queue/submit.h"
#include "profile/analysis/waste.h"
#include "profile/callsite/unwind.h"
#include "profile/check/guard.h"
#include "profile/region/stack.h"
#include "profile/transfer/record.h"

#include <string.h>

enum { CUDA_MEMCPY_DEFAULT = 4 };

ledger_entry entry_of_copy(const ferry_site *site, const program_copy *copy, bool is_async)
{
    ferry_kinds kind = copy_direction(copy->to_kind, copy->from_kind);
    bool moves_nothing = copy->bytes == 0 || (copy->to && copy->to == copy->from);
    return (ledger_entry){.site = site,
                          .kind = moves_nothing ? 0 : kind,
                          .reason = FERRY_REASON_USER,
                          .may_block = is_async && copy_must_block(copy->to_kind, copy->from_kind),
                          .count = 1,
                          .bytes = copy->bytes};
}

static int admit(ledger_entry *entry)
{
    entry->path = region_open_path();
    return cuda_code_of(guard_admit(entry));
}

static int run(uint64_t *start, const gpu_call *made, ledger_entry *entry)
{
    entry->callers = keeps_callers ? callers_of(entry->site) : NULL;
    ferry_region region = transfer_region(entry->kind);
    IN_REGION(region);
    region_note_site(region, entry->site);
    *start = clock_ticks();
    int code = made->runtime(made->call);
    entry->waited_ticks = clock_ticks_since(*start);
    return code;
}

static int run_and_record(const gpu_call *made, ledger_entry *entry)
{
    transfer_span call = {0};
    int code = run(&call.start, made, entry);
    if (code == CUDA_CODE_SUCCESS)
        record_transfer(entry, call);
    return code;
}

int account_wait(const gpu_call *made)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    ledger_entry entry = {
        .site = site_intern(made->call->site), .kind = FERRY_WAIT, .reason = FERRY_REASON_USER, .count = 1};
    int refusal = admit(&entry);
    return refusal ? refusal : run_and_record(made, &entry);
}

/* Before a blocking upload: what its destination holds, or NULL. The download waits only for work that the
 * upload is ordered after. The caller frees the result. */
static void *read_destination(const gpu_call *made)
{
    WITH_ORIGIN(ORIGIN_PROFILER);
    ferry_cuda_call_ download = *made->call;
    download.from = made->call->to;
    download.to = malloc(download.bytes);
    download.value = CUDA_MEMCPY_DEFAULT;
    if (download.to && made->runtime(&download) == CUDA_CODE_SUCCESS)
        return download.to;
    free(download.to);
    return NULL;
}

/* An asynchronous copy must not be made to wait, since the work before it may be waiting for the host. So its
 * destination is not read back, and pinned memory, which the device may still be writing, is not hashed. */
static int run_and_examine(const gpu_call *made, const program_copy *copy, ledger_entry *entry)
{
    bool blocks = made->call->function == FERRY_CUDA_MEMCPY_, uploads = entry->kind == FERRY_TO_DEVICE;
    bool can_hash = blocks || entry->may_block;
    void *held = blocks && uploads ? read_destination(made) : NULL;
    transfer_span call = {0};
    int code = run(&call.start, made, entry);
    if (code == CUDA_CODE_SUCCESS) {
        examined_copy examined = {.changed_nothing = held && memcmp(held, copy->from, copy->bytes) == 0};
        if (can_hash) {
            examined.host = uploads ? copy->from : copy->to;
            examined.device = uploads ? copy->to : copy->from;
            examined.contents = hash_contents(examined.host, copy->bytes);
        }
        waste_examine(entry, &examined);
        record_transfer(entry, call);
        if (!can_hash || (uploads && !blocks))
            note_add(
                "--find-waste did not compare the bytes of the asynchronous copy at %s, since that would "
                "make it wait. A run on sim does.",
                label_site(entry->site).string);
    }
    free(held);
    return code;
}

int account_copy(const gpu_call *made, const program_copy *copy)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    ledger_entry entry =
        entry_of_copy(site_intern(made->call->site), copy, made->call->function == FERRY_CUDA_MEMCPY_ASYNC_);
    if (!entry.kind)
        return made->runtime(made->call);
    int refusal = admit(&entry);
    if (refusal)
        return refusal;
    return finds_waste && (entry.kind & (FERRY_TO_DEVICE | FERRY_TO_HOST))
               ? run_and_examine(made, copy, &entry)
               : run_and_record(made, &entry);
}

/* A copy whose own line is unknown belongs to the launch's. */
static ledger_entry entry_at_launch(const gpu_call *made, ledger_entry copy)
{
    copy.site = copy.site ? copy.site : site_intern(made->call->site);
    copy.path = region_open_path();
    return copy;
}

int account_launch(const gpu_call *made, const ledger_entry *copies, size_t count)
{
    WITH_ORIGIN(ORIGIN_COMPAT);
    for (size_t i = 0; i < count; i++) {
        ledger_entry entry = entry_at_launch(made, copies[i]);
        int refusal = admit(&entry);
        if (refusal)
            return refusal;
    }
    int code = made->runtime(made->call);
    for (size_t i = 0; code == CUDA_CODE_SUCCESS && i < count; i++) {
        ledger_entry entry = entry_at_launch(made, copies[i]);
        ferry_region region = transfer_region(entry.kind);
        IN_REGION(region);
        region_note_site(region, entry.site);
        record_transfer(&entry, (transfer_span){.start = clock_ticks()});
        if (finds_waste && (entry.kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)))
            note_add("--find-waste did not examine the copy at %s, since it runs inside a CUDA graph.",
                     label_site(entry.site).string);
    }
    return code;
}
