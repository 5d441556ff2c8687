/* The parameters that a kernel can declare. Include <ferry/kernel.h>. */

/* A `type` of element is float, double, int32_t, int64_t, uint32_t, uint64_t or uint8_t. Except in a
 * reduction or a deposit, it may also be ferry_c64 or ferry_c128. */
#ifndef FERRY_KERNEL_PARAMETERS_H
#define FERRY_KERNEL_PARAMETERS_H

#include <ferry/kernel_deposit.h>
#include <ferry/kernel_reduce.h>
#include <ferry/kernel_view.h>

/** (type, name) is an array as a packed pointer. (type, name, axes) is a view of it; see
 * <ferry/kernel_view.h>. Elements of an output that are not written keep their values. */
#define FERRY_IN(type, ...) \
    FERRY_BY_COUNT_(FERRY_ARRAY_, __VA_ARGS__)(FERRY_IN_, const type, const ferry_array *, __VA_ARGS__)
#define FERRY_OUT(type, ...) \
    FERRY_BY_COUNT_(FERRY_ARRAY_, __VA_ARGS__)(FERRY_OUT_, type, ferry_array *, __VA_ARGS__)
#define FERRY_INOUT(type, ...) \
    FERRY_BY_COUNT_(FERRY_ARRAY_, __VA_ARGS__)(FERRY_INOUT_, type, ferry_array *, __VA_ARGS__)

/** A scalar or a plain struct, copied at the launch. */
#define FERRY_VALUE(type, name) (FERRY_COPIED_, FERRY_VALUE_, FERRY_VALUE_DTYPE_(type), type, type, name, 0)

/** An array of one element at the launch, and in the kernel the value that it holds when the kernel runs. */
#define FERRY_DEVICE_VALUE(type, name) \
    (FERRY_LOADED_, FERRY_DEVICE_VALUE_, FERRY_DTYPE_(type), type, const ferry_array *, name, 0)

/** A reduction of what the items contribute; see <ferry/kernel_reduce.h>. For FERRY_SUM, FERRY_MIN and
 * FERRY_MAX, the result replaces the one element of an array of `type`. FERRY_ARGMIN and FERRY_ARGMAX give an
 * item's indices, in an array of as many int64_t. */
#define FERRY_REDUCE(reduction, type, name) \
    (FERRY_REDUCED_, FERRY_REDUCE_, FERRY_DTYPE_(type), type, ferry_array *, name, reduction)

/** An array that the items add into, of any type but uint8_t; see <ferry/kernel_deposit.h>. */
#define FERRY_DEPOSIT(type, name, axes) \
    (FERRY_DEPOSITED_, FERRY_DEPOSIT_, FERRY_DTYPE_(type), type, ferry_array *, name, axes)

/* The rest serves the macros above. A parameter is the tuple (kind, passing, dtype, type, its type at the
 * launch, name, detail), where the detail is a number of axes or a reduction. A macro that differs by kind
 * has a version for each, whose name starts with the kind's. */

enum {
    FERRY_PACKED_ = 0,
    FERRY_COPIED_ = 0,
    FERRY_LOADED_ = 0,
    FERRY_VIEWED_ = 1,
    FERRY_REDUCED_ = 2,
    FERRY_DEPOSITED_ = 4
};

/* Whether a kernel has a parameter of one of the last three kinds. */
#define FERRY_HAS_(kinds, ...) (((0 FERRY_EACH_(FERRY_AS_KIND_, , __VA_ARGS__)) & (kinds)) != 0)
#define FERRY_AS_KIND_(k, kind, passing, dtype, type, given, name, detail) | kind

#define FERRY_ARRAY_1_(passing, type, given, name) \
    (FERRY_PACKED_, passing, FERRY_DTYPE_(type), type, given, name, 0)
#define FERRY_ARRAY_2_(passing, type, given, name, axes) \
    (FERRY_VIEWED_, passing, FERRY_DTYPE_(type), type, given, name, axes)

/* A parameter's type in the kernel's body. */
#define FERRY_PACKED_TYPE_(type, detail) type *
#define FERRY_COPIED_TYPE_(type, detail) type
#define FERRY_LOADED_TYPE_(type, detail) type
#define FERRY_VIEWED_TYPE_(type, axes) FERRY_VIEW(type, axes)
#define FERRY_REDUCED_TYPE_(type, detail) FERRY_REDUCER(type)
#define FERRY_DEPOSITED_TYPE_(type, axes) FERRY_TARGET(type, axes)

#define FERRY_AS_PARAMETER_(k, kind, passing, dtype, type, given, name, detail) \
    , kind##TYPE_(type, detail) name

#ifdef __CUDACC_RTC__
#define FERRY_INDEX_ int64_t
#else
#define FERRY_INDEX_ __attribute__((unused)) int64_t
#endif

/* Every body has three indices. One index is the last of them, and two are the first and the last. */
#define FERRY_BODY_HEAD_(name, index, ...)                                                               \
    FERRY_KERNEL_INLINE_ void ferry_body_##name##_(FERRY_OF_LIST_(FERRY_INDICES_, FERRY_AS_LIST_(index)) \
                                                       FERRY_EACH_(FERRY_AS_PARAMETER_, , __VA_ARGS__))
#define FERRY_INDEX_COUNT_(index) FERRY_OF_LIST_(FERRY_COUNT_, FERRY_AS_LIST_(index))
#define FERRY_OF_LIST_(f, list) f list
#define FERRY_INDICES_(...) FERRY_BY_COUNT_(FERRY_INDICES_, __VA_ARGS__)(__VA_ARGS__)
#define FERRY_INDICES_1_(i) FERRY_INDICES_3_(ferry_outer_, ferry_middle_, i)
#define FERRY_INDICES_2_(i, j) FERRY_INDICES_3_(i, ferry_middle_, j)
#define FERRY_INDICES_3_(i, j, k) FERRY_INDEX_ i, FERRY_INDEX_ j, FERRY_INDEX_ k
#define FERRY_INDICES_4_(i, j, k, ...) FERRY_INDICES_3_(i, j, k)
#define FERRY_INDICES_5_ FERRY_INDICES_4_
#define FERRY_INDICES_6_ FERRY_INDICES_4_

#endif
