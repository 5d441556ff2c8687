/* Keeping the clocks of possible time steps, and the cadence of each row by each of them. */
#include "profile/check/cadence.h"

static uint64_t warmup;
static HASH_MAP(cadence_record *) cadences; /* those that this process writes */

void cadence_start(uint64_t warmup_steps)
{
    warmup = warmup_steps;
}

/* The first clock is kept for the region that is named as the step. -1 if the region has none. */
static int find_clock(journal *shared, const region_call *call)
{
    uint64_t hash = clock_name_hash(call->name);
    bool may_claim =
        call->is_named_step || ((call->in_process > 1 || call->is_in_forked_child) && !call->is_nested);
    for (int i = !call->is_named_step; i < MAX_STEP_CLOCKS; i++) {
        step_clock *clock = &shared->clocks[i];
        uint64_t found = __atomic_load_n(&clock->name_hash, __ATOMIC_RELAXED);
        if (!found && !may_claim)
            break;
        if (!found && __atomic_compare_exchange_n(&clock->name_hash, &found, hash, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED)) {
            __atomic_add_fetch(&clock->calls, call->in_process - 1, __ATOMIC_RELAXED);
            return i;
        }
        if (found == hash)
            return i;
    }
    return -1;
}

void cadence_note_call(journal *shared, thread_clocks *thread, const region_call *call)
{
    int i = find_clock(shared, call);
    if (i < 0)
        return;
    __atomic_add_fetch(&shared->clocks[i].calls, 1, __ATOMIC_RELAXED);
    if (call->is_nested && !call->is_named_step)
        __atomic_store_n(&shared->clocks[i].is_nested, true, __ATOMIC_RELAXED);
    if (!thread->clocks[i])
        thread->clocks[i] = (thread_clock_record *)journal_allocate(shared, sizeof(thread_clock_record));
    if (thread->clocks[i])
        thread->clocks[i]->calls = call->on_thread;
}

static bool same_cadence(const void *item, const void *key)
{
    const cadence_record *a = *(cadence_record *const *)item, *b = key;
    return a->row == b->row && a->thread == b->thread && a->clock == b->clock;
}

static cadence_record *find_cadence(journal *shared, const cadence_record *key)
{
    uint64_t hash = hash_mix(hash_mix((uint64_t)key->clock, key->row), key->thread);
    cadence_record **known = HASH_MAP_FIND(&cadences, hash, same_cadence, key);
    if (known)
        return *known;
    cadence_record *added = journal_add(shared, RECORD_CADENCE, key, sizeof *key, NULL);
    if (!added || !(known = HASH_MAP_ADD(&cadences, hash, 0))) {
        journal_set(shared, MARK_INCOMPLETE);
        return NULL;
    }
    return *known = added;
}

static void add_to_burst(cadence_record *cadence, uint64_t step, uint64_t bytes)
{
    bool is_new = step != (step <= warmup ? cadence->warm_step : cadence->last);
    cadence->burst =
        traffic_plus(is_new ? (traffic){0} : cadence->burst, (traffic){.count = 1, .bytes = bytes});
    if (step <= warmup) {
        cadence->warm_step = step;
        return;
    }
    if (is_new && cadence->bursts && (!cadence->min_gap || step - cadence->last < cadence->min_gap))
        cadence->min_gap = step - cadence->last;
    cadence->first = cadence->bursts ? cadence->first : step;
    cadence->last = step;
    cadence->bursts += is_new;
    cadence->max_burst = traffic_max(cadence->max_burst, cadence->burst);
}

void cadence_note_entry(journal *shared, const thread_clocks *thread, const transfer_record *row,
                        const ledger_entry *entry)
{
    for (int i = 0; i < MAX_STEP_CLOCKS; i++) {
        const thread_clock_record *own = thread->clocks[i];
        uint64_t step = own ? own->calls : __atomic_load_n(&shared->clocks[i].calls, __ATOMIC_RELAXED);
        if (step == 0 || __atomic_load_n(&shared->clocks[i].is_nested, __ATOMIC_RELAXED))
            continue;
        cadence_record *cadence =
            find_cadence(shared, &(cadence_record){.row = journal_id(shared, &row->head),
                                                   .thread = own ? journal_id(shared, &own->head) : 0,
                                                   .clock = i});
        if (cadence)
            add_to_burst(cadence, step, entry->bytes);
    }
}

void cadence_after_fork(void)
{
    hash_map_free(&cadences);
}
