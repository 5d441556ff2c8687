/* The last argument of every FERRY_KERNEL on a GPU, which says how its threads cover the items.
 * lib/device/backend/cuda/user_plan.c makes it, and user_loop.cuh follows it. */
#ifndef KERNELS_CUDA_USER_PLAN_H
#define KERNELS_CUDA_USER_PLAN_H

#include "common/user_items.h"

/** The items that a thread takes along the outer axis of a large box. Their loads overlap, and a stencil
 * keeps its neighbours on that axis in registers, which spares the L2 cache. */
enum { COLUMN_DEPTH = 6 };

/** For n below 2^31, n / value is n * multiplier >> shift. A GPU has no instruction that divides. */
typedef struct {
    unsigned value, multiplier, shift;
} divisor;

/** How blocks of LANES threads tile a box of 2 or 3 indices. */
typedef struct {
    int64_t origin;                   /* where the tiles start on the inner axis */
    unsigned inner_bits, middle_bits; /* log2 of a tile's threads on these axes; the rest are on the outer */
    divisor inner_tiles, middle_tiles;
    unsigned planes; /* a tile's items on the outer axis */
    int depth;       /* a thread's: 1 or COLUMN_DEPTH */
} box_tiling;

typedef struct {
    item_box items;
    box_tiling tiling;
    /* For a kernel with reductions or deposits, whose threads loop over items. */
    item_index step; /* the distance from a thread's item to its next */
    unsigned *ticket;
    /* The deposits that have a copy in shared memory have 2^replica_bits, so that fewer threads contend. */
    unsigned replica_bits, shared_bytes;
    index_check check;
} user_plan;

#endif
