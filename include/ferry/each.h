/* Applies a macro to each of a kernel's parameters, for <ferry/kernel.h>. Nothing here is for programs. */
#ifndef FERRY_EACH_H
#define FERRY_EACH_H

/* FERRY_EACH_(f, k, (a, b), (c, d)) is f(k, a, b) f(k, c, d), for 1 to 24 tuples. */
#define FERRY_EACH_(f, k, ...)                                                                               \
    FERRY_EACH_PICK_(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, \
                     4, 3, 2, 1, 0)                                                                          \
    (f, k, __VA_ARGS__)
#define FERRY_EACH_PICK_(p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, p18, \
                         p19, p20, p21, p22, p23, p24, count, ...)                                        \
    FERRY_EACH_##count##_
#define FERRY_UNPACK_(...) __VA_ARGS__
#define FERRY_APPLY_(f, ...) f(__VA_ARGS__)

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

/* A parameter is (passing, dtype, its type in the kernel, its type at the launch, name). */
#define FERRY_IN(type, name) (FERRY_IN_, FERRY_DTYPE_(type), const type *, const ferry_array *, name)
#define FERRY_OUT(type, name) (FERRY_OUT_, FERRY_DTYPE_(type), type *, ferry_array *, name)
#define FERRY_INOUT(type, name) (FERRY_INOUT_, FERRY_DTYPE_(type), type *, ferry_array *, name)
#define FERRY_VALUE(type, name) (FERRY_VALUE_, FERRY_U8, type, type, name)

#define FERRY_AS_PARAMETER_(k, passing, dtype, type, given, name) , type name
#define FERRY_AS_ARGUMENT_(prefix, passing, dtype, type, given, name) , prefix name

#endif
