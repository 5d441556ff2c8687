/* The calls of <ferry/memory.h> that lead from an array to a raw pointer, and back. */
#include "array/array.h"
#include "device/memory/pointer.h"
#include "device/queue/submit.h"

#include <ferry/memory.h>
#include <string.h>

void *ferry_array_data(const ferry_array *a)
{
    (void)submit_lend(a->block, array_context(a), true); /* a device's failure shows at the next wait */
    return a->data;
}

/* No two indices may address the same element: each axis's stride must exceed the span of all the axes with
 * smaller strides. */
static bool has_distinct_elements(const ferry_array *a)
{
    for (int d = 0; d < a->ndim; d++) {
        int64_t inside = 0, reach;
        for (int e = 0; e < a->ndim; e++) {
            if (a->strides[e] == INT64_MIN ||
                __builtin_mul_overflow(llabs(a->strides[e]), a->shape[e] - 1, &reach) ||
                reach > INT64_MAX / 128)
                return false;
            inside += e != d && llabs(a->strides[e]) <= llabs(a->strides[d]) ? reach : 0;
        }
        if (a->shape[d] > 1 && llabs(a->strides[d]) <= inside)
            return false;
    }
    return true;
}

ferry_status ferry_wrap(ferry_array **out, ferry_context *ctx, ferry_dtype dtype, int ndim,
                        const int64_t *shape, const int64_t *strides, void *data)
{
    REQUIRE_OUTPUT(out, "array");
    REQUIRE(ctx, "the context is NULL");
    ferry_array array;
    TRY(array_describe(&array, dtype, ndim, shape));
    array.data = data;
    if (array_size(&array) > 0) {
        if (strides)
            memcpy(array.strides, strides, (size_t)ndim * sizeof *strides);
        REQUIRE(has_distinct_elements(&array), "the strides make elements of %s overlap, or overflow",
                label_array(&array).string);
        REQUIRE((uintptr_t)data % (uintptr_t)element_bytes(part_type(dtype)) == 0, "%p is not aligned for %s",
                data, dtype_name(dtype));
        range bytes = array_byte_range(&array);
        TRY(pointer_require(MEMORY_DEVICE, ctx, data ? array.data + (bytes.first - (intptr_t)data) : NULL,
                            (size_t)(bytes.last - bytes.first)));
    }
    SCOPED(storage_release_scoped) storage *block = NULL;
    TRY(storage_borrow(&block, ctx, data, array_bytes(&array)));
    array.block = block;
    return array_new_handle(out, &array);
}
