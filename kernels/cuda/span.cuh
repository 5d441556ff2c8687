/* Block-wide reduction of one span of elements, in the order that common/order.h defines. */
#ifndef KERNELS_CUDA_SPAN_CUH
#define KERNELS_CUDA_SPAN_CUH

#include "cuda/launch.cuh"

/** Reduce the elements `part` of a line. The total is in thread 0. */
template <int Reduction, ferry_dtype Type>
__device__ __forceinline__ accumulator span_total(reduce_line line, range part, double scale)
{
    constexpr int IN_FLIGHT = Reduction == REDUCE_DOT ? 4 : 8;
    accumulator total[1] = {reduce_identity(Reduction, Type)};
    int64_t i = part.first + threadIdx.x;
    if (line.stride_a == 1 && line.stride_b == 1)
        for (; i + (IN_FLIGHT - 1) * LANES < part.last; i += IN_FLIGHT * LANES) {
            accumulator terms[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                terms[k] = reduce_term(Reduction, Type, {line.a, line.b, 1, 1}, i + k * LANES, scale);
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                total[0] = reduce_combine(Reduction, Type, total[0], terms[k]);
        }
#pragma unroll 4
    for (; i < part.last; i += LANES)
        total[0] = reduce_combine(Reduction, Type, total[0], reduce_term(Reduction, Type, line, i, scale));
    block_reduce(Reduction, Type, total);
    return total[0];
}

/** The total of the first `count` spans' totals, in thread 0. */
template <int Reduction, ferry_dtype Type>
__device__ accumulator partials_total(const accumulator *partials, int64_t count)
{
    accumulator total[1] = {reduce_identity(Reduction, Type)};
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < count; i += LANES)
        total[0] = reduce_combine(Reduction, Type, total[0], partials[i]);
    block_reduce(Reduction, Type, total);
    return total[0];
}

#endif
