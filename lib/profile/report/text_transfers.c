/* A profile's transfers as text, the most costly first. */
#include "profile/report/report.h"

#include "base/text_table.h"
#include "profile/analysis/cost.h"
#include "profile/ledger/print.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_row(text_table *cells, const ledger_snapshot *all, const ledger_entry *row,
                    const report_style *style)
{
    SCOPED_TEXT(path);
    path_print(&path, row->path);
    text_table_cell(cells, "%s", kind_name(row->kind));
    text_table_cell(cells, "%" PRIu64, row->count);
    text_table_cell(cells, "%s", row->kind == FERRY_WAIT ? "-" : label_bytes(row->bytes).string);
    if (row->facts.for_copies >= row->count)
        text_table_cell(cells, "in copy");
    else
        text_table_cell(cells, "%s%s", cost_is_measured(all, row) ? "" : "~",
                        label_duration(cost_ns(all, row)).string);
    text_table_cell(cells, "%s", style->has_details ? label_duration(row->waited).string : "");
    text_table_cell(cells, "%s", transfer_note(row));
    text_table_cell(cells, "%s", text_string(&path));
    text_table_cell(cells, "%s", label_site(row->site).string);
}

void print_transfers(text *out, const profile_snapshot *profile, const report_style *style)
{
    static const text_column columns[] = {{"kind", COLUMN_LEFT},        {"count", COLUMN_RIGHT},
                                          {"bytes", COLUMN_RIGHT},      {"cost", COLUMN_RIGHT},
                                          {"waited", COLUMN_SPARE},     {"note", COLUMN_LEFT},
                                          {"region", COLUMN_CUT_START}, {"site", COLUMN_CUT_START}};
    const ledger_snapshot *all = &profile->transfers;
    SCOPED_TABLE(cells, columns);
    size_t *order = transfer_rows_by_cost(all), shown = 0;
    out->failed |= !order;
    uint64_t all_ns = 0;
    bool has_model = false;
    for (size_t i = 0; i < all->rows.count; i++)
        add_figure_to(&all_ns, cost_ns(all, &all->rows.items[i]));
    for (; order && shown < all->rows.count && shown < style->max_rows; shown++) {
        const ledger_entry *row = &all->rows.items[order[shown]];
        if (style->folds && all->rows.count > style->max_rows && cost_ns(all, row) < all_ns / 100 &&
            shown > 0)
            break;
        has_model |= !cost_is_measured(all, row);
        add_row(&cells, all, row, style);
    }
    free(order);
    text_add(out, "\n");
    transfer_totals_print(out, &all->rows);
    text_table_print(out, &cells);
    if (shown > 0 && shown < all->rows.count)
        text_add(out, "  ... and %zu cheaper, which `%s` lists\n", all->rows.count - shown, style->more);
    if (has_model)
        text_add(out, "~ is by a model, not measured: " COST_MODEL_TEXT ".\n");
    ledger_limits_print(out, all);
}
