/* Contexts, and what those on one device share. */
#ifndef DEVICE_CONTEXT_H
#define DEVICE_CONTEXT_H

#include "backend/backend.h"
#include "base/list.h"
#include "base/lock.h"

#include <ferry/graph.h>

typedef struct storage storage;

/** A device that has been opened. It lasts until exit. */
typedef struct device {
    const backend *backend;
    int ordinal;
    uint64_t bytes, peak_bytes, allocations; /* the allocation gate's, changed atomically */
    uint64_t copy_rate;                      /* 0 until it is measured */
    LIST(ferry_context *) contexts;          /* those that are open; under device_lock */
    struct device *next;
} device;

/** After a reset by the program, none of the device's queues or memory may be touched. */
static inline bool device_is_gone(const device *which)
{
    return which->backend->was_reset && which->backend->was_reset(which->ordinal);
}

struct ferry_context {
    const backend *backend;
    device *device;
    backend_stream *stream; /* NULL once closed, which is set under device_lock */
    fault *fault_slot;
    int references;      /* these keep the stream open */
    int weak_references; /* these keep only this struct: one for all the references, and one for each list of
                          * readers
                          */
    LIST(storage *) temporaries; /* a stack of workspaces, kept from one operation to the next */
    size_t temporaries_in_use;
    LIST(storage *) spare_buffers; /* of loans that have ended, for the next */
    ferry_graph *capture;
    bool allows_fallback;
    struct device_timer *device_timer; /* from the first work whose device time is taken */
    fault_sink latest_launch;
};

/** Guards the lists in lib/array that threads share. No steady operation on one stream takes it. */
extern pthread_mutex_t device_lock;

/** Open a context on a backend's device, with `adopted` on the user's stream that it points to. */
ferry_status context_open(ferry_context **out, const backend *on, int ordinal, void *const *adopted);

/** One for the library's own use, of which the reports know nothing. */
ferry_status context_open_internal(ferry_context **out, const backend *on, int ordinal);
ferry_status context_open_host(ferry_context **out);

/** Call `visit` on every open context, with no lock held. */
void contexts_visit(void (*visit)(ferry_context *));

static inline void context_release_scoped(ferry_context *const *ctx)
{
    ferry_close(*ctx);
}

/** Whose CUDA calls this thread is making, for the code that watches them. */
typedef enum {
    ORIGIN_PROGRAM,
    ORIGIN_LAUNCH,   /* a launch of Ferry's, in which a library's or a routine's copies are foreign */
    ORIGIN_FERRY,    /* the ledger has them, or they are housekeeping */
    ORIGIN_PROFILER, /* the profiler's own kernels, which no report shows */
} call_origin;

extern _Thread_local call_origin current_origin __attribute__((tls_model("initial-exec")));

static inline call_origin origin_enter(call_origin whose)
{
    call_origin before = current_origin;
    current_origin = whose;
    return before;
}

static inline void origin_leave(const call_origin *before)
{
    current_origin = *before;
}

#define WITH_ORIGIN(whose) FERRY_SCOPED_(origin_leave, const call_origin) = origin_enter(whose)

ferry_context *context_retain(ferry_context *ctx);
void context_release(ferry_context *ctx);

/** Drop a mention. */
void context_release_weak(ferry_context *ctx);

/** The head of the list of devices, which only grows. */
device *devices_opened(void);

/** After a wait: the error that a kernel has left, if any, which is then forgotten. */
ferry_status context_take_fault(ferry_context *ctx);
/** The same for the first of a device's contexts that has one. */
ferry_status device_take_fault(const device *waited_for);

#endif
