/* The process's ledger, and the counters that listen to it. */
#ifndef LEDGER_LEDGER_H
#define LEDGER_LEDGER_H

#include "ledger/entry.h"

/** Guards everything in lib/ledger that threads share. Never take region_lock while holding it. */
extern pthread_mutex_t ledger_lock;

/** This thread's number, from 1. Unlike a pthread_t, never given to a later thread. Call under ledger_lock.
 */
uint64_t ledger_thread(void);

/** Count a transfer that has happened. */
void ledger_record(const ledger_entry *entry);

/** Told of each context that opens, so that reports know whether anything could have been transferred. */
void ledger_note_backend(bool is_device);
bool ledger_saw_device(void);
bool ledger_saw_backend(void);

typedef struct {
    transfer_rows rows;
    uint64_t unlisted; /* entries for whose row there was no memory */
    bool host_only;    /* no entry is a device's, and there are the host's, or no device was opened */
} ledger_snapshot;

/** The rows of a counter, or with NULL of the whole process. */
ferry_status ledger_take_snapshot(ledger_snapshot *out, const ferry_counter *counter);
void ledger_snapshot_free(ledger_snapshot *view);

/** Forget the process's transfers so far. */
void ledger_reset(void);

/** In the child of a fork, under ledger_lock: forget the parent's transfers. */
void ledger_after_fork(void);

#endif
