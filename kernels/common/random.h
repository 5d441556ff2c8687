/* The kernel that fills an array with random numbers from <ferry/philox.h>. Item n computes the 16 bytes of
 * Philox block n, and turns them into two normal numbers, or into as many uniform numbers as there are
 * elements in 16 bytes. A uniform f32 takes the top 24 of its 32 bits, and an f64 the top 53 of its 64. */
#ifndef KERNELS_COMMON_RANDOM_H
#define KERNELS_COMMON_RANDOM_H

#include "common/fault.h"

#include <ferry/philox.h>

typedef struct {
    extent size; /* in blocks */
    extent elements;
    void *out;
    bool normal;
    uint64_t seed, sequence;
    const int64_t *step; /* or NULL */
} random_call;

BODY int64_t random_per_block(ferry_dtype type, bool normal)
{
    return normal ? 2 : 16 / element_bytes(type);
}

BODY void random_item(ferry_dtype type, const random_call *call, fault_sink faults, int64_t block)
{
    (void)faults;
    ferry_philox_block_ bits =
        ferry_philox_(call->seed, call->sequence + (uint64_t)(call->step ? *call->step : 0), (uint64_t)block);
    int64_t length = live_elements(call->elements);
    if (is_float(type) && call->normal) {
        ferry_real_pair_ normals = ferry_normals_of_(bits);
        for (int64_t k = 0; k < 2 && 2 * block + k < length; k++)
            store_real(type, call->out, 2 * block + k, k ? normals.second : normals.first);
        return;
    }
    int64_t count = random_per_block(type, false), first = block * count;
    for (int64_t k = 0; k < count && first + k < length; k++) {
        uint64_t word = (2 * k < count ? bits.first : bits.second) >> (8 * element_bytes(type) * k % 64);
        if (is_integer(type))
            store_integer(type, call->out, first + k, word);
        else
            store_real(type, call->out, first + k,
                       type == FERRY_F64 ? ferry_uniform_of_(word) : ((uint32_t)word >> 8) * 0x1p-24);
    }
}

#endif
