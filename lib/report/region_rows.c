#include "report/region_rows.h"

#include "region/thread.h"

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

/* From the back, so that a row is complete before it is added to its parent. */
static void add_up_children(region_rows *rows)
{
    for (size_t i = rows->count; i-- > 0;) {
        region_row *row = &rows->items[i];
        for (size_t k = i + 1; k < rows->count && rows->items[k].path->parent == row->path;
             k = region_rows_end(rows, k)) {
            const region_row *child = &rows->items[k];
            row->self_ns -= child->total_ns < row->self_ns ? child->total_ns : row->self_ns;
            row->peak_bytes = child->peak_bytes > row->peak_bytes ? child->peak_bytes : row->peak_bytes;
            for (int sum = 0; sum < SUM_COUNT; sum++)
                row->sums[sum] += child->sums[sum];
        }
    }
}

static region_row make_row(const region_path *path, const path_totals *totals, double tick)
{
    const ferry_site *site = __atomic_load_n(&path->site, __ATOMIC_ACQUIRE);
    region_row row = {path,
                      path->region->tag,
                      site ? site : path->region->site,
                      totals->calls,
                      totals->unfinished,
                      totals->threads,
                      .total_ns = (uint64_t)((double)totals->ticks * tick),
                      .thread_min_ns = (uint64_t)((double)totals->min_ticks * tick),
                      .thread_max_ns = (uint64_t)((double)totals->max_ticks * tick),
                      .peak_bytes = __atomic_load_n(&path->peak_bytes, __ATOMIC_RELAXED)};
    row.self_ns = row.total_ns;
    row.first_ns = (uint64_t)((double)totals->first_ticks * tick);
    later_calls later = totals->later;
    double scatter = later.count > 1 ? later.squares - later.ticks * later.ticks / later.count : 0;
    if (scatter > 0)
        row.variance = scatter / (later.count - 1) * (double)totals->calls * tick * tick;
    for (int sum = 0; sum < SUM_COUNT; sum++)
        row.sums[sum] = __atomic_load_n(&path->sums[sum], __ATOMIC_RELAXED);
    return row;
}

static ferry_status make_rows(region_rows *rows, const totals_by_path *totals)
{
    double tick = clock_tick_ns();
    LOCKED(&region_lock);
    for (size_t i = 0; i < totals->count; i++)
        REQUIRE_MEMORY(totals->items[i].calls == 0 ||
                       LIST_ADD(rows, make_row(path_at(i), &totals->items[i], tick)));
    return FERRY_OK;
}

ferry_status regions_snapshot(region_rows *rows)
{
    totals_by_path totals = {0};
    ferry_status status = threads_add_up(&totals);
    if (status == FERRY_OK)
        status = make_rows(rows, &totals);
    free(totals.items);
    TRY(status);
    TRY(region_rows_arrange(rows, BY_TOTAL));
    add_up_children(rows);
    return FERRY_OK;
}
