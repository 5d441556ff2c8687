/* Element-wise launches, for the public calls and for operations that are built from them. */
#ifndef ARRAY_ELEMENTWISE_H
#define ARRAY_ELEMENTWISE_H

#include "array/operation.h"

/** An array, or without one a scalar: the bits that scalar_from_double gives. */
typedef struct {
    const ferry_array *array;
    uint64_t value;
} elementwise_input;

/** Launch out = function(inputs), in the type `type`. Broadcasts, follows counts, and copies any input that
 *  the output would overwrite too early. The caller has checked the types. */
ferry_status elementwise_launch(operation *op, int function, ferry_dtype type, const ferry_array *out,
                                const elementwise_input *inputs, int input_count);

/** out = a, of any two types. */
ferry_status elementwise_convert(operation *op, const ferry_array *out, const ferry_array *a);

ferry_status elementwise_zero(operation *op, const ferry_array *out);

/** Describe, and do not launch, the copy of `a` to `out`, which have one type and shape and do not overlap.
 */
void elementwise_describe_copy(kernel_call *call, const ferry_array *out, const ferry_array *a);

#endif
