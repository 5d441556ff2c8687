#include "device/context.h"

#include "backend/load.h"
#include "device/storage.h"
#include "queue/device_time.h"
#include "queue/submit.h"

#include "ledger/ledger.h"

#include <ferry/memory.h>
#include <inttypes.h>
#include <stdlib.h>

pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;

static device *devices;

device *devices_opened(void)
{
    return __atomic_load_n(&devices, __ATOMIC_ACQUIRE);
}

/* Under device_lock. */
static device *find_device(const backend *on, int ordinal)
{
    device *found = devices;
    while (found && (found->backend != on || found->ordinal != ordinal))
        found = found->next;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (device){on, ordinal, .next = devices};
        __atomic_store_n(&devices, found, __ATOMIC_RELEASE);
    }
    return found;
}

static ferry_status create(ferry_context **out, const backend *on, int ordinal, void *const *adopted)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    backend_stream *stream;
    TRY(on->open_stream(&stream, ordinal, adopted));
    LOCKED(&device_lock);
    device *opened = find_device(on, ordinal);
    ferry_context *ctx = opened ? malloc(sizeof *ctx) : NULL;
    if (!ctx || !LIST_ADD(&opened->contexts, ctx)) {
        free(ctx);
        on->close_stream(stream);
        return OUT_OF_MEMORY();
    }
    *ctx = (ferry_context){on, opened, stream, on->fault_slot(stream), .references = 1, .weak_references = 1};
    *out = ctx;
    return FERRY_OK;
}

ferry_status context_open(ferry_context **out, const backend *on, int ordinal, void *const *adopted)
{
    TRY(create(out, on, ordinal, adopted));
    ledger_note_backend(on->is_device);
    return FERRY_OK;
}

ferry_status context_open_internal(ferry_context **out, const backend *on, int ordinal)
{
    return create(out, on, ordinal, NULL);
}

ferry_status context_open_host(ferry_context **out)
{
    const backend *on;
    int count;
    TRY(backend_load(&on, &count, BACKEND_HOST));
    return create(out, on, 0, NULL);
}

ferry_status ferry_open(ferry_context **out, const char *name)
{
    REQUIRE(out, "the place for the context is NULL");
    *out = NULL;
    const backend *on;
    int ordinal;
    TRY(backend_choose(&on, &ordinal, name));
    return context_open(out, on, ordinal, NULL);
}

ferry_status ferry_open_stream(ferry_context **out, ferry_context *parent)
{
    REQUIRE(out, "the place for the context is NULL");
    *out = NULL;
    REQUIRE(parent, "the parent context is NULL");
    return context_open(out, parent->backend, parent->device->ordinal, NULL);
}

ferry_status ferry_adopt_stream(ferry_context **out, ferry_context *parent, void *stream)
{
    REQUIRE(out, "the place for the context is NULL");
    *out = NULL;
    REQUIRE(parent, "the parent context is NULL");
    return context_open(out, parent->backend, parent->device->ordinal, &stream);
}

void *ferry_stream(const ferry_context *ctx)
{
    return ctx ? ctx->backend->native_stream(ctx->stream) : NULL;
}

ferry_context *context_retain(ferry_context *ctx)
{
    __atomic_add_fetch(&ctx->references, 1, __ATOMIC_RELAXED);
    return ctx;
}

/* A context without references is closing, and must not be revived. */
static bool try_retain(ferry_context *ctx)
{
    int count = __atomic_load_n(&ctx->references, __ATOMIC_RELAXED);
    while (count > 0 && !__atomic_compare_exchange_n(&ctx->references, &count, count + 1, true,
                                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        continue;
    return count > 0;
}

void contexts_visit(void (*visit)(ferry_context *))
{
    LIST(ferry_context *) open = {0};
    for (const device *each = devices_opened(); each; each = each->next) {
        LOCKED(&device_lock);
        for (size_t i = 0; i < each->contexts.count && LIST_RESERVE(&open, open.count + 1); i++)
            if (try_retain(each->contexts.items[i]))
                open.items[open.count++] = each->contexts.items[i];
    }
    for (size_t i = 0; i < open.count; i++) {
        visit(open.items[i]);
        context_release(open.items[i]);
    }
    free(open.items);
}

void context_release_weak(ferry_context *ctx)
{
    if (__atomic_sub_fetch(&ctx->weak_references, 1, __ATOMIC_ACQ_REL) == 0)
        free(ctx);
}

/* Once its work is done, nothing needs to follow it any more. */
static backend_stream *retire_stream(ferry_context *ctx)
{
    if (!device_is_gone(ctx->device))
        (void)execute(&(command){ctx, {.reason = REASON_PROFILER}});
    LOCKED(&device_lock);
    device *owner = ctx->device;
    for (size_t i = 0; i < owner->contexts.count; i++)
        if (owner->contexts.items[i] == ctx)
            owner->contexts.items[i] = owner->contexts.items[--owner->contexts.count];
    backend_stream *stream = ctx->stream;
    ctx->stream = NULL;
    return stream;
}

void context_release(ferry_context *ctx)
{
    if (!ctx || __atomic_sub_fetch(&ctx->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    WITH_ORIGIN(ORIGIN_FERRY);
    timeline_close(ctx);
    for (size_t i = 0; i < ctx->temporaries.capacity; i++)
        storage_release(ctx->temporaries.items[i]);
    free(ctx->temporaries.items);
    for (size_t i = 0; i < ctx->spare_buffers.count; i++)
        storage_release(ctx->spare_buffers.items[i]);
    free(ctx->spare_buffers.items);
    ctx->backend->close_stream(retire_stream(ctx));
    context_release_weak(ctx);
}

void ferry_close(ferry_context *ctx)
{
    if (ctx && ctx->capture)
        (void)ferry_capture_end(NULL, ctx);
    context_release(ctx);
}

const char *ferry_backend_name(const ferry_context *ctx)
{
    return ctx ? ctx->backend->name : "";
}

int ferry_device_number(const ferry_context *ctx)
{
    return ctx ? ctx->device->ordinal : 0;
}

ferry_status ferry_sync_at(ferry_site site, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    return submit_wait(site, FERRY_REASON_USER, ctx, false);
}

ferry_status ferry_sync_device_at(ferry_site site, ferry_context *ctx)
{
    REQUIRE(ctx, "the context is NULL");
    return submit_wait(site, FERRY_REASON_USER, ctx, true);
}

ferry_status context_take_fault(ferry_context *ctx)
{
    fault found = *ctx->fault_slot;
    if (found.kind == FAULT_NONE || !found.site ||
        !found.operation) /* another thread's kernel may be writing it */
        return FERRY_OK;
    *ctx->fault_slot = (fault){0};
    bool negative = found.value_is_signed && (int64_t)found.value < 0;
    if (found.kind == FAULT_OVERFLOW)
        error_set("%" PRIu64 " rows do not fit in %" PRIu64 ", so the last were dropped", found.value,
                  found.limit);
    else
        error_set("the %s %s%" PRIu64 " is outside [0, %" PRIu64 ")",
                  found.kind == FAULT_KEY ? "key" : "index", negative ? "-" : "",
                  negative ? -found.value : found.value, found.limit);
    return FAIL(FERRY_ERR_ARGUMENT, "%s, queued at %s:%d: %s", found.operation, found.site->file,
                found.site->line, ferry_last_error());
}

ferry_status device_take_fault(const device *waited_for)
{
    LOCKED(&device_lock);
    for (size_t i = 0; i < waited_for->contexts.count; i++)
        TRY(context_take_fault(waited_for->contexts.items[i]));
    return FERRY_OK;
}
