/* Ledger rows as text. */
#ifndef PROFILE_LEDGER_PRINT_H
#define PROFILE_LEDGER_PRINT_H

#include "base/text_table.h"
#include "profile/ledger/entry.h"

/** Add a path as "step/push", not escaped. */
void path_print(text *out, const region_path *path);

/** Add a table of at most `max_rows` rows, each ending in file:line. */
void transfer_rows_print(text *out, const transfer_rows *rows, size_t max_rows)
    PRIVATE_EXPORT(transfer_rows_print);

/** If the row's site is in a short function, which may be a wrapper, add a line that names its caller. */
void transfer_caller_print(text *out, const ledger_entry *row);

/** Add at most `max_rows` rows, each with its whole stack. Nothing if there are none. */
void transfer_stacks_print(text *out, const transfer_rows *stacks, size_t max_rows);

/** The columns of a table of transfers, and the cells of one row. A column of empty cells is left out. */
enum { TRANSFER_COLUMNS = 8 };
extern const text_column transfer_columns[TRANSFER_COLUMNS];
void transfer_row_add_cells(text_table *cells, const ledger_entry *row, const char *cost, const char *waited);

/** Add "5 to_host (40 B)", or "5 wait". */
void transfer_amount_print(text *out, ferry_kinds kind, uint64_t count, uint64_t bytes);

/** Add a line of totals by kind. */
void transfer_totals_print(text *out, const transfer_rows *rows);

/** Add a line for each reason why the snapshot may lack transfers. */
void ledger_limits_print(text *out, const ledger_snapshot *snapshot);

#endif
