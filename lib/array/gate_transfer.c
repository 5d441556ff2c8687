#include "array/gate.h"

#include "base/clock.h"
#include "ledger/guard.h"
#include "ledger/ledger.h"
#include "ledger/site.h"
#include "profile/region.h"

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

static ferry_region region_of(ferry_kinds kind)
{
    return regions[__builtin_ctz(kind)];
}

/* A device's error comes back from a later call, so name the work that it may belong to. */
static ferry_status explain(ferry_status status, const ferry_context *ctx)
{
    const fault_sink *latest = &ctx->latest_launch;
    REQUIRE_OR(status, status != FERRY_ERR_DEVICE || !latest->site,
               "%s; the latest kernel was %s, queued at %s:%d", ferry_last_error(), latest->operation,
               latest->site->file, latest->site->line);
    return status;
}

ferry_status transfer_execute(const work *item)
{
    const ferry_context *ctx = item->ctx;
    if (item->kernel)
        return launch_execute(item);
    return explain(item->copy ? ctx->backend->transfer_gate.copy(ctx->stream, item->copy)
                              : ctx->backend->transfer_gate.wait(ctx->stream),
                   ctx);
}

void transfer_record(const work *item, uint64_t ticks)
{
    ledger_entry entry = item->entry;
    entry.path = region_open_path();
    entry.ticks = ticks;
    ledger_record(&entry);
}

static ferry_status pass(work *item, ferry_region region)
{
    if (item->entry.reason == REASON_PROFILER)
        return transfer_execute(item);
    item->entry.path = region_open_path();
    TRY(guard_admit(&item->entry));
    IN_REGION(region);
    uint64_t start = clock_ticks();
    TRY(transfer_execute(item));
    item->entry.ticks = clock_ticks_since(start);
    ledger_record(&item->entry);
    return FERRY_OK;
}

ferry_status transfer_copy(ferry_context *ctx, const transfer_request *request)
{
    const copy_call *copy = &request->copy;
    TRY(copy->blocking ? capture_allows_blocking(ctx, "a blocking copy") : capture_allows_work(ctx));
    if (copy->bytes == 0)
        return FERRY_OK;
    work item = {ctx,
                 {site_intern(request->site), NULL,
                  ctx->backend->is_device ? copy->direction : FERRY_HOST_COPY, request->reason,
                  request->may_block, .count = 1, .bytes = copy->bytes},
                 request->kernel,
                 copy,
                 request->fills_new_memory};
    if (ctx->capture) {
        IN_REGION(region_of(copy->direction));
        return capture_add(ctx->capture, &item);
    }
    TRY(pass(&item, region_of(copy->direction)));
    bool waited = copy->blocking && copy->direction == FERRY_TO_HOST && request->reason != REASON_PROFILER;
    return waited ? context_take_fault(ctx) : FERRY_OK;
}

ferry_status transfer_wait(ferry_site site, ferry_context *ctx, ferry_reasons reason)
{
    TRY(capture_allows_blocking(ctx, "a wait"));
    if (ctx->backend->is_device) {
        work item = {ctx, {site_intern(site), NULL, FERRY_WAIT, reason, .count = 1}};
        TRY(pass(&item, region_of(FERRY_WAIT)));
    } else {
        IN_REGION(region_of(FERRY_WAIT)); /* no entry, but the same tree on every backend */
    }
    return reason == REASON_PROFILER ? FERRY_OK : context_take_fault(ctx);
}

ferry_status transfer_wait_for_device(const device *which)
{
    return which->backend->transfer_gate.wait_for_device(which->ordinal);
}

void transfer_wait_for_devices(void)
{
    for (const device *each = devices_opened(); each; each = each->next)
        (void)transfer_wait_for_device(each); /* the program's next wait reports a device's error */
}
