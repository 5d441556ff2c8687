/* Printing ledger rows as a table, and their totals by kind. */
#include "profile/ledger/print.h"

#include "base/text_table.h"

#include <inttypes.h>

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
void path_print(text *out, const region_path *path)
{
    if (!path)
        return;
    path_print(out, path->parent);
    text_add(out, "%s%s", path->parent ? "/" : "", path->region->name);
}

const char *transfer_note(const ledger_entry *row)
{
    if (row->reason == FERRY_REASON_FOREIGN && row->may_block)
        return "foreign, may block";
    if (row->reason != FERRY_REASON_USER)
        return reason_name(row->reason);
    return row->may_block ? "may block" : "";
}

void transfer_rows_print(text *out, const transfer_rows *rows, size_t max_rows)
{
    static const text_column columns[] = {{"kind", COLUMN_LEFT},     {"count", COLUMN_RIGHT},
                                          {"bytes", COLUMN_RIGHT},   {"waited", COLUMN_RIGHT},
                                          {"note", COLUMN_LEFT},     {"region", COLUMN_CUT_START},
                                          {"site", COLUMN_CUT_START}};
    SCOPED_TABLE(cells, columns);
    SCOPED_TEXT(path);
    for (size_t i = 0; i < rows->count && i < max_rows; i++) {
        const ledger_entry *row = &rows->items[i];
        text_clear(&path);
        path_print(&path, row->path);
        text_table_cell(&cells, "%s", kind_name(row->kind));
        text_table_cell(&cells, "%" PRIu64, row->count);
        text_table_cell(&cells, "%s", row->kind == FERRY_WAIT ? "-" : label_bytes(row->bytes).string);
        text_table_cell(&cells, "%s", label_duration(row->waited).string);
        text_table_cell(&cells, "%s", transfer_note(row));
        text_table_cell(&cells, "%s", text_string(&path));
        text_table_cell(&cells, "%s", label_site(row->site).string);
    }
    text_table_print(out, &cells);
}

void transfer_caller_print(text *out, const ledger_entry *row)
{
    const call_stack *stack = row->callers;
    if (!stack || stack->count < 2 || row->site != stack->frames[0] || !(stack->may_wrap & 1))
        return;
    text_add(out, "  ");
    text_add_terminal(out, row->site->function);
    text_add(out, " was called from ");
    text_add_terminal(out, label_site(stack->frames[1]).string);
    text_add(out, "\n");
}

void transfer_stacks_print(text *out, const transfer_rows *stacks, size_t max_rows)
{
    for (size_t i = 0; i < stacks->count && i < max_rows; i++) {
        const ledger_entry *row = &stacks->items[i];
        text_add(out, "%s  %" PRIu64 " %s", i ? "" : "Call stacks, innermost first, with the site marked:\n",
                 row->count, kind_name(row->kind));
        if (row->kind != FERRY_WAIT)
            text_add(out, " (%s)", label_bytes(row->bytes).string);
        for (int k = 0; k < row->callers->count; k++) {
            const ferry_site *frame = row->callers->frames[k];
            text_add(out, "\n    %c ", frame == row->site ? '>' : ' ');
            text_add_terminal(out, label_site(frame).string);
            text_add(out, "%s", frame->line > 0 ? " in " : "");
            text_add_terminal(out, frame->line > 0 ? frame->function : "");
        }
        text_add(out, "\n");
    }
    if (stacks->count > max_rows)
        text_add(out, "  ... and %zu smaller\n", stacks->count - max_rows);
}

void transfer_totals_print(text *out, const transfer_rows *rows)
{
    enum { WRAP_AFTER = 60 };
    size_t line_start = out->bytes.count;
    const char *separator = "Transfers:";
    for (ferry_kinds kind = 1; kind & ALL_KINDS; kind <<= 1) {
        uint64_t count = 0, bytes = 0;
        for (size_t i = 0; i < rows->count; i++) {
            count += rows->items[i].kind == kind ? rows->items[i].count : 0;
            bytes += rows->items[i].kind == kind ? rows->items[i].bytes : 0;
        }
        if (count == 0)
            continue;
        text_add(out, "%s", separator);
        if (out->bytes.count - line_start > WRAP_AFTER) {
            line_start = out->bytes.count + 1;
            text_add(out, "\n          ");
        }
        text_add(out, " %" PRIu64 " %s", count, kind_name(kind));
        if (kind != FERRY_WAIT)
            text_add(out, " (%s)", label_bytes(bytes).string);
        separator = ",";
    }
    text_add(out, rows->count ? "\n" : "Transfers: none\n");
}

void ledger_limits_print(text *out, const ledger_snapshot *snapshot)
{
    if (snapshot->unlisted)
        text_add(out, "Memory ran out, so %" PRIu64 " more are not listed.\n", snapshot->unlisted);
    if (snapshot->host_only)
        text_add(out,
                 "The host backend has no transfers to or from a device. FERRY_BACKEND=sim shows them.\n");
}
