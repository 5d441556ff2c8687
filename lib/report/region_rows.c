/* Ordering region rows as a tree, flattening them by name, and deriving figures from them. */
#include "report/region_rows.h"

#include "region/tags.h"

#include <stdlib.h>
#include <string.h>

static uint64_t figure_of(const region_row *row, row_order order)
{
    const uint64_t figures[] = {row->total_ns, row->self_ns, row->sums[SUM_DEVICE_NS], row->calls, 0};
    return figures[order];
}

int region_rows_compare(const region_row *a, const region_row *b, row_order order)
{
    if (figure_of(a, order) != figure_of(b, order))
        return figure_of(a, order) > figure_of(b, order) ? -1 : 1;
    int by_name = order == BY_NAME ? strcmp(a->path->region->name, b->path->region->name) : 0;
    return by_name ? by_name : (a->path->index > b->path->index) - (a->path->index < b->path->index);
}

/* Sorting by parent first puts each row's children side by side. */
static size_t parent_key(const region_row *row)
{
    return row->path->parent ? row->path->parent->index + 1 : 0;
}

static int compare_by_parent(const void *left, const void *right, void *order)
{
    const region_row *a = left, *b = right;
    if (parent_key(a) != parent_key(b))
        return parent_key(a) < parent_key(b) ? -1 : 1;
    return region_rows_compare(a, b, *(row_order *)order);
}

static size_t first_child(const region_rows *sorted, size_t parent)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (parent_key(&sorted->items[middle]) < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static void add_children(region_rows *rows, const region_rows *sorted, size_t parent)
{
    for (size_t i = first_child(sorted, parent); i < sorted->count && parent_key(&sorted->items[i]) == parent;
         i++) {
        rows->items[rows->count++] = sorted->items[i];
        add_children(rows, sorted, sorted->items[i].path->index + 1);
    }
}

ferry_status region_rows_arrange(region_rows *rows, row_order order)
{
    if (rows->count == 0)
        return FERRY_OK;
    region_rows tree = {0};
    REQUIRE_MEMORY(LIST_RESERVE(&tree, rows->count));
    qsort_r(rows->items, rows->count, sizeof *rows->items, compare_by_parent, &order);
    add_children(&tree, rows, 0);
    free(rows->items);
    *rows = tree;
    return FERRY_OK;
}

size_t region_rows_end(const region_rows *rows, size_t index)
{
    size_t end = index + 1;
    while (end < rows->count && rows->items[end].path->depth > rows->items[index].path->depth)
        end++;
    return end;
}

bool row_has_tag(const region_row *row, const char *tag)
{
    return tag_covers(tag, row->tag);
}

double row_rate(const region_row *row)
{
    bool moves_bytes = row_has_tag(row, "ferry.kernel") || row_has_tag(row, "ferry.copy");
    return moves_bytes && row->sums[SUM_DEVICE_NS] && row->sums[SUM_DEVICE_BYTES] != TOO_LARGE
               ? 1e9 * (double)row->sums[SUM_DEVICE_BYTES] / (double)row->sums[SUM_DEVICE_NS]
               : 0;
}

static bool is_recursive(const region_path *path)
{
    for (const region_path *outer = path->parent; outer; outer = outer->parent)
        if (outer->region == path->region)
            return true;
    return false;
}

static int compare_flat(const void *left, const void *right, void *order)
{
    return region_rows_compare(left, right, *(row_order *)order);
}

static void add_to_flat(region_row *sum, const region_row *row)
{
    if (!sum->path)
        *sum = (region_row){.path = row->path, .tag = row->tag, .site = row->site};
    sum->calls += row->calls;
    sum->unfinished += row->unfinished;
    sum->self_ns += row->self_ns;
    sum->peak_bytes = row->peak_bytes > sum->peak_bytes ? row->peak_bytes : sum->peak_bytes;
    if (is_recursive(row->path))
        return;
    sum->total_ns += row->total_ns;
    for (int k = 0; k < SUM_COUNT; k++)
        add_figure_to(&sum->sums[k], row->sums[k]);
}

ferry_status rows_flatten(region_rows *flat, const region_rows *tree, row_order order)
{
    for (size_t i = 0; i < tree->count; i++) {
        size_t handle = (size_t)tree->items[i].path->region->handle;
        REQUIRE_MEMORY(LIST_RESERVE(flat, handle + 1));
        add_to_flat(&flat->items[handle], &tree->items[i]);
    }
    for (size_t handle = 0; handle < flat->capacity; handle++)
        if (flat->items[handle].path)
            flat->items[flat->count++] = flat->items[handle];
    if (flat->count > 0)
        qsort_r(flat->items, flat->count, sizeof *flat->items, compare_flat, &order);
    return FERRY_OK;
}

uint64_t waiting_inside(const region_rows *rows, size_t index)
{
    uint64_t ns = 0;
    for (size_t i = index, end = region_rows_end(rows, index); i < end; i++) {
        const region_row *row = &rows->items[i];
        if (row_has_tag(row, "ferry.copy") || row_has_tag(row, "ferry.sync") ||
            row_has_tag(row, "ferry.comm"))
            ns += row->self_ns;
    }
    return ns < rows->items[index].total_ns ? ns : rows->items[index].total_ns;
}
