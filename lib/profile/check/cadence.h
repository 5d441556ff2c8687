/* While a budget is recorded: noting in which steps each transfer happens, so that the budget can say "every
 * 10 steps". Which region is the step is known only at the end, so each likely one gets a clock. Call these
 * under ledger_lock. */
#ifndef PROFILE_CHECK_CADENCE_H
#define PROFILE_CHECK_CADENCE_H

#include "profile/check/budget_records.h"

/** By clock; NULL where the thread has not run that region. */
typedef struct {
    thread_clock_record *clocks[MAX_STEP_CLOCKS];
} thread_clocks;

typedef struct {
    const char *name;
    uint64_t in_process, on_thread; /* the call's number, from 1 */
    bool is_named_step;
    bool is_in_forked_child; /* where each child has a single call, the region repeats all the same */
    bool is_nested;          /* inside a region that has repeated */
} region_call;

void cadence_start(uint64_t warmup_steps);
void cadence_note_call(journal *shared, thread_clocks *thread, const region_call *call);
void cadence_note_entry(journal *shared, const thread_clocks *thread, const transfer_record *row,
                        const ledger_entry *entry);
void cadence_after_fork(void);

static inline uint64_t clock_name_hash(const char *name)
{
    return hash_string(0, name) | 1;
}

#endif
