/* Opening contexts, counting their references, and closing them. */
#include "device/context/context.h"

#include "base/settings.h"
#include "device/backend/load.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/state.h"

#include <ferry/memory.h>

ferry_status context_open_internal(ferry_context **out, const backend *on, int ordinal, void *const *adopted)
{
    WITH_ORIGIN(ORIGIN_FERRY);
    backend_stream *stream;
    TRY(on->ops->open_stream(&stream, ordinal, adopted));
    LOCKED(&device_lock);
    device *opened = device_find(on, ordinal);
    ferry_context *ctx = opened ? malloc(sizeof *ctx) : NULL;
    if (!ctx || !LIST_ADD(&opened->contexts, ctx)) {
        free(ctx);
        on->ops->close_stream(stream);
        return OUT_OF_MEMORY();
    }
    *ctx = (ferry_context){.backend = on,
                           .device = opened,
                           .stream = stream,
                           .fault_slot = on->ops->fault_slot(stream),
                           .checks_indices = setting_or(SETTING_CHECK_INDICES, on->is_simulated),
                           .deposits_repeat = setting_or(SETTING_REPEATABLE_DEPOSITS, false),
                           .place = opened->contexts.count - 1,
                           .references = 1,
                           .weak_references = 1};
    *out = ctx;
    return FERRY_OK;
}

ferry_status context_open(ferry_context **out, const backend *on, int ordinal, void *const *adopted)
{
    TRY(context_open_internal(out, on, ordinal, adopted));
    ledger_note_backend(on->is_device);
    if (on->is_simulated)
        ledger_note_simulator();
    return FERRY_OK;
}

ferry_status context_open_host(ferry_context **out)
{
    int count;
    TRY(backend_load(&count, &backends[BACKEND_host]));
    return context_open_internal(out, &backends[BACKEND_host], 0, NULL);
}

ferry_status ferry_open(ferry_context **out, const char *name)
{
    REQUIRE_OUTPUT(out, "context");
    const backend *on;
    int ordinal;
    TRY(backend_choose(&on, &ordinal, name));
    if (!on->is_device && (!name || !backend_named(name)))
        checks_mark(MARK_HOST_DEFAULT);
    return context_open(out, on, ordinal, NULL);
}

ferry_status ferry_open_stream(ferry_context **out, ferry_context *parent)
{
    REQUIRE_OUTPUT(out, "context");
    REQUIRE(parent, "the parent context is NULL");
    return context_open(out, parent->backend, parent->device->ordinal, NULL);
}

ferry_status ferry_adopt_stream(ferry_context **out, ferry_context *parent, void *stream)
{
    REQUIRE_OUTPUT(out, "context");
    REQUIRE(parent, "the parent context is NULL");
    return context_open(out, parent->backend, parent->device->ordinal, &stream);
}

void *ferry_stream(const ferry_context *ctx)
{
    return ctx ? ctx->backend->ops->native_stream(ctx->stream) : NULL;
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

void context_on_close(ferry_context *ctx, context_close_hook *hook)
{
    for (int i = 0; i < MAX_CLOSE_HOOKS; i++) {
        context_close_hook *found = NULL;
        if (__atomic_compare_exchange_n(&ctx->close_hooks[i], &found, hook, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == hook)
            return;
    }
    abort(); /* the library has more kinds of hook than MAX_CLOSE_HOOKS */
}

/* The stream is drained first, because other streams no longer wait for one that is NULL. */
static backend_stream *retire_stream(ferry_context *ctx)
{
    if (!device_is_gone(ctx->device))
        (void)ctx->backend->ops->drain_stream(ctx->stream);
    LOCKED(&device_lock);
    device *owner = ctx->device;
    ferry_context *last = owner->contexts.items[--owner->contexts.count];
    owner->contexts.items[ctx->place] = last;
    last->place = ctx->place;
    backend_stream *stream = ctx->stream;
    ctx->stream = NULL;
    return stream;
}

void context_release(ferry_context *ctx)
{
    if (!ctx || __atomic_sub_fetch(&ctx->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    WITH_ORIGIN(ORIGIN_FERRY);
    for (int i = 0; i < MAX_CLOSE_HOOKS && ctx->close_hooks[i]; i++)
        ctx->close_hooks[i](ctx);
    ctx->backend->ops->close_stream(retire_stream(ctx));
    context_release_weak(ctx);
}

const char *ferry_backend_name(const ferry_context *ctx)
{
    return ctx ? ctx->backend->name : "";
}

int ferry_device_number(const ferry_context *ctx)
{
    return ctx ? ctx->device->ordinal : 0;
}
