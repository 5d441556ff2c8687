/* The last step of every command: handing it to the backend. Nothing here guards, times or counts, and no
 * other code calls a backend's copy, wait or launch functions. Only a context that closes drains its stream
 * by itself. */
#ifndef DEVICE_QUEUE_EXECUTE_H
#define DEVICE_QUEUE_EXECUTE_H

#include "device/queue/command.h"

ferry_status execute(const command *item);

/* The profiler's own commands, which are in no ledger and no region. */
ferry_status execute_profiler_kernel(ferry_context *ctx, const kernel_call *call);
/** A kernel or a copy, with a place for its timestamps or NULL. */
ferry_status execute_profiler_timed(ferry_context *ctx, const kernel_call *call, const copy_call *copy,
                                    timestamps *times);
ferry_status execute_profiler_wait(ferry_context *ctx);
ferry_status execute_wait_for_device(const device *which);

/** Ask the backend how much workspace a kernel needs. */
ferry_status execute_prepare(size_t *workspace_bytes, ferry_context *ctx, const kernel_call *call);

/* For a GPU: its compute capability, and loading a user's kernel that was compiled for it. */
int execute_architecture(ferry_context *ctx);
ferry_status execute_load(void **function, ferry_context *ctx, const device_code *code);

/* For a backend that has graphs. What is executed between the begin and the end goes into the graph. */
ferry_status execute_begin_graph(ferry_context *ctx);
ferry_status execute_end_graph(backend_graph **out, ferry_context *ctx);
ferry_status execute_graph(ferry_context *ctx, backend_graph *graph);
/** NULL is allowed. */
void execute_free_graph(ferry_context *ctx, backend_graph *graph);

#endif
