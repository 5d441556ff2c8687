/* Giving steps to the transfers of a profile that lacks the order of events: one of release 0.1, of a
 * counter, or of a process that asked for no report at start-up. Only counts are known, so they decide:
 * - A line outside the time loop's region that runs about as often as that region is in each of its steps.
 * - Without a time loop, a line that runs many times repeats.
 * - A wait on the line of a copy belongs to that copy. */
#include "profile/report/rules.h"

static void estimate_line(ledger_entry *first, uint64_t count, const region_row *loop)
{
    if (!loop) {
        first->facts.steps = count >= MANY_CALLS ? count : 0;
    } else if ((!first->path ||
                (first->path->depth < loop->path->depth && path_has(loop->path, first->path))) &&
               count >= nearly_all(loop->calls)) {
        first->facts.steps = min_of(count, loop->calls);
        first->facts.loop_steps = loop->calls;
    }
}

ferry_status profile_estimate_steps(profile_snapshot *profile)
{
    if (profile->transfers.has_steps)
        return FERRY_OK;
    const transfer_rows *rows = &profile->transfers.rows;
    size_t loop = region_rows_find_loop(&profile->regions), *order = transfer_rows_by_line(rows);
    REQUIRE_MEMORY(order);
    const ferry_site *copies = NULL; /* the latest line with copies; a line's waits come after them */
    for (size_t i = 0; i < rows->count;) {
        ledger_entry *first = &rows->items[order[i]];
        uint64_t count = 0;
        if (first->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST))
            copies = first->site;
        for (; i < rows->count && is_same_line(&rows->items[order[i]], first); i++) {
            ledger_entry *row = &rows->items[order[i]];
            count += row->count;
            if (row->kind == FERRY_WAIT && row->site == copies)
                row->facts.for_copies = row->count;
        }
        estimate_line(first, count, loop < profile->regions.count ? &profile->regions.items[loop] : NULL);
    }
    free(order);
    return FERRY_OK;
}
