/* A profile's transfers as text, the most costly first. */
#include "profile/report/report.h"

#include "profile/analysis/cost.h"
#include "profile/ledger/print.h"

#include <stdlib.h>

static void add_row(text_table *cells, const ledger_snapshot *all, const ledger_entry *row,
                    const report_style *style)
{
    SCOPED_TEXT(cost);
    if (row->facts.frees >= row->count)
        text_add(&cost, "a free");
    else if (row->facts.for_copies >= row->count)
        text_add(&cost, "in copy");
    else
        text_add(&cost, "%s%s", cost_is_measured(all, row) ? "" : "~",
                 label_duration(cost_ns(all, row)).string);
    transfer_row_add_cells(cells, row, text_string(&cost),
                           style->has_details ? label_duration(row->waited_ns).string : "");
}

void print_transfers(text *out, const profile_snapshot *profile, const report_style *style)
{
    const ledger_snapshot *all = &profile->transfers;
    SCOPED_TABLE(cells, transfer_columns);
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
