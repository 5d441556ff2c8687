/* The transfer gate: every copy and wait is checked against the guards, executed inside its region, and
 * recorded in the ledger. */
#include "device/queue/submit.h"

#include "base/clock.h"
#include "device/backend/sim/in_flight.h"
#include "device/backend/sim/sim.h"
#include "device/queue/device_time.h"
#include "device/queue/execute.h"
#include "profile/callsite/unwind.h"
#include "profile/region/stack.h"

static bool read_destination(void *to, void *upload)
{
    const command *item = upload;
    copy_call download = {.to = to,
                          .from = item->copy->to,
                          .bytes = item->copy->bytes,
                          .direction = FERRY_TO_HOST,
                          .blocking = true};
    return execute(&(command){.ctx = item->ctx, .entry.reason = REASON_PROFILER, .copy = &download}) ==
           FERRY_OK;
}

/* Execute a copy for --find-waste. Uncounted waits before and after it make the measured time that of the
 * copy alone, and make the host's side readable: an upload's before the copy, and a download's after it. */
static ferry_status execute_examined(transfer_scope *scope, command *item)
{
    const copy_call *copy = item->copy;
    bool uploads = copy->direction == FERRY_TO_DEVICE;
    examined_copy examined = {.host = uploads ? copy->from : copy->to,
                              .fills_new_memory = item->flags.fills_new_memory};
    if (!item->flags.through_temporary)
        examined.device = uploads ? copy->to : copy->from;

    in_flight_begin_profiling();
    ferry_status status = execute_profiler_wait(item->ctx);
    if (status == FERRY_OK && uploads)
        transfer_examine(&examined, copy->bytes, read_destination, item);
    in_flight_end_profiling();
    TRY(status);

    scope->start_ticks = clock_ticks();
    TRY(device_time_execute(item));

    in_flight_begin_profiling();
    status = execute_profiler_wait(item->ctx);
    scope->waited_ticks = clock_ticks_since(scope->start_ticks);
    if (status == FERRY_OK && !uploads)
        transfer_examine(&examined, copy->bytes, NULL, NULL);
    in_flight_end_profiling();
    TRY(status);
    waste_examine(&item->entry, &examined);
    return FERRY_OK;
}

/* On sim, it is known whether the stream's work waits for the host. */
static bool can_wait_for(const ferry_context *ctx)
{
    bool has_run = true;
    if (ctx->backend->is_simulated)
        (void)sim_run_stream(&has_run, ctx->stream);
    return has_run;
}

static ferry_status run_and_record(command *item, ferry_region region)
{
    if (item->entry.reason == REASON_PROFILER)
        return execute(item);
    transfer_scope scope = {.entry = &item->entry, .region = region};
    if (item->copy && item->copy->blocking)
        scope.call_kind = SPAN_BLOCKING_CALL;
    if (item->entry.reason & UNSTOPPABLE_REASONS)
        scope.guard = GUARD_AFTER;
    TRY(transfer_begin(&scope));
    ferry_status status;
    if (scope.is_examined && !item->kernel && can_wait_for(item->ctx))
        status = execute_examined(&scope, item);
    else if (item->copy)
        status = device_time_execute(item);
    else
        status = execute(item);
    transfer_end(&scope, status == FERRY_OK);
    return status;
}

transfer_request transfer_of_pointers(copy_call asked, memory_kind to, memory_kind from)
{
    bool must_block = copy_must_block(to, from);
    transfer_request request = {
        .copy = asked, .may_block = must_block && !asked.blocking, .is_async = !asked.blocking};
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
                              .blocks = copy->blocking && !request->is_async && ctx->backend->is_device &&
                                        (copy->direction & (FERRY_TO_DEVICE | FERRY_TO_HOST)),
                              .count = 1,
                              .bytes = copy->bytes},
                    .kernel = request->kernel,
                    .copy = copy,
                    .flags = request->flags};
    if (ctx->capture) {
        IN_REGION(transfer_region(copy->direction));
        return capture_add(ctx->capture, &item);
    }
    TRY(run_and_record(&item, transfer_region(copy->direction)));
    bool has_waited = copy->blocking && copy->direction == FERRY_TO_HOST;
    return has_waited ? context_take_fault(ctx) : FERRY_OK;
}

ferry_status submit_wait(ferry_site site, ferry_reasons reason, ferry_context *ctx, bool whole_device)
{
    TRY(capture_allows_blocking(ctx, "a wait"));
    if (ctx->backend->is_device) {
        command item = {
            .ctx = ctx,
            .entry = {.site = site_intern(site), .kind = FERRY_WAIT, .reason = reason, .count = 1},
            .flags.whole_device = whole_device};
        if (reason == FERRY_REASON_FOREIGN) {
            item.entry.callers = interned_foreign_callers(NULL);
            item.entry.site = item.entry.callers->frames[0];
        }
        TRY(run_and_record(&item, transfer_region(FERRY_WAIT)));
    } else {
        IN_REGION(transfer_region(FERRY_WAIT)); /* no entry, but the same tree on every backend */
    }
    return whole_device ? device_take_fault(ctx->device) : context_take_fault(ctx);
}

void submit_unrefusable_wait(const ferry_site *site, ferry_context *ctx, bool whole_device)
{
    command item = {.ctx = ctx,
                    .entry = {.site = site, .kind = FERRY_WAIT, .reason = FERRY_REASON_USER, .count = 1},
                    .flags.whole_device = whole_device};
    transfer_scope scope = {.entry = &item.entry, .guard = GUARD_AFTER};
    (void)transfer_begin(&scope);
    transfer_end(&scope, execute(&item) == FERRY_OK);
}

void submit_wait_for_devices(void)
{
    /* Not from inside a launch or a foreign call: either may be part of a CUDA capture, which a wait would
     * break. */
    if (current_origin != ORIGIN_PROGRAM)
        return;
    for (const device *each = devices_opened(); each; each = each->next)
        (void)execute_wait_for_device(each); /* the program's next wait reports a device's error */
}
