/* Telling wrappers from the lines that call them, by comparing the call stacks of a run's transfers. */
#include "profile/ledger/wrappers.h"

typedef struct {
    const ferry_site *first_caller;
    bool has_other_callers;
} called_line;

typedef HASH_MAP(called_line) called_lines; /* by interned site */

static ferry_status add_stack(called_lines *lines, const call_stack *stack)
{
    for (int i = 0; stack && i + 1 < stack->count; i++) {
        called_line *known = HASH_MAP_FIND_NUMBER(lines, stack->frames[i]);
        if (!known) {
            known = HASH_MAP_ADD_NUMBER(lines, stack->frames[i]);
            REQUIRE_MEMORY(known);
            known->first_caller = stack->frames[i + 1];
        }
        known->has_other_callers |= known->first_caller != stack->frames[i + 1];
    }
    return FERRY_OK;
}

/* Wrappers may nest, and an inner one may have the outer one as its only caller. So the site is the caller of
 * the last shared line in the run of short functions at the top of the stack. That run ends at a function
 * with one caller that follows a shared line: it is the program's use of the wrapper. */
static const ferry_site *choose_site(const called_lines *lines, const call_stack *stack)
{
    int chosen = 0;
    for (int i = 0; i + 1 < stack->count && (stack->may_wrap >> i & 1); i++) {
        if (HASH_MAP_FIND_NUMBER(lines, stack->frames[i])->has_other_callers)
            chosen = i + 1;
        else if (chosen > 0)
            break;
    }
    return stack->frames[chosen];
}

ferry_status transfer_rows_skip_wrappers(transfer_rows *rows)
{
    SCOPED(hash_map_free) called_lines lines = {0};
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        TRY(add_stack(&lines, row->callers));
    for (ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        row->site = row->callers ? choose_site(&lines, row->callers) : row->site;
    return FERRY_OK;
}

ferry_status snapshot_join_callers(ledger_snapshot *out)
{
    transfer_rows *stacks = &out->stacks;
    SCOPED(tally_free) tally by_site = {0}, allocations = {0};
    size_t kept = 0;
    for (size_t i = 0; i < stacks->count; i++) {
        ledger_entry row = stacks->items[i];
        bool allocates = row.kind == KIND_ALLOCATION;
        if (row.callers && row.callers->count > 1 && !allocates)
            stacks->items[kept++] = row;
        row.callers = NULL;
        REQUIRE_MEMORY(tally_add(allocates ? &allocations : &by_site, &row));
    }
    stacks->count = kept;
    TRY(tally_sorted(&out->allocations, &allocations, 1));
    return tally_sorted(&out->rows, &by_site, 1);
}
