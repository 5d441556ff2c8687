/* What the ledger's files share: their lock, the numbering of threads, and whether a device was ever used. */
#ifndef PROFILE_LEDGER_STATE_H
#define PROFILE_LEDGER_STATE_H

#include "base/lock.h"

/** Guards the counters, the open calls and histories of a budget, the guards' log and the hashes of recent
 * copies. */
extern mutex ledger_lock;

/** This thread's number, from 1. Unlike a pthread_t, never given to a later thread. Call under ledger_lock.
 */
uint64_t ledger_thread(void);

/** Told of each context that opens, so that reports know whether anything could have been transferred. */
void ledger_note_backend(bool is_device) PRIVATE_EXPORT(ledger_note_backend);
bool ledger_saw_device(void);
bool ledger_saw_backend(void);
void ledger_note_simulator(void) PRIVATE_EXPORT(ledger_note_simulator);
bool ledger_saw_simulator(void);
void ledger_note_aware_mpi(void) PRIVATE_EXPORT(ledger_note_aware_mpi);
bool ledger_saw_aware_mpi(void);

#endif
