/* The kernel that computes Morton (Z-order) keys from positions. A key interleaves the bits of a cell's
 * coordinates, so that cells with near keys are near in space. The call's type is that of the positions. */
#ifndef KERNELS_COMMON_MORTON_H
#define KERNELS_COMMON_MORTON_H

#include "common/fault.h"

typedef struct {
    extent size;
    void *keys;
    ferry_dtype key_type;
    int axes;
    const void *positions[3];
    int64_t strides[3];
    double lower[3], length[3], cells;
} morton_call;

/** Move bit k to bit 2k, or with three axes to bit 3k. Each step halves the groups of bits, and moves the
 * upper halves up. */
BODY uint64_t spread_bits(uint64_t bits, int axes)
{
    if (axes == 2) {
        bits = (bits | bits << 16) & UINT64_C(0x0000FFFF0000FFFF);
        bits = (bits | bits << 8) & UINT64_C(0x00FF00FF00FF00FF);
        bits = (bits | bits << 4) & UINT64_C(0x0F0F0F0F0F0F0F0F);
        bits = (bits | bits << 2) & UINT64_C(0x3333333333333333);
        return (bits | bits << 1) & UINT64_C(0x5555555555555555);
    }
    bits = (bits | bits << 32) & UINT64_C(0x001F00000000FFFF);
    bits = (bits | bits << 16) & UINT64_C(0x001F0000FF0000FF);
    bits = (bits | bits << 8) & UINT64_C(0x100F00F00F00F00F);
    bits = (bits | bits << 4) & UINT64_C(0x10C30C30C30C30C3);
    return (bits | bits << 2) & UINT64_C(0x1249249249249249);
}

BODY void morton_item(ferry_dtype type, const morton_call *call, fault_sink faults, int64_t i)
{
    (void)faults;
    uint64_t key = 0;
    for (int d = 0; d < call->axes; d++) {
        double cell = (load_real(type, call->positions[d], i * call->strides[d]) - call->lower[d]) /
                      call->length[d] * call->cells;
        cell = cell > 0 ? cell : 0;
        key |= spread_bits((uint64_t)(int64_t)(cell < call->cells ? cell : call->cells - 1), call->axes) << d;
    }
    store_integer(call->key_type, call->keys, i, key);
}

#endif
