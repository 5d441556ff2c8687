/* Reductions. Each is queued, leaves its result on the device in its input's type, and writes no ledger
 * entry. Floats are added in double precision, in a tree whose shape depends only on the array's shape
 * and strides, so a result repeats bit for bit on every backend and thread count. Integers wrap. */
#ifndef FERRY_REDUCTION_H
#define FERRY_REDUCTION_H

#include <ferry/array.h>

/** No ferry_function has these values, so FERRY_MAX in place of FERRY_MAXIMUM is refused. */
typedef enum {
    FERRY_SUM = 1001,  /**< 0 if there are no elements */
    FERRY_MIN = 1002,  /**< NaN if any element is; if empty, infinity or the type's largest value */
    FERRY_MAX = 1003,  /**< NaN if any element is; if empty, minus infinity or the type's smallest value */
    FERRY_NORM = 1004, /**< Euclidean, of floats; right also where the squares overflow or underflow */
} ferry_reduction;

enum { FERRY_ALL_AXES = -1 };

/** The sum of all elements; 0 if there are none. */
#define ferry_sum(...) ferry_sum_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_sum_at(ferry_site site, ferry_array *one_element, const ferry_array *a);

/** The square root of the sum of the squares of all elements. */
#define ferry_norm(...) ferry_norm_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_norm_at(ferry_site site, ferry_array *one_element, const ferry_array *a);

/** The sum of a * b, which have one shape. */
#define ferry_dot(...) ferry_dot_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_dot_at(ferry_site site, ferry_array *one_element, const ferry_array *a,
                                    const ferry_array *b);

/** Reduce along `axis`, into the input's shape with that axis left out or of extent 1;
 *  or with FERRY_ALL_AXES into one element. */
#define ferry_reduce(...) ferry_reduce_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_reduce_at(ferry_site site, ferry_array *out, ferry_reduction reduction,
                                       const ferry_array *a, int axis);

typedef enum {
    FERRY_INCLUSIVE = 1, /**< out[i] = a[0] + ... + a[i] */
    FERRY_EXCLUSIVE = 2, /**< out[i] = a[0] + ... + a[i - 1] */
} ferry_prefix;

/** Prefix sums over the elements in row-major order, into an array of the same type and shape, which may be
 * `a`. They repeat bit for bit on one backend; the last bits differ between a GPU and the host. */
#define ferry_prefix_sum(...) ferry_prefix_sum_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_prefix_sum_at(ferry_site site, ferry_array *out, ferry_prefix prefix,
                                           const ferry_array *a);

/** ferry_dot along an axis, as in ferry_reduce. */
#define ferry_dot_along(...) ferry_dot_along_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_dot_along_at(ferry_site site, ferry_array *out, const ferry_array *a,
                                          const ferry_array *b, int axis);

#endif
