/* Reductions. Each is queued, leaves its result on the device, and writes no ledger entry. Floats are added
 * in double precision, in a tree whose shape depends only on the array's shape and strides, so a result
 * repeats bit for bit on every backend and thread count. Integers wrap. */

/* The output has the input's type, or a wider one of its kind that holds all of its values: an i64 counts a
 * mask of u8, and an f64 keeps the digits of a sum of f32. Complex numbers have sums, dot products and norms,
 * which are real. */
#ifndef FERRY_REDUCTION_H
#define FERRY_REDUCTION_H

#include <ferry/array.h>
#include <ferry/reduction_kinds.h>

enum { FERRY_ALL_AXES = -1 };

/** The sum of all elements; 0 if there are none. */
#define ferry_sum(...) ferry_sum_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_sum_at(ferry_site site, ferry_array *one_element, const ferry_array *a);

/** The square root of the sum of the squares of all elements. */
#define ferry_norm(...) ferry_norm_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_norm_at(ferry_site site, ferry_array *one_element, const ferry_array *a);

/** The sum of a * b, which have one shape. Neither is conjugated. */
#define ferry_dot(...) ferry_dot_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_dot_at(ferry_site site, ferry_array *one_element, const ferry_array *a,
                                    const ferry_array *b);

/** Reduce along `axis`, into the input's shape with that axis left out or of extent 1;
 *  or with FERRY_ALL_AXES into one element. FERRY_ARGMIN and FERRY_ARGMAX give an i64: the index along the
 *  axis, or in row-major order. */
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
