/* The process's ledger, and the counters that listen to it. */
#ifndef PROFILE_TRANSFER_COUNTERS_H
#define PROFILE_TRANSFER_COUNTERS_H

#include "profile/ledger/entry.h"
#include "profile/ledger/state.h"

/** Count a transfer that has happened. Returns its row in the process's totals, or 0 if it has none. */
row_number ledger_record(const ledger_entry *entry);

/** The same for one that a tool reports long after it ran, on any thread. It belongs to no region. */
void ledger_record_late(const ledger_entry *entry) PRIVATE_EXPORT(ledger_record_late);

/** Add a row of another process's to this process's totals. */
void ledger_adopt(const ledger_entry *row);

/** The rows of a counter, or with NULL of the whole process. */
ferry_status ledger_take_snapshot(ledger_snapshot *out, const ferry_counter *counter)
    PRIVATE_EXPORT(ledger_take_snapshot);

/** Forget the process's transfers so far. */
void ledger_reset(void);

/** In the child of a fork, under ledger_lock: forget the parent's transfers. */
void ledger_after_fork(void);

#endif
