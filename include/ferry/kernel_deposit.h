/* Deposits: arrays that many items of a kernel add into. Include <ferry/kernel.h>. */

/* A parameter such as FERRY_DEPOSIT(double, density, 2), with its number of axes, is a target:
 *
 *     ferry_deposit(density, i, j, value)    adds the value to an element, by the time the kernel ends
 *     density.shape[axis]                    the extents, as int64_t
 *     FERRY_TARGET(double, 2)                its type, for a helper's parameter
 */
#ifndef FERRY_KERNEL_DEPOSIT_H
#define FERRY_KERNEL_DEPOSIT_H

#include <ferry/atomic.h>
#include <ferry/kernel_view.h>

#define ferry_deposit(target, ...) FERRY_BY_COUNT_(FERRY_DEPOSIT_, __VA_ARGS__)(target, __VA_ARGS__)

#ifdef __cplusplus
#define FERRY_TARGET(type, axes) ferry_target_<type, axes>
#else
#define FERRY_TARGET(type, axes) FERRY_TARGET_OF_(type, FERRY_NUMBERED_(FERRY_AXES_UP_TO_4_, axes))
#define FERRY_TARGET_OF_(type, axes)                                                    \
    __typeof__(*_Generic((type *)0 FERRY_WORD_TYPES_(FERRY_TARGET_CASE_, axes), default \
                         : (ferry_target_double_1_ *)0))
#endif

/* The rest serves the macros above. Programs hold these layouts, so they are a fixed part of the ABI. */

/* With neither flag, the thread has the memory to itself. */
enum {
    FERRY_ADD_ATOMICALLY_ = 1,
    FERRY_ADD_IN_BINS_ = 2, /* each element is a sum that only the library can add to */
};

#ifdef __cplusplus
template <typename Type, int Axes> struct ferry_target_ {
    Type *sums_;
    FERRY_LAYOUT_(Axes);
};
#define FERRY_ADD_TO_(type) ferry_add_to_
#define FERRY_ADD_FOR_(sums) ferry_add_to_
#else
#define FERRY_DEFINE_TARGET_(type, dtype, wide, axes) \
    typedef struct {                                  \
        type *sums_;                                  \
        FERRY_LAYOUT_(axes);                          \
    } ferry_target_##type##_##axes##_;
FERRY_WORD_TYPES_(FERRY_DEFINE_TARGET_, 1)
FERRY_WORD_TYPES_(FERRY_DEFINE_TARGET_, 2)
FERRY_WORD_TYPES_(FERRY_DEFINE_TARGET_, 3)
FERRY_WORD_TYPES_(FERRY_DEFINE_TARGET_, 4)
#define FERRY_TARGET_CASE_(type, dtype, wide, axes) , type * : (ferry_target_##type##_##axes##_ *)0
#define FERRY_ADD_TO_(type) ferry_add_to_##type##_
#define FERRY_ADD_CASE_(type, dtype, wide, unused) , type * : ferry_add_to_##type##_
#define FERRY_ADD_FOR_(sums) _Generic((sums)FERRY_WORD_TYPES_(FERRY_ADD_CASE_, 0))
#endif

#ifndef __CUDACC_RTC__ /* the library gives NVRTC the GPU's version */
FERRY_API void ferry_add_to_bins_(void *sums, int64_t offset, double value, int adding);

#define FERRY_DEFINE_ADD_(type, dtype, wide, unused)                                                 \
    FERRY_KERNEL_INLINE_ void FERRY_ADD_TO_(type)(type * sums, ferry_access_ access, int64_t offset, \
                                                  type value)                                        \
    {                                                                                                \
        if (access.check && offset == INT64_MIN)                                                     \
            return;                                                                                  \
        if (!access.adding)                                                                          \
            sums[offset] = (type)FERRY_SUM_OF_##wide##_(sums[offset], value);                        \
        else if (access.adding == FERRY_ADD_ATOMICALLY_)                                             \
            (void)ferry_atomic_add(sums + offset, value);                                            \
        else                                                                                         \
            ferry_add_to_bins_(sums, offset, (double)value, access.adding);                          \
    }
FERRY_WORD_TYPES_(FERRY_DEFINE_ADD_, 0)
#endif

#define FERRY_DEPOSIT_AT_(target, value, ...) \
    FERRY_ADD_FOR_((target).sums_)            \
    ((target).sums_, (target).access_, FERRY_OFFSET_(target, NULL, 0, __VA_ARGS__), value)
#define FERRY_DEPOSIT_2_(target, i, value) FERRY_DEPOSIT_AT_(target, value, i)
#define FERRY_DEPOSIT_3_(target, i, j, value) FERRY_DEPOSIT_AT_(target, value, i, j)
#define FERRY_DEPOSIT_4_(target, i, j, k, value) FERRY_DEPOSIT_AT_(target, value, i, j, k)
#define FERRY_DEPOSIT_5_(target, i, j, k, l, value) FERRY_DEPOSIT_AT_(target, value, i, j, k, l)

#endif
