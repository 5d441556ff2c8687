/* What NVRTC reads before a user's source: the parts of the C library's headers that NVRTC lacks, and the
 * device side of <ferry/kernel.h>. This file is embedded in the library, and nvcc never sees it. */
#ifndef KERNELS_CUDA_PRELUDE_CUH
#define KERNELS_CUDA_PRELUDE_CUH

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef long intptr_t;

#define restrict __restrict__
#define _Static_assert static_assert
#ifndef NULL
#define NULL nullptr
#endif
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615UL
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#define FLT_EPSILON 0x1p-23F
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INFINITY (1.0F / 0.0F)
#define NAN (0.0F / 0.0F)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_E 2.7182818284590452354
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_PI_4 0.78539816339744830962
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

/* C converts a maths function's arguments to double, where C++ would not know which overload is meant. */
#define FERRY_OF_ONE_(name)                                  \
    template <typename A> static __device__ double name(A a) \
    {                                                        \
        return name(static_cast<double>(a));                 \
    }
#define FERRY_OF_TWO_(name)                                                   \
    template <typename A, typename B> static __device__ double name(A a, B b) \
    {                                                                         \
        return name(static_cast<double>(a), static_cast<double>(b));          \
    }
// clang-format off
FERRY_OF_ONE_(sqrt) FERRY_OF_ONE_(cbrt) FERRY_OF_ONE_(exp) FERRY_OF_ONE_(exp2) FERRY_OF_ONE_(log) FERRY_OF_ONE_(log2)
FERRY_OF_ONE_(log10) FERRY_OF_ONE_(sin) FERRY_OF_ONE_(cos) FERRY_OF_ONE_(tan) FERRY_OF_ONE_(asin) FERRY_OF_ONE_(acos)
FERRY_OF_ONE_(atan) FERRY_OF_ONE_(sinh) FERRY_OF_ONE_(cosh) FERRY_OF_ONE_(tanh) FERRY_OF_ONE_(fabs)
FERRY_OF_ONE_(floor) FERRY_OF_ONE_(ceil) FERRY_OF_ONE_(erf) FERRY_OF_ONE_(erfc) FERRY_OF_ONE_(tgamma)
FERRY_OF_ONE_(round) FERRY_OF_ONE_(trunc) FERRY_OF_ONE_(rint) FERRY_OF_ONE_(nearbyint) FERRY_OF_ONE_(log1p)
FERRY_OF_ONE_(expm1) FERRY_OF_ONE_(lgamma) FERRY_OF_ONE_(asinh) FERRY_OF_ONE_(acosh) FERRY_OF_ONE_(atanh)
FERRY_OF_ONE_(logb) FERRY_OF_TWO_(remainder) FERRY_OF_TWO_(fdim) FERRY_OF_TWO_(nextafter)
FERRY_OF_TWO_(fmin) FERRY_OF_TWO_(fmax) FERRY_OF_TWO_(fmod) FERRY_OF_TWO_(pow) FERRY_OF_TWO_(atan2)
FERRY_OF_TWO_(hypot) FERRY_OF_TWO_(copysign)

enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
// clang-format on

/* NVRTC has a pow(float, int) that gives a float, and before CUDA 13 cannot link it. */
template <typename A, typename B> static __device__ double ferry_pow_(A a, B b)
{
    return pow(static_cast<double>(a), static_cast<double>(b));
}

static __device__ inline float ferry_pow_(float a, float b)
{
    return powf(a, b);
}

#define pow(...) ferry_pow_(__VA_ARGS__)

template <typename A, typename B, typename C> static __device__ double fma(A a, B b, C c)
{
    return fma(static_cast<double>(a), static_cast<double>(b), static_cast<double>(c));
}

template <typename A> static __device__ int fpclassify(A a)
{
    if (!isfinite(a))
        return isnan(a) ? FP_NAN : FP_INFINITE;
    if (a == 0)
        return FP_ZERO;
    double least_normal = sizeof a == sizeof(float) ? FLT_MIN : DBL_MIN;
    return fabs(a) < least_normal ? FP_SUBNORMAL : FP_NORMAL;
}

template <typename A> static __device__ bool isnormal(A a)
{
    return fpclassify(a) == FP_NORMAL;
}

#include <ferry/atomic.h>
#include <ferry/kernel_parameters.h>
#include <ferry/philox.h>
#include <ferry/timestamp.cuh>

/* What the library shares with kernels stays out of the way of the user's names. */
struct ferry_kernel_;
struct ferry_site;
namespace ferry_
{
#include "common/bins.h"
#include "cuda/user_plan.h"
} // namespace ferry_
#undef BODY

#include "cuda/user_loop.cuh"

#include "cuda/user_deposit.cuh"
#include "cuda/user_reduce.cuh"

#define FERRY_KERNELS_BEGIN(...) struct ferry_semicolon_
#define FERRY_KERNELS_END(...) struct ferry_semicolon_
#define FERRY_PAIR(...) struct ferry_semicolon_

/* In C without <tgmath.h>, these compute in double whatever their arguments are. */
#ifdef FERRY_MATHS_IN_DOUBLE_
#undef pow
#define sqrt(a) sqrt(double(a))
#define cbrt(a) cbrt(double(a))
#define exp(a) exp(double(a))
#define exp2(a) exp2(double(a))
#define log(a) log(double(a))
#define log2(a) log2(double(a))
#define log10(a) log10(double(a))
#define sin(a) sin(double(a))
#define cos(a) cos(double(a))
#define tan(a) tan(double(a))
#define asin(a) asin(double(a))
#define acos(a) acos(double(a))
#define atan(a) atan(double(a))
#define sinh(a) sinh(double(a))
#define cosh(a) cosh(double(a))
#define tanh(a) tanh(double(a))
#define fabs(a) fabs(double(a))
#define floor(a) floor(double(a))
#define ceil(a) ceil(double(a))
#define erf(a) erf(double(a))
#define erfc(a) erfc(double(a))
#define tgamma(a) tgamma(double(a))
#define round(a) round(double(a))
#define trunc(a) trunc(double(a))
#define rint(a) rint(double(a))
#define nearbyint(a) nearbyint(double(a))
#define log1p(a) log1p(double(a))
#define expm1(a) expm1(double(a))
#define lgamma(a) lgamma(double(a))
#define asinh(a) asinh(double(a))
#define acosh(a) acosh(double(a))
#define atanh(a) atanh(double(a))
#define logb(a) logb(double(a))
#define remainder(a, b) remainder(double(a), double(b))
#define fdim(a, b) fdim(double(a), double(b))
#define nextafter(a, b) nextafter(double(a), double(b))
#define fmin(a, b) fmin(double(a), double(b))
#define fmax(a, b) fmax(double(a), double(b))
#define fmod(a, b) fmod(double(a), double(b))
#define pow(a, b) pow(double(a), double(b))
#define atan2(a, b) atan2(double(a), double(b))
#define hypot(a, b) hypot(double(a), double(b))
#define copysign(a, b) copysign(double(a), double(b))
#define fma(a, b, c) fma(double(a), double(b), double(c))
#define ldexp(a, exponent) ldexp(double(a), exponent)
#define scalbn(a, exponent) scalbn(double(a), exponent)
#endif

#endif
