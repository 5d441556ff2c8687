/* Choosing each transfer's site among its callers: the line that a maintainer would change. */
#ifndef LEDGER_WRAPPERS_H
#define LEDGER_WRAPPERS_H

#include "ledger/entry.h"

/** Move each row's site outwards past the wrappers on its stack. A wrapper is a short function whose line the
 * rows reach from several lines of the program. */
ferry_status transfer_rows_skip_wrappers(transfer_rows *rows);

/** Fill in a snapshot's rows and stacks from a tally, with sites that are chosen so. */
ferry_status tally_past_wrappers(ledger_snapshot *out, const tally *totals, double tick_ns);

#endif
