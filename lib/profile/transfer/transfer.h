/* Recording a copy or a wait, whoever makes it. transfer_begin asks the guards, opens the region and starts
 * the clock. transfer_end stops the clock, enters the transfer into the ledger and the trace, and closes the
 * region. */
#ifndef PROFILE_TRANSFER_TRANSFER_H
#define PROFILE_TRANSFER_TRANSFER_H

#include "profile/analysis/savings.h"
#include "profile/analysis/waste.h"

/** Register the regions of copies and waits. Called at start-up. */
void transfer_start(void);

/** The region of one kind of copy, or of a wait. */
ferry_region transfer_region(ferry_kinds kind) PRIVATE_EXPORT(transfer_region);

/** How a call of CUDA that copies waits for the device. */
static inline span_kind cuda_copy_call_kind(const ledger_entry *copy, bool is_async, bool is_pageable)
{
    enum { SMALL_UPLOAD_BYTES = 64 << 10 }; /* which an asynchronous call takes along */
    if (copy->kind == FERRY_DEVICE_COPY || (is_async && !is_pageable))
        return SPAN_CALL;
    if (copy->kind != FERRY_TO_DEVICE || !is_pageable)
        return SPAN_BLOCKING_CALL;
    return is_async && copy->bytes <= SMALL_UPLOAD_BYTES ? SPAN_CALL : SPAN_STAGING_CALL;
}

/** When the guards learn of a transfer. */
typedef enum {
    GUARD_BEFORE,  /* as it begins, and they may refuse it */
    GUARD_AFTER,   /* it cannot be stopped, so they only report it once it has run */
    GUARD_ALREADY, /* by transfer_check_ahead */
} guard_timing;

typedef struct {
    /** The caller gives the site, kind, reason, count and bytes. With GUARD_AFTER it may be NULL until it is
     * recorded. */
    ledger_entry *entry;
    ferry_region region; /* or 0 for none */
    guard_timing guard;
    span_kind call_kind;     /* how a copy's call waits */
    uint32_t overhead_ticks; /* that Ferry spent on it before it began, if known */
    /* transfer_begin sets these. A caller that waits for the profiler's sake may measure the times itself. */
    bool is_examined; /* --find-waste wants its contents: see transfer_examine */
    uint64_t start_ticks, waited_ticks;
} transfer_scope;

/** After FERRY_ERR_FORBIDDEN, the transfer must neither run nor be ended. */
ferry_status transfer_begin(transfer_scope *scope) PRIVATE_EXPORT(transfer_begin);

/** It is recorded only if it `has_run`. */
void transfer_end(transfer_scope *scope, bool has_run) PRIVATE_EXPORT(transfer_end);

/** Record one whose entry is known only afterwards: a migration, or each copy of a foreign call. */
void transfer_record(const transfer_scope *scope) PRIVATE_EXPORT(transfer_record);

/* A graph's transfers are all checked before any of it runs. Its steps are passed to these in order, with a
 * `path` that starts as region_open_path(). No region is opened, but the guards on each apply. */
void transfer_pass_region(const region_path **path, ferry_region region, bool begins)
    PRIVATE_EXPORT(transfer_pass_region);
ferry_status transfer_check_ahead(const region_path *path, ledger_entry entry)
    PRIVATE_EXPORT(transfer_check_ahead);

/* For --find-waste. */

/** Downloads the destination of an upload into `to`, uncounted. False if it could not. */
typedef bool device_reader(void *to, void *upload);

/** Before an upload: whether its destination holds these bytes already. Only reading it back can tell, since
 * kernels that Ferry never sees may have written there. */
bool transfer_changes_nothing(const void *host, size_t bytes, device_reader *read, void *upload)
    PRIVATE_EXPORT(transfer_changes_nothing);

/** Hash the host's side of a copy: before an upload, or after a download, for which `read` is NULL. Only
 * bytes that were copied before can be waste, so only for those is the destination read back. */
void transfer_examine(examined_copy *copy, size_t bytes, device_reader *read, void *upload)
    PRIVATE_EXPORT(transfer_examine);

#endif
