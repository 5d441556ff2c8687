/* Ledger rows as text. */
#ifndef LEDGER_PRINT_H
#define LEDGER_PRINT_H

#include "base/text.h"
#include "ledger/entry.h"

/** Add a path as "step/push", not escaped. */
void path_print(text *out, const region_path *path);

/** Add a table of at most `most` rows, each ending in file:line. */
void transfer_rows_print(text *out, const transfer_rows *rows, size_t most);

/** Add a line of totals by kind, then at most `most` rows; `more` is the flag that would list the rest. */
void ledger_snapshot_print(text *out, const ledger_snapshot *view, size_t most, const char *more);

#endif
