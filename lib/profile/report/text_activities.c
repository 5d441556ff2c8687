/* CUPTI's activities as text: a row for each, or their totals. */
#include "profile/report/report.h"

#include "base/text_table.h"

#include <inttypes.h>

static void add_triple(text *out, const char *name, const uint32_t sizes[3])
{
    text_add(out, "%s %u,%u,%u, ", name, sizes[0], sizes[1], sizes[2]);
}

static void add_details(text *out, const activity *row)
{
    if (row->kind > ACTIVITY_MEMSET)
        return;
    text_add(out, "%11s", "");
    if (row->kind == ACTIVITY_KERNEL) {
        add_triple(out, "grid", row->kernel.grid);
        add_triple(out, "block", row->kernel.block);
        add_triple(out, "cluster", row->kernel.cluster);
        text_add(out,
                 "%u registers\n%11sshared memory %u B static and %u B dynamic, cache preference %s (ran "
                 "with %s)\n%11s",
                 row->kernel.registers, "", row->kernel.static_shared, row->kernel.dynamic_shared,
                 row->kernel.cache_requested, row->kernel.cache_executed, "");
    } else if (row->copy.from) {
        text_add(out, "%" PRIu64 " B from %s to %s, ", row->copy.bytes, row->copy.from, row->copy.to);
    } else {
        text_add(out, "%" PRIu64 " B of %s, ", row->copy.bytes, row->copy.to);
    }
    text_add(out, "device %u, context %u, stream %u, graph %u, channel %u\n", row->device, row->context,
             row->stream, row->graph, row->channel);
}

/* Not a table, which would cut the names: here they are whole, and come last. */
void print_activities(text *out, const profile_snapshot *profile, const report_style *style)
{
    const activity_snapshot *activities = &profile->activities;
    if (activities->rows.count == 0)
        return;
    text_add(out, "  %-7s %16s %10s %12s  %s\n", "kind", "start (us)", "duration", "correlation", "name");
    for (size_t i = 0; i < activities->rows.count; i++) {
        const activity *row = &activities->rows.items[i];
        uint64_t start = row->start > profile->origin_ns ? row->start - profile->origin_ns : 0;
        text_add(out, "  %-7s ", activity_kind_names[row->kind]);
        if (row->end)
            text_add(out, "%12" PRIu64 ".%03" PRIu64 " %10s ", start / 1000, start % 1000,
                     label_duration(row->end > row->start ? row->end - row->start : 0).string);
        else
            text_add(out, "%16s %10s ", "unknown", "unknown");
        if (row->correlation)
            text_add(out, "%12u  ", row->correlation);
        else
            text_add(out, "%12s  ", "-");
        text_add_line(out, "%s", row->name);
        if (style->has_details)
            add_details(out, row);
    }
    if (activities->unlisted)
        text_add(out, "  ... and %" PRIu64 " more, which are only in the totals\n", activities->unlisted);
    text_add(out, "\n");
}

void print_activity_totals(text *out, const profile_snapshot *profile, const report_style *style)
{
    static const text_column columns[] = {
        {"kind", COLUMN_LEFT}, {"count", COLUMN_RIGHT}, {"total", COLUMN_RIGHT},    {"mean", COLUMN_RIGHT},
        {"min", COLUMN_RIGHT}, {"max", COLUMN_RIGHT},   {"name", COLUMN_CUT_MIDDLE}};
    SCOPED_TABLE(cells, columns);
    size_t of_kind[ACTIVITY_KINDS] = {0}, hidden = 0;
    bool is_folded = style->folds && profile->activities.totals.count > style->max_rows;
    uint64_t device_ns = activities_device_ns(&profile->activities);
    for (size_t i = 0; i < profile->activities.totals.count; i++) {
        const activity_total *total = &profile->activities.totals.items[i];
        size_t max_rows = is_folded && total->kind != ACTIVITY_KERNEL ? 2 : style->max_rows;
        if (of_kind[total->kind]++ >= max_rows ||
            (is_folded && i > 0 && total->kind <= ACTIVITY_MEMSET && total->total_ns < device_ns / 100)) {
            hidden++;
            continue;
        }
        text_table_cell(&cells, "%s", activity_kind_names[total->kind]);
        text_table_cell(&cells, "%" PRIu64, total->count);
        const uint64_t times[] = {total->total_ns, total->total_ns / total->count, total->min_ns,
                                  total->max_ns};
        for (size_t k = 0; k < COUNT_OF(times); k++)
            text_table_cell(&cells, "%s", is_folded && k >= 2 ? "" : label_duration(times[k]).string);
        if (total->kind == ACTIVITY_KERNEL)
            text_table_cell(&cells, "%s", activity_short_name(&profile->activities, total).string);
        else
            text_table_cell(&cells, "%s", total->name);
    }
    if (profile->activities.totals.count > 0)
        text_add(out, "\nActivities:\n");
    text_table_print(out, &cells);
    if (hidden)
        text_add(out, "  ... and %zu more, which `%s` lists\n", hidden, style->more);
}
