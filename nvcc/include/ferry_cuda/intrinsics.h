/* The device's intrinsics: bits, conversions, arithmetic with a rounding mode, and loads with a hint. */
#ifndef FERRY_CUDA_INTRINSICS_H
#define FERRY_CUDA_INTRINSICS_H
#pragma GCC system_header

#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <time.h>

#include <limits>

namespace ferry_cuda_
{

template <class To, class From> To same_bits(From value)
{
    To result;
    __builtin_memcpy(&result, &value, sizeof result);
    return result;
}

/** A GPU's conversions to integers saturate. */
template <class To> To saturated(double whole)
{
    typedef std::numeric_limits<To> limits;
    return whole != whole                     ? 0
           : whole <= double((limits::min)()) ? (limits::min)()
           : whole >= double((limits::max)()) ? (limits::max)()
                                              : To(whole);
}

/** Sets a rounding mode while it lives. What is computed under it must pass through volatile variables. */
struct rounding {
    int mode;
    explicit rounding(int wanted) : mode(wanted)
    {
        if (mode != FE_TONEAREST)
            fesetround(mode);
    }
    ~rounding()
    {
        if (mode != FE_TONEAREST)
            fesetround(FE_TONEAREST);
    }
};

} // namespace ferry_cuda_

/* clang-format off */
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x)
{
    unsigned long long reversed = 0;
    for (int i = 0; i < 64; i++)
        reversed |= (x >> i & 1) << (63 - i);
    return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= ((uint64_t(high) << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) { return (uint64_t(high) << 32 | low) << shift % 32 >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) { return (uint64_t(high) << 32 | low) >> shift % 32; }
inline int __mul24(int a, int b) { return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline int __hadd(int a, int b) { return (int64_t(a) + b) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t(a) + b) >> 1; }
inline unsigned __sad(int a, int b, unsigned c) { return (a > b ? unsigned(a) - b : unsigned(b) - a) + c; }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return (a > b ? a - b : b - a) + c; }
inline float __saturatef(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }

inline int __float_as_int(float x) { return ferry_cuda_::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return ferry_cuda_::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return ferry_cuda_::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return ferry_cuda_::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return ferry_cuda_::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return ferry_cuda_::same_bits<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }

#define FERRY_CUDA_TO_WHOLE_(name, From, To, whole) inline To name(From x) { return ferry_cuda_::saturated<To>(whole(x)); }
#define FERRY_CUDA_TO_WHOLES_(real, suffix, whole) \
    FERRY_CUDA_TO_WHOLE_(__##real##2int_##suffix, real, int, whole) \
    FERRY_CUDA_TO_WHOLE_(__##real##2uint_##suffix, real, unsigned, whole) \
    FERRY_CUDA_TO_WHOLE_(__##real##2ll_##suffix, real, long long, whole) \
    FERRY_CUDA_TO_WHOLE_(__##real##2ull_##suffix, real, unsigned long long, whole)
#define FERRY_CUDA_ROUNDED_(R, name, mode, parameters, result) \
    inline R name parameters { ferry_cuda_::rounding chosen(mode); volatile R rounded = result; return rounded; }
#define FERRY_CUDA_ARITHMETIC_(T, letter, suffix, mode) \
    FERRY_CUDA_ROUNDED_(T, __##letter##add_##suffix, mode, (volatile T a, T b), a + b) \
    FERRY_CUDA_ROUNDED_(T, __##letter##sub_##suffix, mode, (volatile T a, T b), a - b) \
    FERRY_CUDA_ROUNDED_(T, __##letter##mul_##suffix, mode, (volatile T a, T b), a * b) \
    FERRY_CUDA_ROUNDED_(T, __##letter##div_##suffix, mode, (volatile T a, T b), a / b) \
    FERRY_CUDA_ROUNDED_(T, __##letter##rcp_##suffix, mode, (volatile T a), 1 / a) \
    FERRY_CUDA_ROUNDED_(T, __##letter##sqrt_##suffix, mode, (volatile T a), sqrt(T(a))) \
    FERRY_CUDA_ROUNDED_(T, __int2##T##_##suffix, mode, (volatile int a), T(a)) \
    FERRY_CUDA_ROUNDED_(T, __uint2##T##_##suffix, mode, (volatile unsigned a), T(a)) \
    FERRY_CUDA_ROUNDED_(T, __ll2##T##_##suffix, mode, (volatile long long a), T(a)) \
    FERRY_CUDA_ROUNDED_(T, __ull2##T##_##suffix, mode, (volatile unsigned long long a), T(a))
#define FERRY_CUDA_MODE_(suffix, mode, whole) \
    FERRY_CUDA_TO_WHOLES_(float, suffix, whole) FERRY_CUDA_TO_WHOLES_(double, suffix, whole) \
    FERRY_CUDA_ARITHMETIC_(float, f, suffix, mode) FERRY_CUDA_ARITHMETIC_(double, d, suffix, mode) \
    FERRY_CUDA_ROUNDED_(float, __fmaf_##suffix, mode, (volatile float a, float b, float c), fmaf(a, b, c)) \
    FERRY_CUDA_ROUNDED_(double, __fma_##suffix, mode, (volatile double a, double b, double c), fma(double(a), b, c)) \
    FERRY_CUDA_ROUNDED_(float, __double2float_##suffix, mode, (volatile double a), float(a))
FERRY_CUDA_MODE_(rn, FE_TONEAREST, nearbyint) FERRY_CUDA_MODE_(rz, FE_TOWARDZERO, trunc)
FERRY_CUDA_MODE_(ru, FE_UPWARD, ceil) FERRY_CUDA_MODE_(rd, FE_DOWNWARD, floor)
inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

#define FERRY_CUDA_LOAD_(name) template <class T> T name(const T *place) { return *place; }
#define FERRY_CUDA_STORE_(name) template <class T, class V> void name(T *place, V value) { *place = value; }
FERRY_CUDA_LOAD_(__ldg) FERRY_CUDA_LOAD_(__ldca) FERRY_CUDA_LOAD_(__ldcg) FERRY_CUDA_LOAD_(__ldcs) FERRY_CUDA_LOAD_(__ldlu)
FERRY_CUDA_LOAD_(__ldcv) FERRY_CUDA_STORE_(__stwb) FERRY_CUDA_STORE_(__stcg) FERRY_CUDA_STORE_(__stcs) FERRY_CUDA_STORE_(__stwt)

/** Nanoseconds, as on a GPU whose clock runs at 1 GHz. */
inline long long clock64()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
/* clang-format on */

#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

#endif
