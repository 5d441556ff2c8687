/* The launch descriptions of user kernels and routines. Their arguments are in kernel_call.arguments. */
#ifndef KERNELS_COMMON_USER_H
#define KERNELS_COMMON_USER_H

#include "common/bins.h"
#include "common/element.h"
#include "common/user_items.h"

#include <ferry/launch.h>

enum { MAX_PARAMETERS = 24, MAX_ARGUMENT_BYTES = 4000 };

/** The host can run a body's items one at a time in a set order, to test that the order does not matter. */
typedef enum { ITEMS_IN_PARALLEL, ITEMS_ASCENDING, ITEMS_DESCENDING } item_order;

typedef struct {
    bool has_atomics, prints;
} section_effects;

/** What sim needs to check a kernel's pointers, and its items for races. */
typedef struct {
    uint64_t *runs;                /* counts the kernel's checked runs; NULL if this one is not checked */
    int64_t bytes[MAX_PARAMETERS]; /* of each array that is no view */
    section_effects effects;
} pointer_check;

typedef struct {
    const ferry_kernel_ *kernel;
    item_box items;
    bool checks_indices;
    pointer_check pointer_check;
    void *function; /* a CUfunction */
    uint32_t block[3], grid[3], shared_bytes;
    item_order order;
    int parts; /* on the host: into how many the items are cut, one for each thread */
} user_call;

typedef struct {
    ferry_host_routine *host;
    ferry_cuda_routine *cuda;
    bool is_device_work; /* it stands in for a CUDA kernel, so it touches no host memory and can be queued */
} routine_call;

/** Gives out[i] the value of the sum in bins[i]. */
typedef struct {
    extent size;
    void *out;
    const uint64_t *bins;
} unbin_call;

BODY void unbin_item(ferry_dtype type, const unbin_call *call, fault_sink faults, int64_t i)
{
    if (bins_have_overflowed(call->bins + i * BIN_WORDS))
        report_fault(faults, FAULT_DEPOSITS, false, (uint64_t)i, 0);
    store_real(type, call->out, i, bins_value(call->bins + i * BIN_WORDS));
}

#endif
