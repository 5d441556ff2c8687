/* The FERRY_KERNEL kernels of the benchmarks: `drift` is memory-bound, and `orbit` adds a square root and a
 * division. */
#ifndef BENCH_USER_KERNELS_H
#define BENCH_USER_KERNELS_H

#include <ferry/ferry.h>

#define STEP 0.01

FERRY_KERNELS_BEGIN(measured);

#ifdef __CUDACC__
__host__ __device__
#endif
    static inline double
    softened_force(double x)
{
    double square = x * x + 0.01;
    return -x / (square * sqrt(square));
}

FERRY_KERNEL(drift, i, FERRY_INOUT(double, x), FERRY_IN(double, v), FERRY_VALUE(double, dt))
{
    x[i] += dt * v[i];
}

FERRY_KERNEL(orbit, i, FERRY_INOUT(double, x), FERRY_INOUT(double, v), FERRY_VALUE(double, dt))
{
    v[i] += dt * softened_force(x[i]);
    x[i] += dt * v[i];
}

FERRY_KERNELS_END(measured);

#endif
