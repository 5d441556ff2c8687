/* Views: arrays of 1 to 4 axes and any strides, as a kernel indexes them. Include <ferry/kernel.h>. */

/* A parameter that is declared with its number of axes, as in FERRY_IN(double, u, 2), is a view:
 *
 *     FERRY_AT(u, i, j)              an element, to read or to assign
 *     u.shape[axis]                  the extents, as int64_t
 *     u.data, u.strides[axis]        the first element, and the distances in elements
 *     FERRY_VIEW(const double, 2)    its type, for a helper's parameter; without `const` if it is written
 */
#ifndef FERRY_KERNEL_VIEW_H
#define FERRY_KERNEL_VIEW_H

#include <ferry/each.h>
#include <ferry/status.h>

#define FERRY_AT(view, ...) ((view).data[FERRY_OFFSET_(view, (view).data, sizeof *(view).data, __VA_ARGS__)])

#ifdef __cplusplus
#define FERRY_VIEW(type, axes) ferry_view_<type, axes>
#else
#define FERRY_VIEW(type, axes) FERRY_VIEW_OF_(type, FERRY_NUMBERED_(FERRY_AXES_UP_TO_4_, axes))
#define FERRY_VIEW_OF_(type, axes)                                                       \
    __typeof__(*_Generic((type *)0 FERRY_ELEMENT_TYPES_(FERRY_VIEW_CASE_, axes), default \
                         : (ferry_view_double_1_ *)0))
#endif

/* The rest serves the macros above. Programs hold these layouts, so they are a fixed part of the ABI. */

/* A parameter with another number of axes is refused by an assertion, and its type should add no errors. */
#define FERRY_AXES_UP_TO_4_0_ 1
#define FERRY_AXES_UP_TO_4_1_ 1
#define FERRY_AXES_UP_TO_4_2_ 2
#define FERRY_AXES_UP_TO_4_3_ 3
#define FERRY_AXES_UP_TO_4_4_ 4
#define FERRY_AXES_UP_TO_4_5_ 4
#define FERRY_AXES_UP_TO_4_6_ 4
#define FERRY_AXES_UP_TO_4_7_ 4
#define FERRY_AXES_UP_TO_4_8_ 4

typedef struct {
    const struct ferry_index_check_ *check; /* NULL unless indices are checked */
    int16_t parameter;                      /* its position in the kernel's list */
    int16_t adding;                         /* of a deposit: flags of <ferry/kernel_deposit.h> */
    int32_t tile; /* of a deposit on a GPU: where its copy starts in shared memory, in bytes, or -1 */
} ferry_access_;

/* NVRTC compiles a kernel apart for checked indices. If it learnt that only by inlining, it would already
 * have judged a helper's loops too long to unroll. */
#ifdef __CUDACC_RTC__
#define FERRY_IS_CHECKED_(access) (FERRY_IS_GENERAL_ && (access).check)
#else
#define FERRY_IS_CHECKED_(access) ((access).check)
#endif

#define FERRY_LAYOUT_(axes) \
    ferry_access_ access_;  \
    int64_t shape[axes], strides[axes]

#ifdef __cplusplus
template <typename Type, int Axes> struct ferry_view_ {
    Type *data;
    FERRY_LAYOUT_(Axes);
};

template <bool Agree> struct ferry_one_index_per_axis_ {
    static_assert(Agree, "the array needs one index for each of its axes");
};
#define FERRY_ONE_INDEX_PER_AXIS_(agree) sizeof(ferry_one_index_per_axis_<(agree)>)
#else
#define FERRY_DEFINE_VIEWS_(type, dtype, wide, axes) \
    typedef struct {                                 \
        type *data;                                  \
        FERRY_LAYOUT_(axes);                         \
    } ferry_view_##type##_##axes##_;                 \
    typedef struct {                                 \
        const type *data;                            \
        FERRY_LAYOUT_(axes);                         \
    } ferry_const_view_##type##_##axes##_;
FERRY_ELEMENT_TYPES_(FERRY_DEFINE_VIEWS_, 1)
FERRY_ELEMENT_TYPES_(FERRY_DEFINE_VIEWS_, 2)
FERRY_ELEMENT_TYPES_(FERRY_DEFINE_VIEWS_, 3)
FERRY_ELEMENT_TYPES_(FERRY_DEFINE_VIEWS_, 4)
#define FERRY_VIEW_CASE_(type, dtype, wide, axes) \
    , type * : (ferry_view_##type##_##axes##_ *)0, const type * : (ferry_const_view_##type##_##axes##_ *)0

#define FERRY_ONE_INDEX_PER_AXIS_(agree)                                         \
    sizeof(struct {                                                              \
        _Static_assert(agree, "the array needs one index for each of its axes"); \
        char unused;                                                             \
    })
#endif

typedef struct {
    int64_t index, length, stride;
} ferry_axis_;

/* Record a bad index, for the next wait to report. Returns an address to access in place of the element. */
#ifdef __CUDACC_RTC__
static __device__ intptr_t ferry_report_index_(ferry_access_ access, int line, int axis, ferry_axis_ bad);
#else
FERRY_API intptr_t ferry_report_index_(ferry_access_ access, int line, int axis, ferry_axis_ bad);
#endif

FERRY_KERNEL_INLINE_ ferry_axis_ ferry_axis_of_(int64_t index, int64_t length, int64_t stride)
{
    ferry_axis_ axis = {index, length, stride};
    return axis;
}

FERRY_KERNEL_INLINE_ bool ferry_is_outside_(ferry_axis_ axis)
{
    return (uint64_t)axis.index >= (uint64_t)axis.length;
}

/* An element's distance from `data`. For a bad index under the check, that is the distance of a harmless
 * place, or INT64_MIN if `bytes`, an element's size, is given as 0. */
FERRY_KERNEL_INLINE_ int64_t ferry_offset_(const void *data, size_t bytes, ferry_access_ access, int line,
                                           ferry_axis_ a, ferry_axis_ b, ferry_axis_ c, ferry_axis_ d)
{
    if (!FERRY_IS_CHECKED_(access) ||
        !(ferry_is_outside_(a) || ferry_is_outside_(b) || ferry_is_outside_(c) || ferry_is_outside_(d)))
        return a.index * a.stride + b.index * b.stride + c.index * c.stride + d.index * d.stride;
    int axis = 3;
    ferry_axis_ bad = d;
    if (ferry_is_outside_(a))
        axis = 0, bad = a;
    else if (ferry_is_outside_(b))
        axis = 1, bad = b;
    else if (ferry_is_outside_(c))
        axis = 2, bad = c;
    intptr_t spare = ferry_report_index_(access, line, axis, bad);
    return bytes ? (spare - (intptr_t)data) / (intptr_t)bytes : INT64_MIN;
}

#define FERRY_OFFSET_(view, data, bytes, ...)                                                            \
    ((void)FERRY_ONE_INDEX_PER_AXIS_(sizeof(view).shape == FERRY_COUNT_(__VA_ARGS__) * sizeof(int64_t)), \
     ferry_offset_(data, bytes, (view).access_, __LINE__,                                                \
                   FERRY_BY_COUNT_(FERRY_AXES_, __VA_ARGS__)(view, __VA_ARGS__)))
#define FERRY_AXIS_(view, axis, index) ferry_axis_of_(index, (view).shape[axis], (view).strides[axis])
#define FERRY_NO_AXIS_ ferry_axis_of_(0, 1, 0)
#define FERRY_AXES_1_(v, i) FERRY_AXIS_(v, 0, i), FERRY_NO_AXIS_, FERRY_NO_AXIS_, FERRY_NO_AXIS_
#define FERRY_AXES_2_(v, i, j) FERRY_AXIS_(v, 0, i), FERRY_AXIS_(v, 1, j), FERRY_NO_AXIS_, FERRY_NO_AXIS_
#define FERRY_AXES_3_(v, i, j, k) \
    FERRY_AXIS_(v, 0, i), FERRY_AXIS_(v, 1, j), FERRY_AXIS_(v, 2, k), FERRY_NO_AXIS_
#define FERRY_AXES_4_(v, i, j, k, l) \
    FERRY_AXIS_(v, 0, i), FERRY_AXIS_(v, 1, j), FERRY_AXIS_(v, 2, k), FERRY_AXIS_(v, 3, l)
#define FERRY_AXES_5_(v, i, j, k, l, ...) FERRY_AXES_4_(v, i, j, k, l)
#define FERRY_AXES_6_ FERRY_AXES_5_

#endif
