/* CUDA's complex numbers for C: pairs of floats or doubles, and their arithmetic. */
#ifndef FERRY_CUDA_COMPLEX_H
#define FERRY_CUDA_COMPLEX_H
#pragma GCC system_header

#include "vector_types.h"

#include <math.h>

/* clang-format off */
#define FERRY_CUDA_COMPLEX_(C, T, f) \
    typedef T##2 C; \
    static __inline__ C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    static __inline__ T cuCreal##f(C z) { return z.x; } \
    static __inline__ T cuCimag##f(C z) { return z.y; } \
    static __inline__ T cuCabs##f(C z) { return hypot##f(z.x, z.y); } \
    static __inline__ C cuConj##f(C z) { return make_##C(z.x, -z.y); } \
    static __inline__ C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); } \
    static __inline__ C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); } \
    static __inline__ C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    static __inline__ C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); } \
    static __inline__ C cuCdiv##f(C a, C b) \
    { \
        T length = cuCabs##f(b); \
        C turned = cuCmul##f(a, make_##C(b.x / length, -b.y / length)); \
        return make_##C(turned.x / length, turned.y / length); \
    }
FERRY_CUDA_COMPLEX_(cuFloatComplex, float, f)
FERRY_CUDA_COMPLEX_(cuDoubleComplex, double, )
typedef cuFloatComplex cuComplex;
static __inline__ cuComplex make_cuComplex(float real, float imaginary) { return make_float2(real, imaginary); }
static __inline__ cuDoubleComplex cuComplexFloatToDouble(cuComplex z) { return make_double2(z.x, z.y); }
static __inline__ cuComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return make_float2((float)z.x, (float)z.y); }
/* clang-format on */

#endif
