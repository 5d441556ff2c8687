/* Grouping rows by line, and turning what the order and the timeline found into each line's facts. */
#include "profile/analysis/lines.h"

#include "base/number.h"
#include "profile/analysis/order.h"
#include "profile/analysis/timeline.h"

#include <stdlib.h>

static void line_groups_free(line_groups *lines)
{
    free(lines->groups.items);
    free(lines->group_numbers);
}

static ferry_status group(line_groups *out, transfer_rows *rows, const size_t *by_line)
{
    out->row_count = rows->count;
    REQUIRE_MEMORY(by_line && (out->group_numbers = calloc(rows->count + 1, sizeof *out->group_numbers)));
    for (size_t i = 0; i < rows->count; i++) {
        ledger_entry *row = &rows->items[by_line[i]];
        if (i == 0 || !is_same_line(row, &rows->items[by_line[i - 1]]))
            REQUIRE_MEMORY(LIST_ADD(&out->groups, ((line_group){.first = row})));
        out->groups.items[out->groups.count - 1].count += row->count;
        out->group_numbers[row->number] = (uint32_t)out->groups.count;
    }
    return FERRY_OK;
}

/* The timeline holds only the beginning of a long run, and later calls are taken to cost the same. */
static void add_lost_time(ledger_entry *row, const line_group *line)
{
    uint64_t calls = row->count - row->facts.frees;
    if (line->timed_count == 0)
        row->facts.untimed = timeline_has_times() ? calls : 0;
    else if (line->lost_ns > 0)
        row->facts.lost_ns += (uint64_t)(line->lost_ns * (double)calls / (double)line->timed_count);
}

ferry_status lines_add_facts(ledger_snapshot *snapshot)
{
    transfer_rows *rows = &snapshot->stacks;
    SCOPED(line_groups_free) line_groups lines = {0};
    size_t *by_line = transfer_rows_by_line(rows);
    ferry_status status = group(&lines, rows, by_line);
    free(by_line);
    TRY(status);
    TRY(order_find_loops(snapshot, &lines));
    TRY(timeline_add_savings(&lines));
    for (ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        const line_group *line = group_of_row(&lines, row->number);
        row->facts.for_copies = line->copy ? row->count : 0;
        add_lost_time(row, line);
    }
    return FERRY_OK;
}
