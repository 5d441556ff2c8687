/* The gates, through which every copy, wait and kernel is submitted. While a context captures a graph, they
 * add the command to the graph. Otherwise they execute it, with its device time if that is on. */
#ifndef DEVICE_QUEUE_SUBMIT_H
#define DEVICE_QUEUE_SUBMIT_H

#include "device/queue/capture.h"
#include "profile/transfer/transfer.h"

/** Declare that the program may now use the block's memory as it likes. It is ordered against other streams,
 * or kept alive for the graph that is being captured. */
static inline ferry_status submit_lend(storage *block, ferry_context *ctx, bool writes)
{
    if (ctx->capture)
        return capture_keep(ctx->capture, block, writes);
    return storage_order_access(block, ctx, writes);
}

/** The same for the next command on `ctx`, of which it is known whether it writes. */
static inline ferry_status submit_use(storage *block, ferry_context *ctx, bool writes)
{
    if (block->observer && !ctx->capture)
        TRY(block->observer->on_use(block->observer, writes));
    return submit_lend(block, ctx, writes);
}

/* The transfer gate, in submit_transfer.c: it asks the guards, opens the region, executes and records. */

typedef struct {
    ferry_site site;
    ferry_reasons reason;
    copy_call copy;
    const kernel_call *kernel; /* carries out a strided copy; otherwise NULL */
    const footprint *touches;  /* by that kernel, or NULL */
    bool may_block;            /* asked for as asynchronous, but of pageable memory */
    transfer_flags flags;
    /* Of FERRY_REASON_FOREIGN, the call of a program that ferry-nvcc built. A guard reports it, as on a GPU.
     */
    const call_stack *callers;
    bool pageable;
    bool is_async; /* it was asked for so, even if it must block */
} transfer_request;

/** A copy between raw pointers, by the rules of cudaMemcpy if it is `blocking`, and else of cudaMemcpyAsync.
 * The caller adds the site and the reason. */
transfer_request transfer_of_pointers(copy_call asked, memory_kind to, memory_kind from);

ferry_status submit_transfer(ferry_context *ctx, const transfer_request *request);

/** Wait for the context's stream, or for all streams of its device. A foreign wait's site is found by
 * unwinding. */
ferry_status submit_wait(ferry_site site, ferry_reasons reason, ferry_context *ctx, bool whole_device);

/** The same inside a release, which cannot fail: a guard can log this wait, but not refuse it. */
void submit_unrefusable_wait(const ferry_site *site, ferry_context *ctx, bool whole_device);

/** The profiler's wait for every device, for FERRY_SYNC_BEGIN and FERRY_SYNC_END. It is not counted. */
void submit_wait_for_devices(void);

/* The launch gate, in submit_launch.c: it gives a kernel its workspace and its place to report faults. */

typedef struct {
    ferry_site site;
    const char *name;         /* of the operation, for error messages; it lasts until exit */
    ferry_region region;      /* that the caller has opened for it */
    uint64_t bytes;           /* that the kernel reads and writes, for its rate in the report */
    const footprint *touches; /* what is known of that, for sim; or NULL */
    bool is_memset;
} launch_request;

/** Fills in the call's `workspace` and `faults`. */
ferry_status submit_launch(ferry_context *ctx, kernel_call *call, const launch_request *request);

#endif
