/* What all kernel code builds on. NVRTC reads this file too, so it includes nothing else of Ferry's. */
#ifndef KERNELS_COMMON_BODY_H
#define KERNELS_COMMON_BODY_H

#include <stdbool.h>
#include <stdint.h>

/** A function that is written once for the host and for CUDA. It is always inlined, so that where its type
 * argument is a constant, the tests on that argument fold away. */
#ifdef __CUDACC__
#define BODY static __host__ __device__ __forceinline__
#else
#define BODY static inline __attribute__((always_inline))
#endif

BODY int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

BODY int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

BODY int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/** The rows that a kernel covers, called the live rows: all `rows`, or the first *count of them if there is a
 * count in device memory. */
typedef struct {
    int64_t rows;
    int64_t width; /* elements per row */
    const int64_t *count;
} extent;

BODY int64_t live_rows(extent size)
{
    return size.count ? min64(max64(*size.count, 0), size.rows) : size.rows;
}

BODY int64_t live_elements(extent size)
{
    return live_rows(size) * size.width;
}

#endif
