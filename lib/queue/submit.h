/* The gates, and the record that work passes through them in. */
#ifndef QUEUE_SUBMIT_H
#define QUEUE_SUBMIT_H

#include "device/storage.h"
#include "ledger/entry.h"

/** What the transfer gate must know of a copy or a wait, beyond what the backend does. */
typedef struct {
    bool fills_new_memory; /* these two help to tell wasted copies */
    bool through_temporary;
    bool whole_device; /* a wait for all of the device's streams */
    bool waits_first;  /* an upload that also waits for the work before it, as cudaMemcpy does */
} transfer_flags;

/** A kernel, a copy, or with neither a wait. It can be kept in a graph and run again. */
typedef struct {
    ferry_context *ctx;
    /* The site, region path, reason and bytes. A kernel has no kind, unless it makes a strided copy. */
    ledger_entry entry;
    const kernel_call *kernel;
    const copy_call *copy;
    transfer_flags flags;
    timestamps *times; /* device memory that it stamps as it runs, or NULL */
} command;

/** Hand work of either gate to the backend, with no accounting. device_time_execute adds its device time. */
ferry_status execute(const command *item);

/* The transfer gate: the only code that calls a backend's copy or wait. It admits, executes and records. */

void transfer_start(void);

/** Send a copy through the gate: `copy` describes it, and `kernel`, unless NULL, carries it out. */
typedef struct {
    ferry_site site;
    ferry_reasons reason;
    copy_call copy;
    const kernel_call *kernel;
    bool may_block;
    transfer_flags flags;
} transfer_request;
ferry_status submit_transfer(ferry_context *ctx, const transfer_request *request);

/** Wait for the context's queue, or for all of its device's. */
ferry_status submit_wait(ferry_site site, ferry_reasons reason, ferry_context *ctx, bool whole_device);

/** The same for a release, which cannot fail: a guard can only log this wait. */
void submit_unrefusable_wait(const ferry_site *site, ferry_context *ctx, bool whole_device);

/** The profiler's waits, for all streams of one device or of every device. They are not counted. */
ferry_status execute_wait_for_device(const device *which);
void execute_wait_for_devices(void);

/** The last step alone, for a replay's or a foreign transfer that began at `start`, in ticks. */
void record_transfer(const ledger_entry *happened, uint64_t start);

/* The launch gate: the only code that starts a kernel. operation.h is its front. */

ferry_status execute_prepare(size_t *workspace_bytes, ferry_context *ctx, const kernel_call *call);
ferry_status launch_execute(const command *item);

/** Whether a user's kernel must be compiled and loaded for this context; if so, for what, and else 0. */
bool launch_loads_code(const ferry_context *ctx);
int launch_architecture(ferry_context *ctx);
ferry_status execute_load(void **function, ferry_context *ctx, const device_code *code);

/** Build the backend's own graph of what `issue` executes, if it has graphs. */
bool launch_has_graphs(const ferry_context *ctx);
ferry_status launch_build_graph(backend_graph **out, ferry_context *ctx,
                                ferry_status (*issue)(const ferry_graph *), const ferry_graph *graph);
ferry_status launch_graph(ferry_context *ctx, backend_graph *graph);
void launch_free_graph(ferry_context *ctx, backend_graph *graph);

/* Captures, in graph.c. While a context captures, the gates hand its work here and do not run it. */

ferry_status capture_add(ferry_graph *graph, const command *item);
ferry_status capture_keep(ferry_graph *graph, storage *block, bool writes);

/** Fails if this thread captures on another context, or another thread on this one. */
ferry_status capture_allows_work(const ferry_context *ctx);
/** Fails during any capture that involves this thread or `ctx`. `what` is, say, "a wait". */
ferry_status capture_allows_blocking(const ferry_context *ctx, const char *what);

#endif
