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
        out->groups.items[out->groups.count - 1].waited_ns += row->waited_ns;
        out->group_numbers[row->number] = (uint32_t)out->groups.count;
    }
    return FERRY_OK;
}

static void give_waits_to_copies(line_groups *lines)
{
    for (line_group *wait = lines->groups.items; wait < LIST_END(&lines->groups); wait++) {
        if (!wait->copy)
            continue;
        wait->copy->waited_ns += wait->waited_ns;
        wait->copy->idle_ns += wait->idle_ns;
        wait->idle_ns = 0;
    }
}

/* Without a line, the run gets no shorter than by the device's idle time, nor than by the time for which the
 * line held up the host or, if it is an asynchronous copy, its stream. */
static uint64_t lost_by(const line_group *line)
{
    /* An allowance for a stream's switch from its kernels to a copy and back, which the copy's own time
     * lacks. It only raises the upper bound, so it adds nothing to a cost that the measured idle time does
     * not show. */
    enum { STREAM_SWITCH_NS = 5000 };
    uint64_t on_stream_ns = line->copy_ns ? line->copy_ns + line->count * STREAM_SWITCH_NS : 0;
    return min_of(line->idle_ns, max_of(line->waited_ns, on_stream_ns));
}

ferry_status lines_add_facts(transfer_rows *rows)
{
    SCOPED(line_groups_free) line_groups lines = {0};
    size_t *by_line = transfer_rows_by_line(rows);
    ferry_status status = group(&lines, rows, by_line);
    free(by_line);
    TRY(status);
    TRY(order_find_loops(&lines));
    timeline_add_times(&lines);
    give_waits_to_copies(&lines);
    for (ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        const line_group *line = group_of_row(&lines, row->number);
        row->facts.for_copies = line->copy ? row->count : 0;
        row->facts.lost_ns +=
            line->count ? (uint64_t)((double)lost_by(line) * (double)row->count / (double)line->count) : 0;
    }
    return FERRY_OK;
}
