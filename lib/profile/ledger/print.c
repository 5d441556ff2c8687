/* Printing ledger rows as a table, and their totals by kind. */
#include "profile/ledger/print.h"

#include <inttypes.h>

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
void path_print(text *out, const region_path *path)
{
    if (!path)
        return;
    path_print(out, path->parent);
    text_add(out, "%s%s", path->parent ? "/" : "", path->region->name);
}

static const char *transfer_note(const ledger_entry *row)
{
    if (row->reason == FERRY_REASON_FOREIGN && row->may_block)
        return "foreign, may block";
    if (row->reason != FERRY_REASON_USER)
        return reason_name(row->reason);
    return row->may_block ? "may block" : "";
}

const text_column transfer_columns[TRANSFER_COLUMNS] = {
    {"kind", COLUMN_LEFT},        {"count", COLUMN_RIGHT},   {"bytes", COLUMN_RIGHT},
    {"cost", COLUMN_RIGHT},       {"waited", COLUMN_SPARE},  {"note", COLUMN_LEFT},
    {"region", COLUMN_CUT_START}, {"site", COLUMN_CUT_START}};

void transfer_row_add_cells(text_table *cells, const ledger_entry *row, const char *cost, const char *waited)
{
    SCOPED_TEXT(path);
    path_print(&path, row->path);
    text_table_cell(cells, "%s", kind_name(row->kind));
    text_table_cell(cells, "%" PRIu64, row->count);
    text_table_cell(cells, "%s", row->kind == FERRY_WAIT ? "-" : label_bytes(row->bytes).string);
    text_table_cell(cells, "%s", cost);
    text_table_cell(cells, "%s", waited);
    text_table_cell(cells, "%s", transfer_note(row));
    text_table_cell(cells, "%s", text_string(&path));
    text_table_cell(cells, "%s", label_site(row->site).string);
}

void transfer_amount_print(text *out, ferry_kinds kind, uint64_t count, uint64_t bytes)
{
    text_add(out, "%" PRIu64 " %s", count, kind_name(kind));
    if (kind != FERRY_WAIT)
        text_add(out, " (%s)", label_bytes(bytes).string);
}

void transfer_rows_print(text *out, const transfer_rows *rows, size_t max_rows)
{
    SCOPED_TABLE(cells, transfer_columns);
    for (size_t i = 0; i < rows->count && i < max_rows; i++)
        transfer_row_add_cells(&cells, &rows->items[i], "", label_duration(rows->items[i].waited_ns).string);
    text_table_print(out, &cells);
}

void transfer_caller_print(text *out, const ledger_entry *row)
{
    const call_stack *stack = row->callers;
    if (!stack || stack->count < 2 || row->site != stack->frames[0] || !(stack->may_wrap & 1))
        return;
    text_add_line(out, "  %s was called from %s", row->site->function, label_site(stack->frames[1]).string);
}

void transfer_stacks_print(text *out, const transfer_rows *stacks, size_t max_rows)
{
    for (size_t i = 0; i < stacks->count && i < max_rows; i++) {
        const ledger_entry *row = &stacks->items[i];
        text_add(out, "%s  ", i ? "" : "Call stacks, innermost first, with the site marked:\n");
        transfer_amount_print(out, row->kind, row->count, row->bytes);
        text_add(out, "\n");
        for (int k = 0; k < row->callers->count; k++) {
            const ferry_site *frame = row->callers->frames[k];
            text_add_line(out, frame->line > 0 ? "    %c %s in %s" : "    %c %s",
                          frame == row->site ? '>' : ' ', label_site(frame).string, frame->function);
        }
    }
    if (stacks->count > max_rows)
        text_add(out, "  ... and %zu smaller\n", stacks->count - max_rows);
}

/* It stands apart, so that the other totals are those of a GPU, which does not see it. */
static void pinned_total_print(text *out, const transfer_rows *rows)
{
    ledger_entry read = {0}, written = {0};
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        if (row->reason == FERRY_REASON_PINNED)
            entry_add(row->kind == FERRY_TO_DEVICE ? &read : &written, row);
    if (read.count > 0 || written.count > 0)
        text_add(out, "Besides, kernels read %s and wrote %s of pinned host memory.\n",
                 label_bytes(read.bytes).string, label_bytes(written.bytes).string);
}

void transfer_totals_print(text *out, const transfer_rows *rows)
{
    enum { WRAP_AFTER = 60 };
    size_t first = out->bytes.count, line_start = first;
    const char *separator = "Transfers:";
    for (ferry_kinds kind = 1; kind & ALL_KINDS; kind <<= 1) {
        ledger_entry sum = {0};
        for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++)
            if (row->kind == kind && row->reason != FERRY_REASON_PINNED)
                entry_add(&sum, row);
        if (sum.count == 0)
            continue;
        text_add(out, "%s", separator);
        if (out->bytes.count - line_start > WRAP_AFTER) {
            line_start = out->bytes.count + 1;
            text_add(out, "\n          ");
        }
        text_add(out, " ");
        transfer_amount_print(out, kind, sum.count, sum.bytes);
        separator = ",";
    }
    text_add(out, out->bytes.count > first ? "\n" : "Transfers: none\n");
    pinned_total_print(out, rows);
}

void ledger_limits_print(text *out, const ledger_snapshot *snapshot)
{
    if (snapshot->unlisted)
        text_add(out, "Memory ran out, so %" PRIu64 " more are not listed.\n", snapshot->unlisted);
    if (snapshot->host_only)
        text_add(out,
                 "The host backend has no transfers to or from a device. FERRY_BACKEND=sim shows them.\n");
}
