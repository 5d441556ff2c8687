/* Adding the program's calls to the history (ledger/history.h), each with its call path. All of these return
 * at once unless the history is kept. */
#ifndef PROFILE_TRANSFER_CALL_HISTORY_H
#define PROFILE_TRANSFER_CALL_HISTORY_H

#include "profile/ledger/history.h"

/** A `site` is the interned line of one of Ferry's own calls, or NULL to take that from the stack too.
 * `kernel` is anything but 0 that is the same for each launch of one kernel, or 0 for a graph. */
void history_note_launch(const ferry_site *site, uint64_t kernel) PRIVATE_EXPORT(history_note_launch);

/** Around sim's launch of a CUDA graph, which is one launch as on a GPU, and not one for each of its kernels.
 */
void history_begin_graph(void) PRIVATE_EXPORT(history_begin_graph);
void history_end_graph(void) PRIVATE_EXPORT(history_end_graph);

/** For KIND_POLL and KIND_STEP. */
void history_note_call(ferry_kinds kind) PRIVATE_EXPORT(history_note_call);

/** A wait that is in no ledger, but that the program asked for through a timer or a solver. `which` tells
 * apart those of one line, such as a timer's first and last. */
void history_note_wait(const ferry_site *site, const void *which) PRIVATE_EXPORT(history_note_wait);

/** Call this with no lock of the profiler held. */
void history_note_transfer(const ledger_entry *entry, bool is_late);

#endif
