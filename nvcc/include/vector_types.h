/* CUDA's vector types, with its sizes and alignments, and their make_ functions. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#pragma GCC system_header

#include "ferry_cuda/qualifiers.h"

/* clang-format off */
#define FERRY_CUDA_VECTORS_(name, type) \
    typedef struct name##1 { type x; } name##1; \
    typedef struct __align__(2 * sizeof(type)) name##2 { type x, y; } name##2; \
    typedef struct name##3 { type x, y, z; } name##3; \
    typedef struct __align__(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 { type x, y, z, w; } name##4; \
    static __inline__ name##1 make_##name##1(type x) { name##1 made = {x}; return made; } \
    static __inline__ name##2 make_##name##2(type x, type y) { name##2 made = {x, y}; return made; } \
    static __inline__ name##3 make_##name##3(type x, type y, type z) { name##3 made = {x, y, z}; return made; } \
    static __inline__ name##4 make_##name##4(type x, type y, type z, type w) { name##4 made = {x, y, z, w}; return made; }

FERRY_CUDA_VECTORS_(char, signed char)
FERRY_CUDA_VECTORS_(uchar, unsigned char)
FERRY_CUDA_VECTORS_(short, short)
FERRY_CUDA_VECTORS_(ushort, unsigned short)
FERRY_CUDA_VECTORS_(int, int)
FERRY_CUDA_VECTORS_(uint, unsigned)
FERRY_CUDA_VECTORS_(long, long)
FERRY_CUDA_VECTORS_(ulong, unsigned long)
FERRY_CUDA_VECTORS_(longlong, long long)
FERRY_CUDA_VECTORS_(ulonglong, unsigned long long)
FERRY_CUDA_VECTORS_(float, float)
FERRY_CUDA_VECTORS_(double, double)
/* clang-format on */

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep)
    {
    }
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z)
    {
    }
    constexpr operator uint3() const
    {
        return uint3{x, y, z};
    }
#endif
} dim3;

#endif
