/* Each pool of a section starts with its limit for the whole run. The section's transfers then draw on the
 * pools that cover them, greedily: those with the fewest pools to choose from go first. What fits no pool is
 * the excess. */
#include "profile/check/balance.h"

pool_choice pools_covering(const budget_section *section, const ledger_entry *entry)
{
    pool_choice found = {0};
    for (size_t i = 0; i < section->pools.count; i++) {
        const pool *each = &section->pools.items[i];
        if (!selector_covers(each->covers, entry))
            continue;
        found.pools |= 1U << i;
        found.is_unlimited |= each->is_unlimited;
        found.spans_calls |= each->spans_calls;
    }
    return found;
}

/* How often a line's limit is granted in a run: for each call, once, or for each period that has begun. */
static uint64_t times_granted(const allowance *line, uint64_t calls, uint64_t steps)
{
    if (line->basis != EVERY_PERIOD)
        return line->basis == PER_CALL ? calls : 1;
    return steps > line->after ? (steps - line->after - 1) / line->period + 1 : 0;
}

static traffic limit_for_run(const budget_section *section, size_t pool_index, uint64_t calls, uint64_t steps)
{
    traffic limit = {0};
    for (const allowance *line = section->allowances.items; line < LIST_END(&section->allowances); line++)
        if (line->pool == pool_index)
            limit = traffic_plus(limit, traffic_times(line->limit, times_granted(line, calls, steps)));
    return with_tolerance(section, limit);
}

/* Take what fits. If the rest can go to another pool, take only whole transfers, of the mean size. */
static void draw_on(traffic *left, traffic *wanted, bool has_other_pool)
{
    traffic taken = {.count = min_of(wanted->count, left->count),
                     .bytes = min_of(wanted->bytes, left->bytes)};
    if (has_other_pool && wanted->count > 0 && (taken.count < wanted->count || taken.bytes < wanted->bytes)) {
        uint64_t size = (wanted->bytes + wanted->count - 1) / wanted->count;
        if (size > 0)
            taken.count = min_of(taken.count, taken.bytes / size);
        taken.bytes = min_of(taken.bytes, taken.count * size);
    }
    *left = traffic_minus(*left, taken);
    *wanted = traffic_minus(*wanted, taken);
}

/* Returns what did not fit. Pools that name a reason come first, as they do within a call. */
static traffic draw_on_pools(balance *sum, const budget_section *section, uint32_t pools, traffic wanted)
{
    for (int general = 0; general <= 1; general++)
        for (size_t i = 0; i < section->pools.count; i++)
            if ((pools >> i & 1) && (section->pools.items[i].covers.reasons == ALL_REASONS) == general)
                draw_on(&sum->left[i], &wanted, (pools &= ~(1U << i)) != 0);
    return wanted;
}

/* Rows with fewer pools to choose from go first, and rows of one kind with the same pools go together. */
static int fewest_pools_first(const void *left, const void *right)
{
    const charged_row *a = left, *b = right;
    ORDER_BY(__builtin_popcount(a->pools), __builtin_popcount(b->pools));
    ORDER_BY(a->pools, b->pools);
    return (int)a->entry.kind - (int)b->entry.kind;
}

void balance_settle(balance *sum, const budget_section *section, uint64_t calls, uint64_t steps)
{
    for (size_t i = 0; i < section->pools.count; i++)
        sum->left[i] = limit_for_run(section, i, calls, steps);
    LIST_SORT(&sum->rows, fewest_pools_first);
    for (const charged_row *first = sum->rows.items, *row = first; first < LIST_END(&sum->rows);
         first = row) {
        traffic wanted = {0};
        bool has_own_call = false;
        for (; row < LIST_END(&sum->rows) && fewest_pools_first(first, row) == 0; row++) {
            wanted = traffic_plus(wanted, (traffic){.count = row->entry.count, .bytes = row->entry.bytes});
            has_own_call |= row->entry.reason != FERRY_REASON_FOREIGN;
        }
        traffic over = draw_on_pools(sum, section, first->pools, wanted),
                *excess = &sum->excess[__builtin_ctz(first->entry.kind)];
        *excess = traffic_plus(*excess, over);
        sum->own_excess |= has_own_call && is_any(over) ? first->entry.kind : 0;
    }
}
