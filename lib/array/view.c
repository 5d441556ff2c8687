/* Views that share an array's memory: slices, selections, reshapes, transposes, complex parts and counted
 * views. */
#include "array/array.h"

#include <ferry/view.h>
#include <inttypes.h>

static ferry_status begin_view(ferry_array *view, ferry_array **out, const ferry_array *a)
{
    REQUIRE_OUTPUT(out, "view");
    REQUIRE(a, "the array is NULL");
    *view = *a;
    return FERRY_OK;
}

static ferry_status check_axis(const ferry_array *a, int axis)
{
    REQUIRE(axis >= 0 && axis < a->ndim, "%s has no axis %d", label_array(a).string, axis);
    REQUIRE(axis > 0 || !a->count, "axis 0 of a counted view must stay as it is");
    return FERRY_OK;
}

static void move_to(ferry_array *view, int axis, int64_t index)
{
    if (array_size(view) > 0)
        view->data += index * view->strides[axis] * element_bytes(view->dtype);
}

ferry_status ferry_slice(ferry_array **out, const ferry_array *a, int axis, int64_t start, int64_t stop,
                         int64_t step)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    TRY(check_axis(a, axis));
    REQUIRE(step != 0 && step != INT64_MIN, "a slice's step cannot be %" PRId64, step);
    int64_t low = step > 0 ? start : stop, high = step > 0 ? stop : start, min_index = step > 0 ? 0 : -1;
    REQUIRE(min_index <= low && low <= high && high <= a->shape[axis] + min_index,
            "the slice from %" PRId64 " to %" PRId64 " by %" PRId64 " is not within axis %d of %s", start,
            stop, step, axis, label_array(a).string);
    view.shape[axis] = high > low ? 1 + (high - low - 1) / (step > 0 ? step : -step) : 0;
    move_to(&view, axis, start);
    if (view.shape[axis] > 1)
        view.strides[axis] *= step;
    return array_new_handle(out, &view);
}

ferry_array array_select(const ferry_array *a, int axis, int64_t index)
{
    ferry_array view = *a;
    move_to(&view, axis, index);
    view.ndim--;
    for (int d = axis; d < view.ndim; d++) {
        view.shape[d] = a->shape[d + 1];
        view.strides[d] = a->strides[d + 1];
    }
    return view;
}

ferry_status ferry_select(ferry_array **out, const ferry_array *a, int axis, int64_t index)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    TRY(check_axis(a, axis));
    REQUIRE(index >= 0 && index < a->shape[axis], "%" PRId64 " is not within axis %d of %s", index, axis,
            label_array(a).string);
    view = array_select(a, axis, index);
    return array_new_handle(out, &view);
}

/* From the last axis on, each new axis takes its extent out of a run of old axes that one stride covers.
 * `left` is what remains of the current run, which grows by an old axis until the new extent divides it. */
bool array_find_strides(ferry_array *view, const ferry_array *a)
{
    int old = a->ndim;
    int64_t left = 1, stride = 1;
    for (int d = view->ndim - 1; d >= 0; d--) {
        while (left % view->shape[d] != 0) {
            if (a->shape[--old] == 1)
                continue;
            if (left == 1)
                stride = a->strides[old];
            else if (a->strides[old] != stride * left)
                return false;
            left *= a->shape[old];
        }
        view->strides[d] = stride;
        stride *= view->shape[d];
        left /= view->shape[d];
    }
    return true;
}

ferry_status ferry_reshape(ferry_array **out, const ferry_array *a, int ndim, const int64_t *shape)
{
    ferry_array view, packed;
    TRY(begin_view(&view, out, a));
    int64_t extents[MAX_DIMENSIONS];
    int inferred = -1;
    for (int d = 0; shape && d < ndim && d < MAX_DIMENSIONS; d++) {
        if (shape[d] == -1 && inferred < 0)
            inferred = d;
        extents[d] = inferred == d ? 1 : shape[d];
    }
    TRY(array_describe(&packed, a->dtype, ndim, shape ? extents : NULL));
    if (inferred >= 0 && array_size(&packed) > 0) {
        extents[inferred] = array_size(a) / array_size(&packed);
        TRY(array_describe(&packed, a->dtype, ndim, extents));
    }
    REQUIRE(array_size(&packed) == array_size(a), "%s cannot become %s: the sizes differ",
            label_array(a).string, label_array(&packed).string);
    REQUIRE(!a->count || (ndim > 0 && packed.shape[0] == a->shape[0]),
            "axis 0 of a counted view must stay as it is");
    view = array_shaped_like(a, &packed);
    view = array_counted_like(&view, a);
    REQUIRE(array_size(a) == 0 || array_find_strides(&view, a),
            "these strides of %s allow no view of %s: copy it into a packed array first",
            label_array(a).string, label_array(&packed).string);
    return array_new_handle(out, &view);
}

ferry_status ferry_transpose(ferry_array **out, const ferry_array *a, const int *axes)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    unsigned taken = 0;
    for (int d = 0; d < a->ndim; d++) {
        int from = axes ? axes[d] : a->ndim - 1 - d;
        if (from != d)
            TRY(check_axis(a, from));
        REQUIRE(!(taken >> from & 1), "axis %d is named twice", from);
        taken |= 1U << from;
        view.shape[d] = a->shape[from];
        view.strides[d] = a->strides[from];
    }
    return array_new_handle(out, &view);
}

/* Whether every element of a view that is not empty lies within the reach of `a`. */
static bool stays_within(const ferry_array *view, const ferry_array *a, int64_t offset)
{
    int64_t ends[] = {offset, offset}, bytes = element_bytes(a->dtype), reach;
    for (int d = 0; d < view->ndim; d++)
        if (__builtin_mul_overflow(view->shape[d] - 1, view->strides[d], &reach) ||
            __builtin_add_overflow(ends[reach > 0], reach, &ends[reach > 0]))
            return false;
    range memory = array_byte_range(a);
    return array_size(a) > 0 && ends[0] >= (memory.first - (intptr_t)a->data) / bytes &&
           ends[1] < (memory.last - (intptr_t)a->data) / bytes;
}

ferry_status ferry_strided_view(ferry_array **out, const ferry_array *a, int ndim, const int64_t *shape,
                                const int64_t *strides, int64_t offset)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    TRY(array_describe(&view, a->dtype, ndim, shape));
    REQUIRE(strides || ndim == 0, "the strides are NULL");
    REQUIRE(!a->count || (ndim > 0 && shape[0] == a->shape[0] && strides[0] == a->strides[0]),
            "axis 0 of a counted view must stay as it is");
    view = array_counted_like(&view, a);
    view.block = a->block;
    view.data = a->data;
    if (array_size(&view) == 0)
        return array_new_handle(out, &view);
    for (int d = 0; d < ndim; d++)
        view.strides[d] = shape[d] > 1 ? strides[d] : view.strides[d];
    REQUIRE(stays_within(&view, a, offset), "the view %s reaches beyond %s", label_array(&view).string,
            label_array(a).string);
    view.data += offset * element_bytes(a->dtype);
    return array_new_handle(out, &view);
}

static ferry_status take_part(ferry_array **out, const ferry_array *a, int which)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    REQUIRE(is_complex(a->dtype), "%s is not complex", label_array(a).string);
    view = array_part(a, which);
    return array_new_handle(out, &view);
}

ferry_status ferry_real_part(ferry_array **out, const ferry_array *a)
{
    return take_part(out, a, 0);
}

ferry_status ferry_imaginary_part(ferry_array **out, const ferry_array *a)
{
    return take_part(out, a, 1);
}

ferry_status ferry_counted(ferry_array **out, const ferry_array *a, const ferry_array *count)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    REQUIRE(a->ndim > 0, "an array of no dimensions has no rows to count");
    REQUIRE(count && array_is_count(count), "a count is one i64, not %s",
            count ? label_array(count).string : "NULL");
    REQUIRE(array_context(count)->device == array_context(a)->device,
            "the count is on another device than the array");
    view.count_block = count->block;
    view.count = (const int64_t *)count->data;
    return array_new_handle(out, &view);
}

ferry_status ferry_count_of(ferry_array **out, const ferry_array *a)
{
    ferry_array view;
    TRY(begin_view(&view, out, a));
    if (!a->count)
        return FERRY_OK;
    view = array_count_of(a);
    return array_new_handle(out, &view);
}
