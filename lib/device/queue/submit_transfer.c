/* The transfer gate: every copy and wait is checked against the guards, executed inside its region, and
 * recorded in the ledger. */
#include "device/queue/submit.h"

#include "device/backend/sim/in_flight.h"
#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "profile/analysis/waste.h"
#include "profile/callsite/unwind.h"
#include "profile/check/guard.h"
#include "profile/region/stack.h"
#include "profile/transfer/record.h"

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

static ferry_status execute_timed(uint64_t *start, command *item)
{
    *start = clock_ticks();
    TRY(item->copy ? device_time_execute(item) : execute(item));
    item->entry.waited_ticks = clock_ticks_since(*start);
    return FERRY_OK;
}

/* Reads the destination back, since kernels that Ferry never sees may have written there. */
static bool device_already_holds(const command *upload)
{
    const copy_call *copy = upload->copy;
    void *held = malloc(copy->bytes);
    command peek = {.ctx = upload->ctx,
                    .entry = {.reason = REASON_PROFILER},
                    .copy = &(copy_call){.to = held,
                                         .from = copy->to,
                                         .bytes = copy->bytes,
                                         .direction = FERRY_TO_HOST,
                                         .blocking = true}};
    bool same = held && execute(&peek) == FERRY_OK && memcmp(held, copy->from, copy->bytes) == 0;
    free(held);
    return same;
}

/* Wait for the stream, and then hash the copy's bytes if the host has them: an upload's before the copy, and
 * a download's after it. */
static ferry_status wait_and_examine(examined_copy *examined, command *item, const uint64_t *start)
{
    const copy_call *copy = item->copy;
    bool uploads = copy->direction == FERRY_TO_DEVICE, has_run = start != NULL;
    in_flight_begin_profiling();
    ferry_status status = execute_profiler_wait(item->ctx);
    if (has_run)
        item->entry.waited_ticks = clock_ticks_since(*start);
    if (status == FERRY_OK && uploads != has_run) {
        examined->contents = hash_contents(examined->host, copy->bytes);
        examined->changed_nothing = uploads && !item->flags.fills_new_memory &&
                                    waste_has_seen(examined->contents) && device_already_holds(item);
    }
    in_flight_end_profiling();
    return status;
}

/* Execute a copy for --find-waste. Uncounted waits before and after it make the measured time that of the
 * copy alone, and make its contents readable for hashing. */
static ferry_status execute_examined(uint64_t *start, command *item)
{
    const copy_call *copy = item->copy;
    bool uploads = copy->direction == FERRY_TO_DEVICE;
    const void *on_device = uploads ? copy->to : copy->from;
    examined_copy examined = {.host = uploads ? copy->from : copy->to,
                              .device = item->flags.through_temporary ? NULL : on_device,
                              .fills_new_memory = item->flags.fills_new_memory};
    TRY(wait_and_examine(&examined, item, NULL));
    TRY(execute_timed(start, item));
    TRY(wait_and_examine(&examined, item, start));
    waste_examine(&item->entry, &examined);
    return FERRY_OK;
}

static void find_callers(ledger_entry *entry)
{
    if (entry->reason != FERRY_REASON_FOREIGN) {
        entry->callers = keeps_callers ? callers_of(entry->site) : NULL;
    } else if (!entry->callers) {
        entry->callers = interned_foreign_callers(NULL);
        entry->site = entry->callers->frames[0];
    }
}

static ferry_status admit_and_run(command *item, ferry_region region)
{
    if (item->entry.reason == REASON_PROFILER)
        return execute(item);
    item->entry.path = region_open_path();
    find_callers(&item->entry);
    ferry_status admitted = guard_admit(&item->entry);
    TRY(item->entry.reason & UNSTOPPABLE_REASONS ? FERRY_OK : admitted);
    IN_REGION(region);
    bool examines = finds_waste && (item->entry.kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)) &&
                    (item->entry.reason & (FERRY_REASON_USER | FERRY_REASON_FOREIGN)) && !item->kernel;
    region_note_site(region, item->entry.site);
    uint64_t start;
    TRY(examines ? execute_examined(&start, item) : execute_timed(&start, item));
    record_transfer(&item->entry, (transfer_span){.start = start});
    return FERRY_OK;
}

transfer_request transfer_of_pointers(copy_call asked, memory_kind to, memory_kind from)
{
    bool must_block = copy_must_block(to, from);
    transfer_request request = {.copy = asked, .may_block = must_block && !asked.blocking};
    request.copy.direction = copy_direction(to, from);
    request.copy.blocking = (asked.blocking || must_block) && !(to == MEMORY_DEVICE && from == MEMORY_DEVICE);
    request.flags.waits_first = asked.blocking && request.copy.direction == FERRY_TO_DEVICE;
    return request;
}

ferry_status submit_transfer(ferry_context *ctx, const transfer_request *request)
{
    copy_call placed = request->copy, *copy = &placed;
    placed.site = site_intern(request->site);
    TRY(copy->blocking ? capture_allows_blocking(ctx, "a blocking copy") : capture_allows_work(ctx));
    if (copy->bytes == 0)
        return FERRY_OK;
    command item = {.ctx = ctx,
                    .entry = {.site = placed.site,
                              .callers = request->callers,
                              .pageable = request->pageable,
                              .kind = ctx->backend->is_device ? copy->direction : FERRY_HOST_COPY,
                              .reason = request->reason,
                              .may_block = request->may_block,
                              .count = 1,
                              .bytes = copy->bytes},
                    .kernel = request->kernel,
                    .copy = copy,
                    .flags = request->flags};
    if (ctx->capture) {
        IN_REGION(transfer_region(copy->direction));
        return capture_add(ctx->capture, &item);
    }
    TRY(admit_and_run(&item, transfer_region(copy->direction)));
    return copy->blocking && copy->direction == FERRY_TO_HOST ? context_take_fault(ctx) : FERRY_OK;
}

void submit_migration(const call_stack *callers, ferry_kinds direction, uint64_t bytes)
{
    ledger_entry entry = {.site = callers->frames[0],
                          .callers = callers,
                          .path = region_open_path(),
                          .kind = direction,
                          .reason = FERRY_REASON_MANAGED,
                          .count = 1,
                          .bytes = bytes};
    (void)guard_admit(&entry);
    record_transfer(&entry, (transfer_span){.start = clock_ticks()});
}

ferry_status submit_wait(ferry_site site, ferry_reasons reason, ferry_context *ctx, bool whole_device)
{
    TRY(capture_allows_blocking(ctx, "a wait"));
    if (ctx->backend->is_device) {
        command item = {
            .ctx = ctx,
            .entry = {.site = site_intern(site), .kind = FERRY_WAIT, .reason = reason, .count = 1},
            .flags.whole_device = whole_device};
        TRY(admit_and_run(&item, transfer_region(FERRY_WAIT)));
    } else {
        IN_REGION(transfer_region(FERRY_WAIT)); /* no entry, but the same tree on every backend */
    }
    return whole_device ? device_take_fault(ctx->device) : context_take_fault(ctx);
}

void submit_unrefusable_wait(const ferry_site *site, ferry_context *ctx, bool whole_device)
{
    command item = {.ctx = ctx,
                    .entry = {.site = site,
                              .path = region_open_path(),
                              .kind = FERRY_WAIT,
                              .reason = FERRY_REASON_USER,
                              .count = 1},
                    .flags.whole_device = whole_device};
    uint64_t start;
    (void)guard_admit(&item.entry);
    if (execute_timed(&start, &item) == FERRY_OK)
        record_transfer(&item.entry, (transfer_span){.start = start});
}

void submit_wait_for_devices(void)
{
    /* Not from inside a launch or a foreign call: either may be part of a CUDA capture, which a wait would
     * break. */
    for (const device *each = current_origin == ORIGIN_PROGRAM ? devices_opened() : NULL; each;
         each = each->next)
        (void)execute_wait_for_device(each); /* the program's next wait reports a device's error */
}
