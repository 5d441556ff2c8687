/* Finding copies that need not have been made, by the hashes of their contents. */
#ifndef PROFILE_ANALYSIS_WASTE_H
#define PROFILE_ANALYSIS_WASTE_H

#include "base/text.h"
#include "profile/ledger/entry.h"

/** Fails in a build without xxHash. Called at start-up. */
ferry_status waste_start(void);

extern bool finds_waste PRIVATE_EXPORT(finds_waste);

typedef struct {
    uint64_t low, high;
} content_hash;

content_hash hash_contents(const void *data, size_t bytes);

/** A copy between host and device. */
typedef struct {
    content_hash contents;
    const void *host, *device;
    bool fills_new_memory;
    bool is_foreign;      /* so that whether its memory is new is not known */
    bool changed_nothing; /* an upload whose destination already held these bytes */
} examined_copy;

/** Whether a recent copy had these contents. If not, an upload of them cannot be waste. */
bool waste_has_seen(content_hash contents);

/** Call before the entry is recorded. If it is a wasted upload, its facts then say so. */
void waste_examine(ledger_entry *entry, const examined_copy *copy) PRIVATE_EXPORT(waste_examine);

/** Count any entry, under ledger_lock, so that the report can say how many copies were not examined. */
void waste_count(const ledger_entry *entry);

/** Add the lines of a snapshot's rows that wasted copies, and say if some were not examined. */
void describe_waste(text *out, const transfer_rows *rows);

/** In the child of a fork, under ledger_lock. */
void waste_after_fork(void);

#endif
