/* The calls of ferry-nvcc's runtime, as requests to the gates. */
#include "device/simulator/interface.h"

#include "base/clock.h"
#include "device/backend/load.h"
#include "device/backend/sim/arena.h"
#include "device/backend/sim/devices.h"
#include "device/backend/sim/polling.h"
#include "device/backend/sim/sim.h"
#include "device/backend/sim/stray_access.h"
#include "device/backend/sim/watch.h"
#include "device/memory/pointer.h"
#include "device/memory/shared_context.h"
#include "device/queue/execute.h"
#include "device/queue/submit.h"
#include "device/simulator/cudart.h"
#include "device/simulator/host_access.h"
#include "profile/callsite/unwind.h"
#include "profile/region/stack.h"
#include "profile/transfer/allocations.h"
#include "profile/transfer/call_history.h"
#include "profile/transfer/counters.h"

#include <ferry/memory.h>

/* The site of a call of <ferry/cuda_compat.h>, which CUDA's own functions have no parameter for. It has no
 * file outside such a call. */
static _Thread_local ferry_site header_site;

void simulator_start(const sim_runtime *runtime)
{
    linked_cudart = *runtime;
    allocations_start();
    arena_use_margins();
    watch_share_pages(runtime->wrapped_call_bytes);
    scheduler_use_workers(runtime->on_long_wait);
    sim_set_device_count(runtime->device_count);
    backend_fix_default(&backends[BACKEND_sim]);
}

int simulator_device_count(void)
{
    return sim_device_count();
}

void simulator_select_device(int ordinal)
{
    sim_select_device(ordinal);
}

int simulator_current_device(void)
{
    return sim_current_device();
}

void simulator_count_reset(ferry_context *ctx)
{
    ctx->device->resets++;
}

unsigned simulator_resets(const ferry_context *ctx)
{
    return ctx->device->resets;
}

bool sim_has_runtime(void)
{
    return linked_cudart.run_header_call != NULL;
}

int sim_run_header_call(const ferry_cuda_call_ *call)
{
    header_site = call->site;
    int code = linked_cudart.run_header_call(call);
    header_site = (ferry_site){0};
    return code;
}

static ferry_reasons present_reason(void)
{
    return header_site.file ? FERRY_REASON_USER : FERRY_REASON_FOREIGN;
}

const call_stack *simulator_callers(void *instruction)
{
    const ferry_site *library;
    if (header_site.file && !instruction)
        return simulator_callers_of_site(header_site);
    if (!instruction)
        return interned_foreign_callers(NULL);
    call_stack found = fault_callers(&library, instruction);
    return interned_callers(&found);
}

const ferry_site *simulator_line_at(const void *instruction, bool is_running)
{
    int first = instruction && is_in_implicit_member(instruction);
    const call_stack *lines = instruction ? callers_at(instruction) : NULL;
    if (is_running && (!lines || lines->count == first || lines->frames[first]->line <= 0))
        lines = interned_foreign_callers(NULL);
    return lines && lines->count > first && lines->frames[first]->line > 0 ? lines->frames[first] : NULL;
}

const call_stack *simulator_callers_of_site(ferry_site site)
{
    return interned_callers(&(call_stack){.count = 1, .frames = {site_intern(site)}});
}

static sim_allocation allocation_of(const storage *block)
{
    return (sim_allocation){.kind = block->kind,
                            .start = block->memory,
                            .bytes = block->bytes,
                            .device = block->ctx->device->ordinal,
                            .is_registered = block->borrowed,
                            .is_from_pool = block->is_from_malloc_async};
}

sim_allocation simulator_find_allocation(const void *pointer)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(pointer);
    if (block)
        return allocation_of(block);
    if (backends[BACKEND_sim].ops->locate(pointer) != MEMORY_DEVICE)
        return (sim_allocation){.kind = MEMORY_PAGEABLE};
    int holder = storage_sim_device_at(pointer);
    if (holder < 0)
        return (sim_allocation){.kind = MEMORY_PAGEABLE, .is_unallocated = true};
    return (sim_allocation){.kind = MEMORY_DEVICE, .device = holder};
}

sim_allocation simulator_find_overlap(const void *start, size_t bytes)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find_overlap(start, bytes);
    return block ? allocation_of(block) : (sim_allocation){0};
}

typedef struct {
    sim_allocations *list;
    bool is_whole;
} allocation_listing;

static void list_allocation(const storage *block, void *data)
{
    allocation_listing *listing = data;
    listing->is_whole &= LIST_ADD(listing->list, allocation_of(block));
}

ferry_status simulator_list_allocations(sim_allocations *out)
{
    allocation_listing listing = {.list = out, .is_whole = true};
    pointers_visit(list_allocation, &listing);
    REQUIRE_MEMORY(listing.is_whole);
    return FERRY_OK;
}

static void record_allocation(const call_stack *callers, const void *start, size_t bytes, bool is_from_pool)
{
    allocation_record(&(allocation_call){.site = callers->frames[0],
                                         .callers = callers,
                                         .reason = present_reason(),
                                         .address = start,
                                         .bytes = bytes,
                                         .is_from_pool = is_from_pool});
}

static ferry_status allocate_unrecorded(ferry_site site, void **out, ferry_context *ctx, memory_kind kind,
                                        size_t bytes)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    if (kind == MEMORY_PINNED)
        return ferry_malloc_pinned_at(site, out, ctx, bytes);
    return ferry_malloc_at(site, out, ctx, bytes);
}

ferry_status simulator_allocate(void **out, ferry_context *ctx, memory_kind kind, size_t bytes,
                                bool is_from_pool)
{
    const call_stack *callers = simulator_callers(NULL);
    TRY(allocate_unrecorded(*callers->frames[0], out, ctx, kind, bytes));
    record_allocation(callers, *out, bytes, is_from_pool);
    return FERRY_OK;
}

ferry_status simulator_record_free(const void *start, ferry_context *waits_for)
{
    FREEING(start);
    return waits_for ? simulator_synchronize(waits_for, WAIT_FOR_DEVICE) : FERRY_OK;
}

ferry_status simulator_register_memory(ferry_context *ctx, memory_kind kind, void *start, size_t bytes)
{
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_borrow(&block, ctx, start, bytes));
    block->kind = kind;
    if (kind != MEMORY_DEVICE) {
        simulator_expect_polling();
        allocations_add(start, bytes, kind, simulator_callers(NULL)->frames[0]);
    }
    if (kind == MEMORY_MANAGED)
        record_allocation(simulator_callers(NULL), start, bytes, false);
    return pointer_register(block);
}

void simulator_expect_polling(void)
{
    LOCKED(&sim_lock);
    polling_expect();
}

void simulator_expect_spinning(void)
{
    LOCKED(&sim_lock);
    scheduler_expect_spinning();
}

void simulator_mark_from_pool(void *start)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(start);
    if (block)
        block->is_from_malloc_async = true;
}

void simulator_free(void *start)
{
    SCOPED(storage_release_scoped) storage *block = pointer_find(start);
    if (block && block->borrowed && block->kind == MEMORY_PINNED) {
        (void)sim_finish_queue();
        watch_forget(block->memory, block->bytes);
    }
    if (block && block->borrowed)
        hazard_forget(block->memory, block->bytes);
    if (block) {
        allocations_remove(block->memory, simulator_callers(NULL)->frames[0]);
        pointer_unregister(block);
    }
}

void simulator_install_fault_handler(void)
{
    stray_access_reclaim();
}

static bool is_exposed;

static ferry_status run_if_exposed(void)
{
    return __atomic_load_n(&is_exposed, __ATOMIC_RELAXED) ? sim_run_queue() : FERRY_OK;
}

static kernel_call call_of(const sim_kernel *kernel)
{
    return (kernel_call){.kernel = KERNEL_ROUTINE,
                         .arguments = kernel->arguments,
                         .argument_bytes = kernel->bytes,
                         .routine = {.host = kernel->run, .is_device_work = true}};
}

static ferry_status launch(ferry_context *ctx, const ferry_site *site, const sim_kernel *kernel)
{
    static const char prefix[] = "ferry.kernel.";
    char name[MAX_NAME_BYTES + 1];
    (void)snprintf(name, sizeof name, "%s%s", prefix, kernel->name);
    launch_request request = {.site = *site,
                              .region = region_register_built_in(name, "ferry.kernel"),
                              .touches = kernel->touches,
                              .is_memset = kernel->is_memset};
    if (!request.region)
        return FERRY_ERR_ARGUMENT;
    TRY(capture_allows_work(ctx));
    request.name = region_describe(request.region)->name + strlen(prefix);
    kernel_call call = call_of(kernel);
    IN_REGION(request.region);
    return submit_launch(ctx, &call, &request);
}

ferry_status simulator_launch(ferry_context *ctx, const ferry_site *site, const sim_kernel *kernel)
{
    {
        LOCKED(&shared_context_lock);
        TRY(launch(ctx, site, kernel));
    }
    return run_if_exposed();
}

ferry_status simulator_run_queue(void)
{
    return sim_run_queue();
}

bool simulator_run_stream(ferry_context *ctx)
{
    bool has_run = true;
    (void)sim_run_stream(&has_run, ctx->stream);
    return has_run;
}

ferry_status simulator_query(bool *has_run, ferry_context *ctx, bool is_for_time)
{
    if (is_for_time)
        hazard_note_timer(&ctx->stream->order);
    return sim_query_stream(has_run, ctx->stream, !is_for_time);
}

void simulator_note_poll(void)
{
    if (history_is_shared())
        history_note_call(KIND_POLL);
}

void simulator_note_spinning(const void *arguments)
{
    LOCKED(&sim_lock);
    scheduler_note_spinning(arguments);
}

ferry_status simulator_call_host(ferry_context *ctx, const ferry_site *site, void (*run)(void *), void *data)
{
    TRY(capture_allows_blocking(ctx, "a host function"));
    return sim_call_host(ctx->stream, (host_function){.run = run, .data = data, .site = site});
}

ferry_status simulator_memcpy(ferry_context *ctx, const sim_copy *copy)
{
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
    kernel_call strided;
    if (copy->strided) {
        strided = call_of(copy->strided);
        request.kernel = &strided;
        request.touches = copy->strided->touches;
    }
    TRY(submit_transfer(ctx, &request));
    return run_if_exposed();
}

void simulator_record_migration(const call_stack *callers, ferry_kinds direction, uint64_t bytes)
{
    ledger_entry entry = {.site = callers->frames[0],
                          .callers = callers,
                          .kind = direction,
                          .reason = FERRY_REASON_MANAGED,
                          .count = 1,
                          .bytes = bytes};
    transfer_record(&(transfer_scope){.entry = &entry, .guard = GUARD_AFTER, .start_ticks = clock_ticks()});
}

void simulator_record_pinned_traffic(const call_stack *callers, ferry_kinds direction, uint64_t bytes,
                                     bool is_late)
{
    ledger_entry entry = {.site = callers->frames[0],
                          .callers = callers,
                          .kind = direction,
                          .reason = FERRY_REASON_PINNED,
                          .count = 1,
                          .bytes = bytes};
    if (is_late)
        ledger_record_late(&entry);
    else
        transfer_record(
            &(transfer_scope){.entry = &entry, .guard = GUARD_ALREADY, .start_ticks = clock_ticks()});
}

bool simulator_has_report(void)
{
    return host_access_has_report();
}

ferry_status simulator_synchronize(ferry_context *ctx, sim_wait_kind kind)
{
    switch (kind) {
    case WAIT_FOR_STREAM_UNCOUNTED: return execute_uncounted_wait(ctx);
    case WAIT_FOR_DEVICE_UNCOUNTED: return execute_wait_for_device(ctx->device);
    default: return submit_wait(header_site, present_reason(), ctx, kind == WAIT_FOR_DEVICE);
    }
}

ferry_status simulator_synchronize_explicitly(ferry_context *ctx, sim_wait_kind kind)
{
    WITH_COMMAND_FACTS(&(command_facts){.wait = WAIT_EXPLICIT});
    return simulator_synchronize(ctx, kind);
}

uint64_t simulator_total_memory_bytes(const ferry_context *ctx)
{
    device_info about = {0};
    (void)ctx->backend->ops->describe(&about, 0);
    return about.memory_bytes;
}

ferry_status simulator_stream_create(void **stream, bool is_non_blocking)
{
    REQUIRE(stream, "the place for the stream is NULL");
    ferry_context *ctx;
    TRY(shared_stream_create(&ctx));
    if (is_non_blocking && ctx->backend->is_simulated)
        simulator_stream_set_non_blocking(ctx);
    *stream = ferry_stream(ctx);
    return FERRY_OK;
}

ferry_status simulator_stream_destroy(void *stream)
{
    REQUIRE(shared_stream_forget(stream), "the stream %p was not created through Ferry", stream);
    return FERRY_OK;
}

bool simulator_is_stream(const void *stream)
{
    const device *opened = devices_opened();
    LOCKED(&device_lock);
    for (const device *each = opened; each; each = each->next)
        for (size_t i = 0; each->backend->is_simulated && i < each->contexts.count; i++)
            if (each->contexts.items[i]->stream == stream)
                return true;
    return false;
}

ferry_status simulator_stream_wait_stream(ferry_context *ctx, ferry_context *other)
{
    return ctx->backend->ops->stream_wait_stream(ctx->stream, other->stream);
}

void simulator_stream_set_non_blocking(ferry_context *ctx)
{
    ctx->stream->is_non_blocking = true;
}

ferry_status simulator_event_record(ferry_context *event_ctx, ferry_context *ctx, bool takes_time)
{
    return sim_record_event(event_ctx->stream, ctx->stream, takes_time);
}

uint64_t simulator_event_ns(const ferry_context *event_ctx)
{
    LOCKED(&sim_lock);
    return event_ctx->stream->reached_ns;
}

void simulator_stream_detach(ferry_context *ctx)
{
    sim_detach_stream(ctx->stream);
}

ferry_status simulator_expose_memory(ferry_context *ctx)
{
    __atomic_store_n(&is_exposed, true, __ATOMIC_RELAXED);
    TRY(sim_run_queue());
    return ctx->backend->ops->expose(true);
}
