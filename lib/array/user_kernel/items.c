/* Turning the ferry_items of a launch into a box of items that suits the kernel's indices. */
#include "array/user_kernel/launch.h"

#include "base/versioned_struct.h"

#include <inttypes.h>
#include <string.h>

/* So that no sum or difference of indices overflows. */
#define MAX_INDEX (INT64_C(1) << 61)

static void set_range(item_box *box, int axis, int64_t first, int64_t last)
{
    box->first.on[axis] = first;
    box->last.on[axis] = max64(first, last);
}

static ferry_status read_ranges(item_box *box, const ferry_items *items, int indices)
{
    REQUIRE(items->ndim == indices, "it has %d %s, but the items have %d", indices,
            indices == 1 ? "index" : "indices", items->ndim);
    box->size = (extent){.rows = 1, .width = 1};
    for (int d = 0; d < indices; d++) {
        int64_t first = items->first[d], last = items->last[d];
        REQUIRE(min64(first, last) >= -MAX_INDEX && max64(first, last) <= MAX_INDEX,
                "the range from %" PRId64 " to %" PRId64 " goes beyond 2^61", first, last);
        set_range(box, item_axis(d, indices), first, last);
        int64_t *product = d == 0 ? &box->size.rows : &box->size.width, all;
        REQUIRE(!__builtin_mul_overflow(*product, max64(last - first, 0), product) &&
                    !__builtin_mul_overflow(box->size.rows, box->size.width, &all),
                "the ranges have more than 2^63 items");
    }
    return FERRY_OK;
}

static ferry_status read_flat(item_box *box, extent size, int indices)
{
    REQUIRE(indices == 1,
            "it has %d indices: use ferry_each_element, ferry_each_interior or ferry_each_index", indices);
    REQUIRE(size.rows >= 0, "the number of items is %" PRId64, size.rows);
    box->size = size;
    set_range(box, INNER, 0, size.rows * size.width);
    return FERRY_OK;
}

static ferry_status read_elements(item_box *box, ferry_items *items, int indices)
{
    const ferry_array *array = items->elements;
    int64_t margin = items->margin;
    if (indices == 1 && margin == 0)
        return read_flat(box, array_extent(array), indices);
    REQUIRE(array->ndim == indices, "it has %d %s, but the items are elements of %s", indices,
            indices == 1 ? "index" : "indices", label_array(array).string);
    REQUIRE(margin >= 0, "the margin is %" PRId64, margin);
    REQUIRE(margin == 0 || !array->count, "a counted view has no interior");
    items->ndim = indices;
    for (int d = 0; d < indices; d++) {
        items->first[d] = min64(margin, array->shape[d]);
        items->last[d] = array->shape[d] - items->first[d];
    }
    TRY(read_ranges(box, items, indices));
    box->size.count = array->count;
    return FERRY_OK;
}

static ferry_status read_box(item_box *box, ferry_items *items, int indices)
{
    *box = (item_box){.last = {{1, 1, 1}}};
    if (items->elements)
        return read_elements(box, items, indices);
    if (items->rows)
        return read_flat(box, (extent){array_extent(items->rows).rows, 1, items->rows->count}, indices);
    if (items->ndim)
        return read_ranges(box, items, indices);
    return read_flat(box, (extent){items->count, 1}, indices);
}

static ferry_status check_form(const ferry_kernel_ *kernel, const ferry_items *items, const item_box *box)
{
    if (kernel->form != FERRY_BODY_) {
        REQUIRE(box->first.on[INNER] == 0, "its items must start at 0");
        REQUIRE(!box->size.count, "a pair cannot follow a counted view: pass the count as an array");
        return FERRY_OK;
    }
    REQUIRE(!items->grid[0] && items->grid[1] <= 1 && items->grid[2] <= 1 && !items->shared_bytes &&
                items->block[1] <= 1 && items->block[2] <= 1,
            "only a pair has a grid, shared memory or blocks in several dimensions: use ferry_each");
    REQUIRE(!items->block[0] || has_thread_per_item(kernel),
            "Ferry chooses the blocks of a kernel that has several indices, reductions or deposits");
    return FERRY_OK;
}

ferry_status user_launch_read_items(user_launch *launch, const ferry_items *given)
{
    ferry_items items;
    TRY(versioned_struct_read(&items, sizeof items, given));
    const ferry_array *array = items.elements ? items.elements : items.rows;
    launch->ctx = array ? array_context(array) : items.ctx;
    REQUIRE(launch->ctx, "the context or the array that gives the items is NULL");
    TRY(read_box(&launch->items, &items, launch->kernel->indices));
    launch->count_block = array && launch->items.size.count ? array->count_block : NULL;
    memcpy(launch->block, items.block, sizeof items.block);
    memcpy(launch->grid, items.grid, sizeof items.grid);
    launch->shared_bytes = items.shared_bytes;
    return check_form(launch->kernel, &items, &launch->items);
}
