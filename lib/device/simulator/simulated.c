/* The calls of ferry-nvcc's runtime, as requests to the gates. */
#include "device/simulator/simulated.h"

#include "array/operation.h"
#include "array/pointer.h"
#include "base/clock.h"
#include "device/backend/sim/in_flight.h"
#include "device/backend/sim/sim.h"
#include "device/interop/shared_context.h"
#include "device/queue/execute.h"
#include "device/queue/submit.h"
#include "profile/callsite/unwind.h"

static _Thread_local ferry_site header_site; /* with no file outside a call of the header's */

static ferry_cuda_runtime_ *cudart;

void simulator_register(ferry_cuda_runtime_ *runtime)
{
    cudart = runtime;
}

bool sim_has_runtime(void)
{
    return cudart != NULL;
}

int sim_run_header_call(const ferry_cuda_call_ *call)
{
    header_site = call->site;
    int code = cudart(call);
    header_site = (ferry_site){0};
    return code;
}

static ferry_reasons present_reason(void)
{
    return header_site.file ? FERRY_REASON_USER : FERRY_REASON_FOREIGN;
}

static const call_stack *interned_or_unknown(const call_stack *stack)
{
    static const ferry_site nowhere = {.file = "?", .function = "?"};
    static const call_stack unknown = {.count = 1, .frames = {&nowhere}};
    const call_stack *known = call_stack_intern(stack);
    return known ? known : &unknown;
}

const call_stack *simulated_callers(void *instruction)
{
    const ferry_site *library;
    if (header_site.file && !instruction)
        return simulated_line(header_site);
    if (!instruction)
        return interned_foreign_callers(NULL);
    call_stack found = fault_callers(&library, instruction);
    return interned_or_unknown(&found);
}

const call_stack *simulated_line(ferry_site site)
{
    return interned_or_unknown(&(call_stack){.count = 1, .frames = {site_intern(site)}});
}

located_memory simulated_locate(const void *pointer)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(pointer);
    if (!block)
        return (located_memory){.kind = backends[BACKEND_sim].ops->locate(pointer)};
    return (located_memory){.kind = block->kind,
                            .start = block->memory,
                            .bytes = block->bytes,
                            .is_adopted = block->borrowed,
                            .frees_async = block->frees_async};
}

ferry_status simulated_adopt(ferry_context *ctx, located_memory added)
{
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_borrow(&block, ctx, added.start, added.bytes));
    block->kind = added.kind;
    return pointer_register(block);
}

void simulated_set_frees_async(void *start)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(start);
    if (block)
        block->frees_async = true;
}

void simulated_release(void *start)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(start);
    if (block && block->borrowed && block->kind == MEMORY_PINNED) {
        (void)sim_run_queue();
        in_flight_forget(block->memory, block->bytes);
    }
    if (block)
        pointer_unregister(block);
}

static kernel_call call_of(const simulated_work *work)
{
    return (kernel_call){.kernel = KERNEL_ROUTINE,
                         .arguments = work->arguments,
                         .argument_bytes = work->bytes,
                         .routine = {.host = work->run, .is_device_work = !work->runs_at_once}};
}

static ferry_status launch(ferry_context *ctx, const ferry_site *site, const simulated_work *work)
{
    char name[MAX_NAME_BYTES + 1];
    (void)snprintf(name, sizeof name, KERNEL_PREFIX "%s", work->name);
    built_in_region region = {.tag = "ferry.kernel",
                              .handle = region_register_built_in(name, "ferry.kernel")};
    TRY(region.handle ? capture_allows_work(ctx) : FERRY_ERR_ARGUMENT);
    region.name = region_describe(region.handle)->name;
    OPERATION_IN(op, *site, &region);
    operation_runs_on(&op, ctx);
    kernel_call call = call_of(work);
    return operation_launch(&op, &call);
}

ferry_status simulated_launch(ferry_context *ctx, const ferry_site *site, const simulated_work *work)
{
    if (work->runs_at_once)
        return launch(ctx, site, work);
    LOCKED(&shared_context_lock);
    return launch(ctx, site, work);
}

ferry_status simulated_transfer(ferry_context *ctx, const simulated_copy *copy)
{
    kernel_call strided = copy->strided ? call_of(copy->strided) : (kernel_call){0};
    transfer_request request = transfer_of_pointers(
        (copy_call){.to = copy->to, .from = copy->from, .bytes = copy->bytes, .blocking = !copy->is_async},
        copy->to_kind, copy->from_kind);
    request.site = *copy->callers->frames[0];
    request.reason = present_reason();
    bool is_pageable = copy->to_kind == MEMORY_PAGEABLE || copy->from_kind == MEMORY_PAGEABLE;
    request.may_block &= is_pageable;
    if (request.reason == FERRY_REASON_FOREIGN) {
        request.callers = copy->callers;
        request.pageable = is_pageable;
    }
    request.kernel = copy->strided ? &strided : NULL;
    return submit_transfer(ctx, &request);
}

void submit_migration(const call_stack *callers, ferry_kinds direction, uint64_t bytes)
{
    ledger_entry entry = {.site = callers->frames[0],
                          .callers = callers,
                          .kind = direction,
                          .reason = FERRY_REASON_MANAGED,
                          .count = 1,
                          .bytes = bytes};
    transfer_record(&(transfer_scope){.entry = &entry, .guard = GUARD_AFTER, .start_ticks = clock_ticks()});
}

ferry_status simulated_wait(ferry_context *ctx, simulated_wait_kind kind)
{
    switch (kind) {
    case WAIT_FOR_STREAM_UNCOUNTED: return execute_profiler_wait(ctx);
    case WAIT_FOR_DEVICE_UNCOUNTED: return execute_wait_for_device(ctx->device);
    default: return submit_wait(header_site, present_reason(), ctx, kind == WAIT_FOR_DEVICE);
    }
}

uint64_t simulated_capacity(const ferry_context *ctx)
{
    device_info about = {0};
    (void)ctx->backend->ops->describe(&about, 0);
    return about.memory_bytes;
}

void simulated_follow(ferry_context *ctx, ferry_context *other)
{
    (void)ctx->backend->ops->stream_wait_stream(ctx->stream, other->stream);
}

void simulated_set_non_blocking(ferry_context *ctx)
{
    sim_set_non_blocking(ctx->stream);
}

void simulated_detach(ferry_context *ctx)
{
    in_flight_detach(ctx->stream);
}

ferry_status simulated_expose(ferry_context *ctx)
{
    return ctx->backend->ops->expose(true);
}
