/* The guards, region, ledger entry and trace event of a copy or a wait, and reading its contents. */
#include "profile/transfer/transfer.h"

#include "base/clock.h"
#include "profile/analysis/timeline.h"
#include "profile/callsite/unwind.h"
#include "profile/check/guard.h"
#include "profile/region/stack.h"
#include "profile/region/trace_buffer.h"
#include "profile/transfer/allocations.h"
#include "profile/transfer/counters.h"

#include <stdlib.h>
#include <string.h>

static ferry_region regions[KIND_COUNT];

void transfer_start(void)
{
    for (int i = 0; i < KIND_COUNT; i++) {
        const char *tag = 1U << i == FERRY_WAIT ? "ferry.sync" : "ferry.copy";
        char name[64];
        (void)snprintf(name, sizeof name, "%s.%s", tag, kind_name(1U << i));
        regions[i] = region_register_built_in(name, tag);
    }
}

ferry_region transfer_region(ferry_kinds kind)
{
    return regions[__builtin_ctz(kind)];
}

ferry_status transfer_begin(transfer_scope *scope)
{
    ledger_entry *entry = scope->entry;
    if (scope->guard == GUARD_BEFORE) {
        entry->path = region_open_path();
        if (keeps_callers)
            entry->callers = callers_of(entry->site);
        TRY(guard_admit(entry));
    }
    if (scope->region)
        ferry_region_begin(scope->region);
    if (entry) {
        region_note_site(scope->region, entry->site);
        scope->is_examined = finds_waste && (entry->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
                             (entry->reason & (FERRY_REASON_USER | FERRY_REASON_FOREIGN));
    }
    scope->start_ticks = clock_ticks();
    return FERRY_OK;
}

static void add_to_timeline(const transfer_scope *scope, row_number row)
{
    uint64_t end_ticks = scope->start_ticks + scope->waited_ticks;
    span_kind kind = scope->entry->kind == FERRY_WAIT ? SPAN_BLOCKING_CALL : scope->call_kind;
    timeline_add_call((timeline_span){.start = (int64_t)scope->start_ticks,
                                      .end = (int64_t)end_ticks,
                                      .own_before = scope->overhead_ticks,
                                      .own_after = (uint32_t)clock_ticks_since(end_ticks),
                                      .row = row,
                                      .kind = kind},
                      scope->entry->bytes);
}

void transfer_record(const transfer_scope *scope)
{
    ledger_entry *entry = scope->entry;
    entry->waited_ticks = scope->waited_ticks;
    if (scope->guard != GUARD_BEFORE)
        entry->path = region_open_path();
    if (scope->guard == GUARD_AFTER)
        (void)guard_admit(entry);
    row_number allocated_by = 0;
    entry->facts.frees = entry->kind == FERRY_WAIT && allocation_is_being_freed(&allocated_by);
    row_number row = ledger_record(entry);
    if (timeline_is_on())
        add_to_timeline(scope, allocated_by ? allocated_by : row);
    if (tracing_is_on && profile_is_recording())
        event_add(&(event){.type = EVENT_TRANSFER,
                           .thread = event_thread(),
                           .name = kind_name(entry->kind),
                           .category = reason_name(entry->reason),
                           .start = scope->start_ticks,
                           .end = scope->start_ticks + scope->waited_ticks,
                           .bytes = entry->bytes,
                           .site = entry->site});
}

void transfer_end(transfer_scope *scope, bool has_run)
{
    if (scope->waited_ticks == 0)
        scope->waited_ticks = clock_ticks_since(scope->start_ticks);
    if (has_run)
        transfer_record(scope);
    if (scope->region)
        (void)ferry_region_end(scope->region);
}

void transfer_pass_region(const region_path **path, ferry_region region, bool begins)
{
    const region_info *passed = region_describe(region);
    if (passed->watched && begins)
        guards_enter(passed);
    if (passed->watched && !begins)
        guards_leave(passed);
    if (passed->built_in)
        return;
    LOCKED(&region_lock);
    if (begins)
        *path = path_table_extend(&live_paths, *path, passed);
    else if (*path)
        *path = (*path)->parent;
}

ferry_status transfer_check_ahead(const region_path *path, ledger_entry entry)
{
    entry.path = path;
    return guard_admit(&entry);
}

bool transfer_changes_nothing(const void *host, size_t bytes, device_reader *read, void *upload)
{
    void *held = malloc(bytes);
    bool is_same = held && read(held, upload) && memcmp(held, host, bytes) == 0;
    free(held);
    return is_same;
}

void transfer_examine(examined_copy *copy, size_t bytes, device_reader *read, void *upload)
{
    copy->contents = hash_contents(copy->host, bytes);
    if (read && !copy->fills_new_memory && waste_has_seen(copy->contents))
        copy->changed_nothing = transfer_changes_nothing(copy->host, bytes, read, upload);
}
