/* The counts are kept for this process's report, and in the journal of each check. */
#include "profile/ledger/hazard_coverage.h"

#include "profile/ledger/check_journals.h"

#include <inttypes.h>

static launch_counts of_process;

static void count_launch(launch_counts *in, bool is_checked, bool is_checkable)
{
    __atomic_add_fetch(&in->all, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&in->checked, is_checked, __ATOMIC_RELAXED);
    __atomic_add_fetch(&in->checkable, is_checkable, __ATOMIC_RELAXED);
}

void hazard_coverage_count_launch(bool is_checked, bool is_checkable)
{
    count_launch(&of_process, is_checked, is_checkable);
    for (check_id check = 0; check < CHECK_COUNT; check++)
        if (check_journal(check))
            count_launch(&check_journal(check)->launches, is_checked, is_checkable);
}

static void describe(text *out, const launch_counts *counts)
{
    text_add(out, "%" PRIu64 " of %" PRIu64 " launch%s checked for hazards", counts->checked, counts->all,
             counts->all == 1 ? " was" : "es were");
}

void hazard_coverage_describe(text *out, const journal *shared)
{
    if (shared->launches.all == 0)
        return;
    text_add(out, "; ");
    describe(out, &shared->launches);
}

void hazard_coverage_add_note(text *notes)
{
    launch_counts counts = {.all = __atomic_load_n(&of_process.all, __ATOMIC_RELAXED),
                            .checkable = __atomic_load_n(&of_process.checkable, __ATOMIC_RELAXED),
                            .checked = __atomic_load_n(&of_process.checked, __ATOMIC_RELAXED)};
    if (counts.checked >= counts.all)
        return;
    describe(notes, &counts);
    if (counts.checkable < counts.all)
        text_add(notes, ": those checks are off, or a sanitizer has taken their place.\n");
    else
        text_add(notes, ". --hazard-checks all checks every one.\n");
}
