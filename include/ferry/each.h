/* Preprocessor tools for <ferry/kernel.h>, such as applying a macro to each of a kernel's parameters. Nothing
 * here is for programs. */
#ifndef FERRY_EACH_H
#define FERRY_EACH_H

#include <ferry/complex.h>

/* FERRY_EACH_(f, k, (a, b), (c, d)) is f(k, a, b) f(k, c, d), for the first 24 tuples. */
#define FERRY_EACH_(f, k, ...) FERRY_NUMBERED_(FERRY_EACH_, FERRY_EACH_COUNT_(__VA_ARGS__))(f, k, __VA_ARGS__)

/* The number of tuples, or 25 if there are more than 24. */
#define FERRY_EACH_COUNT_(...)                                                                               \
    FERRY_EACH_PICK_(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, \
                     4, 3, 2, 1, 0)
#define FERRY_EACH_PICK_(p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, \
                         p19, p20, p21, p22, p23, p24, count, ...)                                        \
    FERRY_SECOND_(FERRY_IF_TUPLE_ count, count, 0)
#define FERRY_IF_TUPLE_(...) 0, 25
#define FERRY_UNPACK_(...) __VA_ARGS__
#define FERRY_APPLY_(f, ...) f(__VA_ARGS__)

/* The number of its arguments, from 1 to 6. */
#define FERRY_COUNT_(...) FERRY_SEVENTH_(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0)
#define FERRY_SEVENTH_(a, b, c, d, e, f, seventh, ...) seventh

/* FERRY_BY_COUNT_(F_, a, b) is the name F_2_. */
#define FERRY_BY_COUNT_(prefix, ...) FERRY_NUMBERED_(prefix, FERRY_COUNT_(__VA_ARGS__))
#define FERRY_NUMBERED_(prefix, number) FERRY_NUMBERED_NOW_(prefix, number)
#define FERRY_NUMBERED_NOW_(prefix, number) prefix##number##_

/* FERRY_AS_LIST_(a) is (a), and FERRY_AS_LIST_((a, b)) is (a, b). */
#define FERRY_AS_LIST_(given) FERRY_SECOND_(FERRY_IF_LIST_ given, (given), 0)
#define FERRY_IF_LIST_(...) 0, (__VA_ARGS__)
#define FERRY_SECOND_(...) FERRY_SECOND_OF_(__VA_ARGS__)
#define FERRY_SECOND_OF_(first, second, ...) second

#ifdef __CUDACC_RTC__
#define FERRY_KERNEL_INLINE_ static __device__ __forceinline__
#else
#define FERRY_KERNEL_INLINE_ __attribute__((unused, always_inline)) static inline
#endif

/* The types of element that kernels take: X(type, dtype, the type that its reductions are kept in, ...). */
// clang-format off
#define FERRY_WORD_TYPES_(X, ...) \
    X(float, FERRY_F32, double, __VA_ARGS__) X(double, FERRY_F64, double, __VA_ARGS__) \
    X(int32_t, FERRY_I32, int64_t, __VA_ARGS__) X(int64_t, FERRY_I64, int64_t, __VA_ARGS__) \
    X(uint32_t, FERRY_U32, uint64_t, __VA_ARGS__) X(uint64_t, FERRY_U64, uint64_t, __VA_ARGS__)
#define FERRY_DTYPES_(X, ...) FERRY_WORD_TYPES_(X, __VA_ARGS__) X(uint8_t, FERRY_U8, uint64_t, __VA_ARGS__)

/* Addition in each of the wide types. Integers wrap around. */
#define FERRY_SUM_OF_double_(a, b) ((a) + (b))
#define FERRY_SUM_OF_uint64_t_(a, b) ((a) + (b))
#define FERRY_SUM_OF_int64_t_(a, b) ((int64_t)((uint64_t)(a) + (uint64_t)(b)))
#define FERRY_ELEMENT_TYPES_(X, ...) FERRY_DTYPES_(X, __VA_ARGS__) \
    X(ferry_c64, FERRY_C64, ferry_c128, __VA_ARGS__) X(ferry_c128, FERRY_C128, ferry_c128, __VA_ARGS__)
// clang-format on

#define FERRY_EACH_1_(f, k, p) FERRY_APPLY_(f, k, FERRY_UNPACK_ p)
#define FERRY_EACH_2_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_1_(f, k, __VA_ARGS__)
#define FERRY_EACH_3_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_2_(f, k, __VA_ARGS__)
#define FERRY_EACH_4_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_3_(f, k, __VA_ARGS__)
#define FERRY_EACH_5_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_4_(f, k, __VA_ARGS__)
#define FERRY_EACH_6_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_5_(f, k, __VA_ARGS__)
#define FERRY_EACH_7_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_6_(f, k, __VA_ARGS__)
#define FERRY_EACH_8_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_7_(f, k, __VA_ARGS__)
#define FERRY_EACH_9_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_8_(f, k, __VA_ARGS__)
#define FERRY_EACH_10_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_9_(f, k, __VA_ARGS__)
#define FERRY_EACH_11_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_10_(f, k, __VA_ARGS__)
#define FERRY_EACH_12_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_11_(f, k, __VA_ARGS__)
#define FERRY_EACH_13_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_12_(f, k, __VA_ARGS__)
#define FERRY_EACH_14_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_13_(f, k, __VA_ARGS__)
#define FERRY_EACH_15_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_14_(f, k, __VA_ARGS__)
#define FERRY_EACH_16_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_15_(f, k, __VA_ARGS__)
#define FERRY_EACH_17_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_16_(f, k, __VA_ARGS__)
#define FERRY_EACH_18_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_17_(f, k, __VA_ARGS__)
#define FERRY_EACH_19_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_18_(f, k, __VA_ARGS__)
#define FERRY_EACH_20_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_19_(f, k, __VA_ARGS__)
#define FERRY_EACH_21_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_20_(f, k, __VA_ARGS__)
#define FERRY_EACH_22_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_21_(f, k, __VA_ARGS__)
#define FERRY_EACH_23_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_22_(f, k, __VA_ARGS__)
#define FERRY_EACH_24_(f, k, p, ...) FERRY_EACH_1_(f, k, p) FERRY_EACH_23_(f, k, __VA_ARGS__)
#define FERRY_EACH_25_(f, k, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17,  \
                       p18, p19, p20, p21, p22, p23, p24, ...)                                            \
    FERRY_EACH_24_(f, k, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, \
                   p19, p20, p21, p22, p23, p24)

#endif
