/* A warp's lanes: what each waits for, and the values that they exchange. */
#ifndef RUNTIME_WARP_H
#define RUNTIME_WARP_H

#include "runtime/fiber.h"

/** A CUDA thread that is scheduled. It has only what each switch needs, in one cache line. */
typedef struct {
    ferry_cuda_waiter_ waiter;
    uint3 index;
    bool carry;
    fiber *on; /* NULL unless it has begun and not finished */
} thread;

/** What a lane gives to a warp function. */
typedef struct {
    uint64_t value;
    uint32_t mask; /* if the lane is in `narrow` */
    uint8_t kind, source;
    const ferry_cuda_position_ *position; /* if it is converging */
    uint64_t position_hash;
} lane_operands;

/** The sets have a bit for each lane. One that is live is running, ready, or in one of the next four. */
typedef struct {
    uint32_t live, ready, at_barrier, spinning;
    uint32_t exchanging; /* waits for the lanes of its mask */
    uint32_t converging; /* waits until no lane of the warp is ready */
    uint32_t narrow;     /* is exchanging, with a mask that left out a live lane */
    uint32_t has_value;  /* waits in a function that has operands and a result, as __syncwarp has not */
    thread *lanes;
    lane_operands *operands;
} warp;

/** If all live lanes of the mask of this one wait with the same, give each its result and make it ready. */
void warp_exchange_if_complete(warp *in, int lane);

/** Of the lanes that wait for no mask, let the earliest go on as a group. */
void warp_converge(warp *in);

#endif
