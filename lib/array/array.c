/* Creating and releasing array descriptors, and questions about their layout: size, contiguity and
 * overlap. */
#include "array/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

array_label label_array(const ferry_array *a)
{
    array_label out;
    char *end = stpcpy(stpcpy(out.string, dtype_name(a->dtype)), "[");
    for (int d = 0; d < a->ndim; d++)
        end += snprintf(end, 22, "%s%" PRId64, d ? "," : "", a->shape[d]);
    stpcpy(end, "]");
    return out;
}

ferry_status array_describe(ferry_array *out, ferry_dtype dtype, int ndim, const int64_t *shape)
{
    static const int64_t max_bytes = INT64_C(1) << 60;
    REQUIRE((unsigned)dtype < DTYPE_COUNT, "%d is not a ferry_dtype", (int)dtype);
    REQUIRE(ndim >= 0 && ndim <= MAX_DIMENSIONS, "an array has 0 to %d dimensions, not %d", MAX_DIMENSIONS,
            ndim);
    REQUIRE(shape || ndim == 0, "the shape is NULL");
    ferry_array array = {.dtype = dtype, .ndim = ndim};
    for (int d = 0; d < ndim; d++) {
        REQUIRE(shape[d] >= 0, "the extent of axis %d is %" PRId64, d, shape[d]);
        array.shape[d] = shape[d];
    }
    int64_t stride = 1;
    for (int d = ndim - 1; d >= 0; d--) {
        array.strides[d] = stride;
        REQUIRE(!__builtin_mul_overflow(stride, max64(shape[d], 1), &stride) &&
                    stride <= max_bytes / element_bytes(dtype),
                "%s is too large: its size overflows", label_array(&array).string);
    }
    *out = array;
    return FERRY_OK;
}

ferry_status array_new_handle(ferry_array **out, const ferry_array *view)
{
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    **out = *view;
    storage_retain(view->block);
    storage_retain(view->count_block);
    return FERRY_OK;
}

static ferry_status allocate(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                             int ndim, const int64_t *shape, bool is_pooled)
{
    REQUIRE_OUTPUT(out, "array");
    REQUIRE(ctx, "the context is NULL");
    ferry_array array;
    TRY(array_describe(&array, dtype, ndim, shape));
    if (is_pooled)
        TRY(storage_take_pooled(site, &array.block, ctx, array_bytes(&array)));
    else
        TRY(storage_allocate(site, &array.block, ctx, MEMORY_DEVICE, array_bytes(&array)));
    array.data = array.block->memory;
    ferry_status status = array_new_handle(out, &array);
    storage_release(array.block);
    return status;
}

ferry_status array_allocate(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                            int ndim, const int64_t *shape)
{
    return allocate(site, out, ctx, dtype, ndim, shape, false);
}

ferry_status ferry_empty_at(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                            int ndim, const int64_t *shape)
{
    return allocate(site, out, ctx, dtype, ndim, shape, true);
}

void ferry_release(ferry_array *a)
{
    if (!a)
        return;
    storage_release(a->count_block);
    storage_release(a->block);
    free(a);
}

ferry_status release_on_failure(ferry_status status, ferry_array **made)
{
    if (status != FERRY_OK) {
        ferry_release(*made);
        *made = NULL;
    }
    return status;
}

extent array_extent(const ferry_array *a)
{
    extent size = {.rows = a->ndim ? a->shape[0] : 1, .width = 1, .count = a->count};
    for (int d = 1; d < a->ndim; d++)
        size.width *= a->shape[d];
    return size;
}

bool array_is_packed(const ferry_array *a)
{
    int64_t stride = 1;
    for (int d = a->ndim - 1; d >= 0; stride *= a->shape[d--])
        if (a->shape[d] != 1 && a->strides[d] != stride)
            return array_size(a) == 0;
    return true;
}

bool arrays_same_shape(const ferry_array *a, const ferry_array *b)
{
    return a->ndim == b->ndim && memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) == 0;
}

/* A negative distance moves the start of the range, and any other its end. */
static void extend(range *covered, int64_t distance)
{
    covered->first += min64(distance, 0);
    covered->last += max64(distance, 0);
}

range array_byte_range(const ferry_array *a)
{
    int64_t bytes = element_bytes(a->dtype);
    range covered = {.first = (intptr_t)a->data, .last = (intptr_t)a->data + bytes};
    for (int d = 0; d < a->ndim; d++)
        extend(&covered, (a->shape[d] - 1) * a->strides[d] * bytes);
    return covered;
}

/* The range of element offsets that is covered by those axes whose strides are not multiples of `period`. */
static range reach_within(const ferry_array *a, int64_t period)
{
    range reach = {.first = 0, .last = 0};
    for (int d = 0; d < a->ndim; d++)
        if (a->strides[d] % period != 0)
            extend(&reach, (a->shape[d] - 1) * a->strides[d]);
    return reach;
}

/* Whether the arrays interleave like two columns of a matrix: their offsets modulo `period` never meet. */
static bool interleave(const ferry_array *a, const ferry_array *b, int64_t period)
{
    if (period == 0)
        return false;
    range first = reach_within(a, period), second = reach_within(b, period);
    int64_t distance =
        ((intptr_t)b->data - (intptr_t)a->data) / element_bytes(a->dtype) + second.first - first.first;
    int64_t start = (distance % period + period) % period;
    return start > first.last - first.first && start + second.last - second.first < period;
}

/* An exact answer needs a linear Diophantine equation, so this is conservative: two arrays overlap unless
 * their address ranges are disjoint, or they interleave with the period of one of the strides. */
bool arrays_overlap(const ferry_array *a, const ferry_array *b)
{
    if (a->block != b->block && a->block && b->block && !a->block->borrowed && !b->block->borrowed)
        return false;
    range first = array_byte_range(a), second = array_byte_range(b);
    if (first.last <= second.first || second.last <= first.first || array_size(a) == 0 || array_size(b) == 0)
        return false;
    if (element_bytes(a->dtype) != element_bytes(b->dtype) ||
        (first.first - second.first) % element_bytes(a->dtype))
        return true;
    for (int d = 0; d < a->ndim; d++)
        if (interleave(a, b, llabs(a->strides[d])))
            return false;
    return true;
}

ferry_array array_shaped_like(const ferry_array *a, const ferry_array *like)
{
    ferry_array view = {.block = a->block, .data = a->data, .dtype = a->dtype, .ndim = like->ndim};
    int64_t stride = 1;
    for (int d = like->ndim - 1; d >= 0; stride *= max64(like->shape[d--], 1)) {
        view.shape[d] = like->shape[d];
        view.strides[d] = stride;
    }
    return view;
}

ferry_array array_counted_like(const ferry_array *a, const ferry_array *counted)
{
    ferry_array view = *a;
    view.count_block = counted->count_block;
    view.count = counted->count;
    return view;
}

ferry_array array_part(const ferry_array *a, int which)
{
    ferry_array view = *a;
    view.dtype = part_type(a->dtype);
    if (array_size(a) > 0)
        view.data += which * element_bytes(view.dtype);
    for (int d = 0; d < a->ndim; d++)
        view.strides[d] *= 2;
    return view;
}

extent extent_in_parts(const ferry_array *a)
{
    extent size = array_extent(a);
    size.width *= is_complex(a->dtype) ? 2 : 1;
    return size;
}

ferry_array array_uncounted(const ferry_array *a)
{
    return array_counted_like(a, &(ferry_array){0});
}

bool arrays_same_rows(const ferry_array *a, const ferry_array *b)
{
    return a->dtype == b->dtype && a->ndim > 0 && a->ndim == b->ndim &&
           memcmp(a->shape + 1, b->shape + 1, (size_t)(a->ndim - 1) * sizeof *a->shape) == 0;
}

ferry_status scalar_from_double(uint64_t *bits, ferry_dtype dtype, double value)
{
    dtype = part_type(dtype);
    int64_t value_bits = 8 * element_bytes(dtype) - is_signed(dtype);
    double beyond = is_float(dtype) ? 0 : 2 * (double)(UINT64_C(1) << (value_bits - 1));
    REQUIRE(is_float(dtype) || (isgreaterequal(value, is_signed(dtype) ? -beyond : 0) &&
                                isless(value, beyond) && value == trunc(value)),
            "%.17g is not a value of type %s", value, dtype_name(dtype));
    _Alignas(uint64_t) char stored[sizeof *bits] = {0};
    if (is_float(dtype))
        store_real(dtype, stored, 0, value);
    else
        store_integer(dtype, stored, 0, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
    memcpy(bits, stored, sizeof *bits);
    return FERRY_OK;
}

ferry_dtype ferry_array_dtype(const ferry_array *a)
{
    return a->dtype;
}

int ferry_array_ndim(const ferry_array *a)
{
    return a->ndim;
}

const int64_t *ferry_array_shape(const ferry_array *a)
{
    return a->shape;
}

const int64_t *ferry_array_strides(const ferry_array *a)
{
    return a->strides;
}

int64_t ferry_array_size(const ferry_array *a)
{
    return array_size(a);
}

size_t ferry_array_bytes(const ferry_array *a)
{
    return array_bytes(a);
}

ferry_context *ferry_array_context(const ferry_array *a)
{
    return array_context(a);
}
