/* The step after a transfer has run: it goes into the ledger and the trace. */
#ifndef QUEUE_RECORD_H
#define QUEUE_RECORD_H

#include "base/clock.h"
#include "ledger/ledger.h"
#include "region/registry.h"
#include "region/trace_buffer.h"

/** Record a transfer that has already run, with no guard check. It began at `start`, in ticks. */
static inline void record_transfer(const ledger_entry *entry, uint64_t start)
{
    ledger_record(entry);
    if (tracing_is_on && profile_is_recording())
        event_add(&(event){.type = EVENT_TRANSFER,
                           .thread = event_thread(),
                           .name = kind_name(entry->kind),
                           .category = reason_name(entry->reason),
                           .start = start,
                           .end = start + entry->waited,
                           .bytes = entry->bytes,
                           .site = entry->site});
}

#endif
