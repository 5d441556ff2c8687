/* Choosing each transfer's site among its callers: the line that a maintainer would change. */
#ifndef PROFILE_LEDGER_WRAPPERS_H
#define PROFILE_LEDGER_WRAPPERS_H

#include "profile/ledger/entry.h"

/** Move each row's site outwards past the wrappers on its stack. A wrapper is a short function whose line the
 * rows reach from several lines of the program. */
ferry_status transfer_rows_skip_wrappers(transfer_rows *rows);

/** The snapshot's `stacks` hold all its rows. Add them up by site into `rows`, and keep only those with
 * callers. */
ferry_status snapshot_join_callers(ledger_snapshot *out);

#endif
