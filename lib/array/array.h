/* Array descriptors. Inside the library they are also plain values: a copy on the stack is a view that holds
 * no reference, and lasts no longer than what it was copied from. */
#ifndef ARRAY_ARRAY_H
#define ARRAY_ARRAY_H

#include "base/text.h"
#include "device/context/storage.h"

struct ferry_array {
    storage *block;
    char *data; /* the first element */
    ferry_dtype dtype;
    int ndim;
    int64_t shape[MAX_DIMENSIONS];
    int64_t strides[MAX_DIMENSIONS]; /* in elements */
    /* In a counted view: how many rows are live, on the device. */
    storage *count_block;
    const int64_t *count;
};

/** Describe a packed array without memory, refusing a bad type or shape. */
ferry_status array_describe(ferry_array *out, ferry_dtype dtype, int ndim, const int64_t *shape);

/** A new array whose values are not yet set. `*out` is NULL after a failure. */
ferry_status array_allocate(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                            int ndim, const int64_t *shape);

/** A handle that keeps the memory of `view` alive. */
ferry_status array_new_handle(ferry_array **out, const ferry_array *view);

/** Pass `status` on, and if it is a failure, release `*made` and set it to NULL. */
ferry_status release_on_failure(ferry_status status, ferry_array **made);

static inline ferry_context *array_context(const ferry_array *a)
{
    return a->block->ctx;
}

static inline int64_t array_size(const ferry_array *a)
{
    int64_t size = 1;
    for (int d = 0; d < a->ndim; d++)
        size *= a->shape[d];
    return size;
}

static inline size_t array_bytes(const ferry_array *a)
{
    return (size_t)(array_size(a) * element_bytes(a->dtype));
}

/** The rows along axis 0, with the array's count. An array of no dimensions has one row. */
extent array_extent(const ferry_array *a);

static inline bool array_is_count(const ferry_array *a)
{
    return a->dtype == FERRY_I64 && array_size(a) == 1;
}

/** The same elements, with the count of `counted`, if it has one. */
ferry_array array_counted_like(const ferry_array *a, const ferry_array *counted);

/** Whether a row of one has the type and shape of a row of the other. Both have an axis 0. */
bool arrays_same_rows(const ferry_array *a, const ferry_array *b);

bool array_is_packed(const ferry_array *a);
bool arrays_same_shape(const ferry_array *a, const ferry_array *b);

/** The addresses from the lowest element to just past the highest. */
range array_byte_range(const ferry_array *a);

/** Whether they may share an element. Interleaved columns of one array are seen not to. */
bool arrays_overlap(const ferry_array *a, const ferry_array *b);

/** The memory of the packed array `a`, seen with the shape of `like`, which has as many elements. */
ferry_array array_shaped_like(const ferry_array *a, const ferry_array *like);

/** Give `view`, which has as many elements as `a` and at least one, the strides that visit those of `a` in
 * row-major order. False if there are none. */
bool array_find_strides(ferry_array *view, const ferry_array *a);

/** The part at one index of an axis, with that axis left out. */
ferry_array array_select(const ferry_array *a, int axis, int64_t index);

/** The real parts (`which` is 0) or the imaginary parts (1) of a complex array. */
ferry_array array_part(const ferry_array *a, int which);

/** array_extent, counting a complex element as its two parts: for the kernels that know only real types. */
extent extent_in_parts(const ferry_array *a);

/** The count of a counted view, as an array of one i64. */
static inline ferry_array array_count_of(const ferry_array *a)
{
    return (ferry_array){.block = a->count_block, .data = (char *)a->count, .dtype = FERRY_I64};
}

/** The same elements, with no count. */
ferry_array array_uncounted(const ferry_array *a);

/** "f64[3,4]", for messages and regions. */
typedef struct {
    char string[8 + MAX_DIMENSIONS * 21];
} array_label;
array_label label_array(const ferry_array *a);

/** Put `value` into the first bytes of `*bits`, in a type that must hold it: exactly, if it is an integer. */
ferry_status scalar_from_double(uint64_t *bits, ferry_dtype dtype, double value);

#endif
