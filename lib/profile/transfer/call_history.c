/* Finding the call path of each call for the history.
 *
 * Unwinding the stack costs about as much as a launch on a GPU, and would change the times that a report
 * measures. So there the path is predicted: a call at the same depth of the stack as an earlier one, for the
 * same kernel and after the same call, is taken to have that one's path. A budget and sim unwind every time.
 */
#include "profile/transfer/call_history.h"

#include "profile/callsite/unwind.h"
#include "profile/ledger/state.h"

static HASH_MAP(const call_stack *) predictions; /* under ledger_lock */
static _Thread_local struct {
    uint64_t hash;
    const call_stack *launched_from; /* NULL unless it was a launch */
    bool has_several_kernels;        /* since the first of the launches in a row from there */
    bool is_running_graph;
} previous_call;

static const call_stack *unwound(const ferry_site *site)
{
    const call_stack *callers = site ? callers_of(site) : interned_foreign_callers(NULL);
    return callers ? callers : interned_callers(&(call_stack){.count = 1, .frames = {site}});
}

static const call_stack *predicted(const ledger_entry *call, uint64_t kernel)
{
    uint64_t key = hash_mix(hash_mix(previous_call.hash, (uintptr_t)__builtin_frame_address(0)),
                            hash_mix(hash_mix(call->kind, kernel), (uintptr_t)call->site));
    {
        LOCKED(&ledger_lock);
        const call_stack **known = HASH_MAP_FIND_NUMBER(&predictions, key);
        if (known)
            return *known;
    }
    const call_stack *callers = unwound(call->site);
    LOCKED(&ledger_lock);
    if (predictions.count == MAX_CALL_STACKS)
        hash_map_free(&predictions);
    const call_stack **added = HASH_MAP_ADD_NUMBER(&predictions, key);
    if (added)
        *added = callers;
    return callers;
}

/* One call of a library, such as a sort, launches several kernels in a row from one path. Which and how many
 * differs between sim and a GPU, and they are no loop of the program's. So only the first is kept. */
static bool continues_library_call(const ledger_entry *call, uint64_t kernel, uint64_t hash)
{
    const call_stack *from = call->kind == KIND_LAUNCH && kernel ? call->callers : NULL;
    bool is_same_path = from && from == previous_call.launched_from;
    previous_call.has_several_kernels =
        is_same_path && (previous_call.has_several_kernels || hash != previous_call.hash);
    previous_call.launched_from = from;
    return previous_call.has_several_kernels;
}

static void add(ledger_entry call, uint64_t kernel, bool is_late)
{
    if (!call.callers && is_late)
        call.callers = interned_callers(&(call_stack){.count = 1, .frames = {call.site}});
    else if (!call.callers && (history_is_shared() || ledger_saw_simulator()))
        call.callers = unwound(call.site);
    else if (!call.callers)
        call.callers = predicted(&call, kernel);
    if (call.callers->is_library_work && (call.kind & (KIND_ALLOCATION | KIND_POLL)))
        return; /* sim does not imitate these, and the program cannot change them */
    uint64_t hash = hash_mix(kernel, (uintptr_t)call.callers);
    if (!is_late && continues_library_call(&call, kernel, hash))
        return;
    previous_call.hash = hash;
    if (call.callers->is_library_work && kernel)
        kernel = 1; /* a library chooses its kernel by the sizes, where sim has only one */
    LOCKED(&ledger_lock);
    history_add(&call, kernel, is_late);
}

void history_note_launch(const ferry_site *site, uint64_t kernel)
{
    if (keeps_history && !previous_call.is_running_graph)
        add((ledger_entry){.site = site, .kind = KIND_LAUNCH, .reason = FERRY_REASON_USER}, kernel, false);
}

void history_begin_graph(void)
{
    history_note_launch(NULL, 0);
    previous_call.is_running_graph = true;
}

void history_end_graph(void)
{
    previous_call.is_running_graph = false;
}

void history_note_call(ferry_kinds kind)
{
    if (keeps_history)
        add((ledger_entry){.kind = kind, .reason = FERRY_REASON_USER}, 0, false);
}

void history_note_wait(const ferry_site *site, const void *which)
{
    if (keeps_history)
        add((ledger_entry){.site = site, .kind = FERRY_WAIT, .reason = FERRY_REASON_USER}, (uintptr_t)which,
            false);
}

void history_note_transfer(const ledger_entry *entry, bool is_late)
{
    if (keeps_history)
        add(*entry, 0, is_late);
}
