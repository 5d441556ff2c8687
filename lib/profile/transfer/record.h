/* The step after a transfer has run: it goes into the ledger and the trace. */
#ifndef PROFILE_TRANSFER_RECORD_H
#define PROFILE_TRANSFER_RECORD_H

#include "base/clock.h"
#include "profile/analysis/timeline.h"
#include "profile/region/registry.h"
#include "profile/region/trace_buffer.h"
#include "profile/transfer/counters.h"

/** Record a transfer that has already run, with no guard check, and return its row. `call` has its start, in
 * ticks, and any time that Ferry spent around it. */
static inline row_number record_transfer(const ledger_entry *entry, transfer_span call)
{
    uint64_t start = call.start;
    call.row = ledger_record(entry);
    if (timeline_is_on()) {
        call.end = start + entry->waited_ticks;
        call.own_after = (uint32_t)clock_ticks_since(call.end);
        timeline_add_call(call, entry->bytes);
    }
    if (tracing_is_on && profile_is_recording())
        event_add(&(event){.type = EVENT_TRANSFER,
                           .thread = event_thread(),
                           .name = kind_name(entry->kind),
                           .category = reason_name(entry->reason),
                           .start = start,
                           .end = start + entry->waited_ticks,
                           .bytes = entry->bytes,
                           .site = entry->site});
    return call.row;
}

#endif
