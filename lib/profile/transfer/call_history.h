/* Adding the program's calls to the history (ledger/history.h), each with its call path. All of these return
 * at once unless the history is kept. */
#ifndef PROFILE_TRANSFER_CALL_HISTORY_H
#define PROFILE_TRANSFER_CALL_HISTORY_H

#include "profile/ledger/history.h"

/** A `site` is the interned line of one of Ferry's own calls, or NULL to take that from the stack too.
 * `kernel` is anything but 0 that is the same for each launch of one kernel, or 0 for a graph. */
void history_note_launch(const ferry_site *site, uint64_t kernel) PRIVATE_EXPORT(history_note_launch);

/** A call that is in no ledger: KIND_POLL, KIND_STEP, or a FERRY_WAIT that the program
 * asked for through a timer or a solver. */
void history_note_call(ferry_kinds kind, const ferry_site *site) PRIVATE_EXPORT(history_note_call);

/** Call this with no lock of the profiler held. */
void history_note_transfer(const ledger_entry *entry, bool is_late);

#endif
