/* Contexts: a device and one stream. The layers above keep their state for a context in it, and free that
 * state through hooks, so that this layer calls none of them. */
#ifndef DEVICE_CONTEXT_CONTEXT_H
#define DEVICE_CONTEXT_CONTEXT_H

#include "device/context/device.h"

#include <ferry/graph.h>

typedef struct storage storage;

typedef void context_close_hook(ferry_context *ctx);
enum { MAX_CLOSE_HOOKS = 5 };

struct ferry_context {
    const backend *backend;
    device *device;
    backend_stream *stream; /* set to NULL, under device_lock, once it is closed */
    fault *fault_slot;
    size_t place;   /* in the device's list of contexts, under device_lock */
    int references; /* keep the stream open */
    /* Keep only this struct allocated. All the references together hold one, and so does each block of
     * storage that lists the context as a reader. */
    int weak_references;
    context_close_hook *close_hooks[MAX_CLOSE_HOOKS];

    LIST(storage *) workspaces; /* workspace.h */
    size_t workspaces_in_use;
    LIST(storage *) pool;            /* pool.h */
    fault_sink latest_launch;        /* lib/device/queue: named in the message of a device's error */
    ferry_graph *capture;            /* lib/device/queue: the graph being captured, or NULL */
    struct device_timer *timer;      /* lib/device/queue: NULL until work on it is first timed */
    LIST(storage *) staging_buffers; /* lib/device/interop: those that are not in use */
    bool allows_fallback, checks_indices, deposits_repeat; /* lib/array/user_kernel */
};

/** Open a context on a device of a loaded backend. With `adopted`, it uses the user's stream that this points
 * to. */
ferry_status context_open(ferry_context **out, const backend *on, int ordinal, void *const *adopted);

/** Open one for internal use. It does not count as the program's having used that backend. */
ferry_status context_open_internal(ferry_context **out, const backend *on, int ordinal, void *const *adopted);
ferry_status context_open_host(ferry_context **out);

ferry_context *context_retain(ferry_context *ctx);

/** NULL is allowed. The last release calls the hooks, waits for the stream and closes it. */
void context_release(ferry_context *ctx);
void context_release_weak(ferry_context *ctx);

static inline void context_release_scoped(ferry_context *const *ctx)
{
    context_release(*ctx);
}

/** Have `hook` called at the last release, while the stream is still open. Adding it twice adds it once. */
void context_on_close(ferry_context *ctx, context_close_hook *hook);

/** Call `visit` on every open context, with no lock held. */
void contexts_visit(void (*visit)(ferry_context *));

/** After a wait: return the error that a kernel on this context has reported, if any, and clear it. */
ferry_status context_take_fault(ferry_context *ctx);
/** The same for the first of a device's contexts that has one. */
ferry_status device_take_fault(const device *waited_for);

#endif
