/* The finding about needless waits. It names them together, since each may be needless only while it is the
 * others that go. */
#include "profile/report/rules.h"

#include "profile/analysis/cost.h"

#include <inttypes.h>

enum { MAX_LINES_NAMED = 20 };

typedef struct {
    const ferry_site *site;
    const char
        *wrapper; /* the function that waits, if it is only this line's calls of it that need not; or NULL */
    uint64_t count, ns;
} needless_line;

typedef LIST(needless_line) needless_lines;

static int compare_costs(const void *left, const void *right)
{
    const needless_line *a = left, *b = right;
    ORDER_BY(b->ns, a->ns);
    ORDER_BY(strcmp(a->site->file, b->site->file), 0);
    ORDER_BY(a->site->line, b->site->line);
    return 0;
}

static const wait_verdict *verdict_on_stack(const wait_verdicts *all, const call_stack *callers)
{
    const wait_verdict *found = NULL;
    if (callers->count > 1)
        found = wait_verdict_at(all, callers->frames[0], callers->frames[1]);
    return found ? found : wait_verdict_at(all, callers->frames[0], NULL);
}

/* A row may stand for several stacks. */
const wait_verdict *verdict_on_wait(const search *in, const ledger_entry *row)
{
    const transfer_rows *stacks = &in->profile->transfers.stacks;
    if (row->kind != FERRY_WAIT || in->profile->waits.count == 0)
        return NULL;
    const wait_verdict *found = wait_verdict_at(&in->profile->waits, row->site, NULL);
    for (const ledger_entry *stack = stacks->items; stack < LIST_END(stacks); stack++) {
        if (stack->kind != FERRY_WAIT || stack->site != row->site || !stack->callers)
            continue;
        const wait_verdict *inner = verdict_on_stack(&in->profile->waits, stack->callers);
        if (!inner)
            return NULL;
        if (!found || inner->use > found->use)
            found = inner;
    }
    return found;
}

static void add_line(search *in, needless_lines *to, needless_line added)
{
    ledger_entry row = {
        .site = added.site, .kind = FERRY_WAIT, .reason = FERRY_REASON_FOREIGN, .count = added.count};
    added.ns = cost_ns(&in->profile->transfers, &row);
    in->failed |= !LIST_ADD(to, added);
}

/* The verdicts from `first` to before `end` are those of one line, for each of its callers. */
static void add_needless(search *in, needless_lines *to, const wait_verdict *first, const wait_verdict *end)
{
    needless_line whole = {.site = first->site};
    bool can_go = true;
    for (const wait_verdict *each = first; each < end; each++) {
        can_go &= each->use == WAIT_IS_NEEDLESS;
        add_figure_to(&whole.count, each->count);
    }
    if (can_go)
        add_line(in, to, whole);
    for (const wait_verdict *each = first; !can_go && each < end; each++)
        if (each->use == WAIT_IS_NEEDLESS && each->caller)
            add_line(in, to,
                     (needless_line){.site = each->caller,
                                     .wrapper = each->site->function ? each->site->function : "its callee",
                                     .count = each->count});
}

static void describe_lines(text *out, const search *in, const needless_lines *lines)
{
    for (size_t i = 0; i < min_of(lines->count, MAX_LINES_NAMED); i++) {
        const needless_line *each = &lines->items[i];
        uint64_t waits = max_of(per_rank(in, each->count), 1);
        text_add(out, "%s%s (%" PRIu64 " wait%s", i ? ", " : "", label_site(each->site).string, waits,
                 plural(waits));
        if (each->wrapper)
            text_add(out, " inside %.100s", short_name(each->wrapper).string);
        text_add(out, ", ~%s)", label_duration(per_rank(in, each->ns)).string);
    }
    if (lines->count > MAX_LINES_NAMED)
        text_add(out, ", and %zu more lines in the saved profile", lines->count - MAX_LINES_NAMED);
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
    SCOPED(list_free) needless_lines lines = {0};
    for (const wait_verdict *first = all->items, *end = first; first < LIST_END(all); first = end) {
        while (end < LIST_END(all) && wait_verdicts_share_line(first, end))
            end++;
        add_needless(in, &lines, first, end);
    }
    if (lines.count == 0)
        return;
    LIST_SORT(&lines, compare_costs);
    finding found = {.title = "Needless waits",
                     .fix = fix_for(in->profile),
                     .level =
                         per_rank(in, lines.items[0].count) >= LOOP_STEPS ? FINDING_PROBLEM : FINDING_INFO,
                     .basis = TIME_MODELLED,
                     .site = lines.items[0].site};
    for (size_t i = 0; i < lines.count; i++)
        add_figure_to(&found.ns, lines.items[i].ns);
    SCOPED_TEXT(named);
    describe_lines(&named, in, &lines);
    finding_add(in, found, "For this input, %s: %s.",
                lines.count > 1 ? "these waits can all go together, and no order would be lost"
                                : "this line ordered nothing",
                text_string(&named));
}
