/* The finding about needless waits. It names them together, since each may be needless only while it is the
 * others that go. */
#include "profile/report/rules.h"

#include "profile/analysis/cost.h"

#include <inttypes.h>

enum { MAX_LINES_NAMED = 20 };

typedef struct {
    const wait_verdict *verdict;
    uint64_t ns;
} needless_line;

static int compare_costs(const void *left, const void *right)
{
    const needless_line *a = left, *b = right;
    ORDER_BY(b->ns, a->ns);
    int by_file = strcmp(a->verdict->site->file, b->verdict->site->file);
    return by_file ? by_file : a->verdict->site->line - b->verdict->site->line;
}

/* A row may be that of a wrapper's caller, and stand for several lines of the wrapper. */
const wait_verdict *verdict_on_wait(const search *in, const ledger_entry *row)
{
    const transfer_rows *stacks = &in->profile->transfers.stacks;
    if (row->kind != FERRY_WAIT || in->profile->waits.count == 0)
        return NULL;
    const wait_verdict *found = wait_verdict_at(&in->profile->waits, row->site);
    for (const ledger_entry *stack = stacks->items; stack < LIST_END(stacks); stack++) {
        if (stack->kind != FERRY_WAIT || stack->site != row->site || !stack->callers)
            continue;
        const wait_verdict *inner = wait_verdict_at(&in->profile->waits, stack->callers->frames[0]);
        if (!inner)
            return NULL;
        if (!found || inner->use > found->use)
            found = inner;
    }
    return found;
}

static void describe_lines(text *out, const search *in, const needless_line *lines, size_t count)
{
    for (size_t i = 0; i < min_of(count, MAX_LINES_NAMED); i++) {
        uint64_t waits = max_of(per_rank(in, lines[i].verdict->count), 1);
        text_add(out, "%s%s (%" PRIu64 " wait%s, ~%s)", i ? ", " : "",
                 label_site(lines[i].verdict->site).string, waits, plural(waits),
                 label_duration(per_rank(in, lines[i].ns)).string);
    }
    if (count > MAX_LINES_NAMED)
        text_add(out, ", and %zu more lines in the saved profile", count - MAX_LINES_NAMED);
}

static const char *fix_for(const profile_snapshot *profile)
{
    if (profile->missing > 0 || has_other_ranks(profile->place))
        return "Another rank may need them. Before you remove any, save each rank's profile, and give them "
               "all to `ferry report`.";
    return "Remove what no other input needs, and run the checks again. A kernel's error then shows at a "
           "later call.";
}

/* A wait outside the loop costs little, and so is no problem. */
void needless_waits(search *in)
{
    const wait_verdicts *all = &in->profile->waits;
    SCOPED(list_free) LIST(needless_line) lines = {0};
    finding found = {.title = "Needless waits",
                     .fix = fix_for(in->profile),
                     .level = FINDING_INFO,
                     .basis = TIME_MODELLED};
    for (const wait_verdict *each = all->items; each < LIST_END(all); each++) {
        if (each->use != WAIT_IS_NEEDLESS)
            continue;
        ledger_entry row = {
            .site = each->site, .kind = FERRY_WAIT, .reason = FERRY_REASON_FOREIGN, .count = each->count};
        needless_line line = {.verdict = each, .ns = cost_ns(&in->profile->transfers, &row)};
        in->failed |= !LIST_ADD(&lines, line);
        add_figure_to(&found.ns, line.ns);
        if (per_rank(in, each->count) >= LOOP_STEPS)
            found.level = FINDING_PROBLEM;
    }
    if (lines.count == 0)
        return;
    LIST_SORT(&lines, compare_costs);
    found.site = lines.items[0].verdict->site;
    SCOPED_TEXT(named);
    describe_lines(&named, in, lines.items, lines.count);
    finding_add(in, found, "For this input, %s: %s.",
                lines.count > 1 ? "these waits can all go together, and no order would be lost"
                                : "this line ordered nothing",
                text_string(&named));
}
