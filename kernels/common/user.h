/* The launch descriptions of user kernels and routines. Their arguments are in kernel_call.arguments. */
#ifndef KERNELS_COMMON_USER_H
#define KERNELS_COMMON_USER_H

#include "common/element.h"

#include <ferry/launch.h>

enum { MAX_PARAMETERS = 24, MAX_ARGUMENT_BYTES = 4000 };

/** The host can run a body's items one at a time in a set order, to test that the order does not matter. */
typedef enum { ITEMS_IN_PARALLEL, ITEMS_ASCENDING, ITEMS_DESCENDING } item_order;

typedef struct {
    const ferry_kernel_ *kernel;
    extent size;
    void *function; /* a CUfunction */
    uint32_t block[3], grid[3], shared_bytes;
    item_order order;
} user_call;

typedef struct {
    ferry_host_routine *host;
    ferry_cuda_routine *cuda;
    bool is_device_work; /* it stands in for a CUDA kernel, so it touches no host memory and can be queued */
} routine_call;

#endif
