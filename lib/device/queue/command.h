/* A command: one kernel, copy or wait, as plain data. It passes from a gate (submit.h) through device timing
 * (device_time.h) to the backend (execute.h). During a capture it is stored in the graph instead (capture.h),
 * and executed at each replay. */
#ifndef DEVICE_QUEUE_COMMAND_H
#define DEVICE_QUEUE_COMMAND_H

#include "device/context/context.h"
#include "device/hazard/footprint.h"
#include "profile/ledger/entry.h"

/** What Ferry must know of a copy or a wait, beyond what the backend is told. */
typedef struct {
    bool fills_new_memory;  /* for --find-waste: the destination was allocated for this upload */
    bool through_temporary; /* for --find-waste: the device's side is a packed temporary, not the array */
    bool whole_device;      /* a wait for all of the device's streams */
    bool waits_first;       /* an upload that also waits for the work before it, as cudaMemcpy does */
    memory_kind to, from;   /* of a copy between raw pointers; otherwise both MEMORY_PAGEABLE */
} transfer_flags;

/** With neither a kernel nor a copy, it is a wait. With both, the kernel carries out a strided copy. */
typedef struct {
    ferry_context *ctx;
    ledger_entry entry; /* the site, reason and bytes. Its kind is 0 for a kernel that is no copy. */
    const kernel_call *kernel;
    const copy_call *copy;
    transfer_flags flags;
    const footprint *touches; /* what is known of the kernel's, on sim; or NULL */
    bool is_memset;
    timestamps *times; /* device memory into which it writes when it ran, or NULL */
} command;

#endif
