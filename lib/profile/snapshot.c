#include "profile/snapshot.h"

#include "profile/thread.h"

#include <stdlib.h>

/* Rows are sorted by parent, then by time, which puts each row's children side by side. */
static size_t parent_key(const region_row *row)
{
    return row->path->parent ? row->path->parent->index + 1 : 0;
}

static int compare_rows(const void *left, const void *right)
{
    const region_row *a = left, *b = right;
    if (parent_key(a) != parent_key(b))
        return parent_key(a) < parent_key(b) ? -1 : 1;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return a->path->index < b->path->index ? -1 : 1;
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

/* Append the children of `parent` and all below them, and return the children's time. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static uint64_t add_children(region_rows *rows, const region_rows *sorted, size_t parent)
{
    uint64_t total = 0;
    for (size_t i = first_child(sorted, parent); i < sorted->count && parent_key(&sorted->items[i]) == parent;
         i++) {
        region_row *row = &rows->items[rows->count++];
        *row = sorted->items[i];
        uint64_t inside = add_children(rows, sorted, row->path->index + 1);
        row->self_ns = row->total_ns > inside ? row->total_ns - inside : 0;
        total += row->total_ns;
    }
    return total;
}

static ferry_status make_rows(region_rows *rows, const totals_by_path *totals)
{
    double tick = clock_tick_ns();
    LOCKED(&profile_lock);
    for (size_t i = 0; i < totals->count; i++) {
        const path_totals *sum = &totals->items[i];
        region_row row = {.path = path_at(i),
                          .calls = sum->calls,
                          .unfinished = sum->unfinished,
                          .threads = sum->threads,
                          .total_ns = (uint64_t)((double)sum->ticks * tick),
                          .thread_min_ns = (uint64_t)((double)sum->least_ticks * tick),
                          .thread_max_ns = (uint64_t)((double)sum->most_ticks * tick)};
        REQUIRE_MEMORY(sum->calls == 0 || LIST_ADD(rows, row));
    }
    return FERRY_OK;
}

ferry_status regions_snapshot(region_rows *rows)
{
    totals_by_path totals = {0};
    region_rows sorted = {0};
    ferry_status status = threads_add_up(&totals);
    if (status == FERRY_OK)
        status = make_rows(&sorted, &totals);
    if (status == FERRY_OK && !LIST_RESERVE(rows, sorted.count))
        status = OUT_OF_MEMORY();
    if (status == FERRY_OK && sorted.count > 0) {
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_rows);
        add_children(rows, &sorted, 0);
    }
    free(totals.items);
    free(sorted.items);
    return status;
}
