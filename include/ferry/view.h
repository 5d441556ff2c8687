/* Views: arrays that share another's memory, made without a copy or a launch. A view keeps that memory alive,
 * and is released like any array. Axes and indices count from 0. */
#ifndef FERRY_VIEW_H
#define FERRY_VIEW_H

#include <ferry/array.h>

/** The elements start, start + step, ... before `stop` along an axis. With a negative step, a `stop` of -1
 *  runs to the front. Bounds beyond the axis are refused, not clipped. */
FERRY_API ferry_status ferry_slice(ferry_array **out, const ferry_array *a, int axis, int64_t start,
                                   int64_t stop, int64_t step);

/** The part at one index of an axis, with that axis left out: a row, a column, a component. */
FERRY_API ferry_status ferry_select(ferry_array **out, const ferry_array *a, int axis, int64_t index);

/** The same elements in row-major order, in another shape; one extent may be -1, for the rest.
 *  Refused where the strides would need a copy. */
FERRY_API ferry_status ferry_reshape(ferry_array **out, const ferry_array *a, int ndim, const int64_t *shape);

/** Axis d of the view is axis axes[d] of `a`. NULL reverses the axes. */
FERRY_API ferry_status ferry_transpose(ferry_array **out, const ferry_array *a, const int *axes);

/** Any view of the memory that `a` reaches. It starts `offset` elements from the first of `a`, and `strides`
 * count elements too. A stride of 0 repeats an element, and such a view is only for reading. */
FERRY_API ferry_status ferry_strided_view(ferry_array **out, const ferry_array *a, int ndim,
                                          const int64_t *shape, const int64_t *strides, int64_t offset);

/** The real or the imaginary parts of a complex array, as floats of its precision. */
FERRY_API ferry_status ferry_real_part(ferry_array **out, const ferry_array *a);
FERRY_API ferry_status ferry_imaginary_part(ferry_array **out, const ferry_array *a);

/** A counted view: only the first `count` rows along axis 0 are live, where `count` is one FERRY_I64 on the
 * device, read when each operation runs and clipped to the rows that there are. If any of an operation's
 * arrays that share their rows is counted, the operation touches live rows only; an operation that cannot
 * honour a count refuses the view. Transfers move all rows. Further views keep the count, and must leave axis
 * 0 as it is. */
FERRY_API ferry_status ferry_counted(ferry_array **out, const ferry_array *a, const ferry_array *count);

/** A view of the count of a counted view, as one FERRY_I64. `*out` is NULL if `a` is not counted. */
FERRY_API ferry_status ferry_count_of(ferry_array **out, const ferry_array *a);

#endif
