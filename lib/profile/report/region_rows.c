/* Ordering region rows as a tree, flattening them by name, and deriving figures from them. */
#include "profile/report/region_rows.h"

#include "base/library_names.h"
#include "base/number.h"
#include "profile/analysis/order.h"
#include "profile/region/tags.h"

#include <stdlib.h>
#include <string.h>

static uint64_t figure_of(const region_row *row, row_order order)
{
    const uint64_t figures[] = {row->total_ns, row->self_ns, row->sums[SUM_DEVICE_NS], row->calls, 0};
    return figures[order];
}

static int break_tie(const region_path *a, const region_path *b, row_order order)
{
    int by_name = order == BY_NAME ? strcmp(a->region->name, b->region->name) : 0;
    return by_name ? by_name : (a->index > b->index) - (a->index < b->index);
}

int region_rows_compare(const region_row *a, const region_row *b, row_order order)
{
    ORDER_BY(figure_of(b, order), figure_of(a, order));
    return break_tie(a->path, b->path, order);
}

/* Sorting by parent first puts each row's children side by side. */
static int compare_by_parent(const void *left, const void *right, void *order)
{
    const region_row *a = left, *b = right;
    ORDER_BY(path_number(a->path->parent), path_number(b->path->parent));
    return region_rows_compare(a, b, *(row_order *)order);
}

static size_t first_child(const region_rows *sorted, size_t parent)
{
    return PARTITION_POINT(i, 0, sorted->count, path_number(sorted->items[i].path->parent) < parent);
}

/** Where each of the sorted rows goes in the tree. */
typedef struct {
    size_t *numbers; /* from 1; 0 for a row whose parent is missing */
    size_t count;
} tree_places;

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static void place_children(tree_places *places, const region_rows *sorted, size_t parent)
{
    for (size_t i = first_child(sorted, parent);
         i < sorted->count && path_number(sorted->items[i].path->parent) == parent; i++) {
        places->numbers[i] = ++places->count;
        place_children(places, sorted, sorted->items[i].path->index + 1);
    }
}

/* A depth-first walk numbers the rows, and a cycle sort then moves them to those places. That is in place,
 * since the rows are most of a large profile's memory. Each swap puts one row where it belongs. */
ferry_status region_rows_arrange(region_rows *rows, row_order order)
{
    if (rows->count == 0)
        return FERRY_OK;
    qsort_r(rows->items, rows->count, sizeof *rows->items, compare_by_parent, &order);
    tree_places places = {.numbers = calloc(rows->count, sizeof(size_t))};
    REQUIRE_MEMORY(places.numbers);
    place_children(&places, rows, 0);
    for (size_t i = 0; i < rows->count; i++)
        for (size_t number; (number = places.numbers[i]) != 0 && number != i + 1;) {
            region_row displaced = rows->items[number - 1];
            rows->items[number - 1] = rows->items[i];
            rows->items[i] = displaced;
            places.numbers[i] = places.numbers[number - 1];
            places.numbers[number - 1] = number;
        }
    rows->count = places.count;
    free(places.numbers);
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

bool row_is_of_library(const region_row *row)
{
    return is_library_tag(row->tag) || is_library_name(NAME_OF_RANGE, row->path->region->name);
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
    const flat_entry *a = left, *b = right;
    ORDER_BY(b->figure, a->figure);
    return break_tie((*a->members)->path, (*b->members)->path, *(row_order *)order);
}

static void add_to_flat(region_row *sum, const region_row *row)
{
    if (!sum->path)
        *sum = (region_row){.path = row->path, .tag = row->tag, .site = row->site};
    sum->calls += row->calls;
    sum->unfinished += row->unfinished;
    sum->self_ns += row->self_ns;
    sum->peak_bytes = max_of(sum->peak_bytes, row->peak_bytes);
    if (is_recursive(row->path))
        return;
    sum->total_ns += row->total_ns;
    for (int k = 0; k < SUM_COUNT; k++)
        add_figure_to(&sum->sums[k], row->sums[k]);
}

/* The rows of one region stay in the tree's order. */
static int compare_by_region(const void *left, const void *right)
{
    const region_row *a = *(const region_row *const *)left, *b = *(const region_row *const *)right;
    ORDER_BY(a->path->region->handle, b->path->region->handle);
    return (a > b) - (a < b);
}

/* Add up the rows of one region, and step past them. */
static region_row sum_of_region(const region_row *const **members)
{
    region_row sum = {0};
    do
        add_to_flat(&sum, *(*members)++);
    while (**members && (**members)->path->region == sum.path->region);
    return sum;
}

ferry_status rows_flatten(flat_rows *flat, const region_rows *tree, flat_view view)
{
    flat->members = calloc(tree->count + 1, sizeof(const region_row *));
    REQUIRE_MEMORY(flat->members);
    size_t count = 0;
    for (const region_row *row = tree->items; row < LIST_END(tree); row++)
        if (!view.tag || row_has_tag(row, view.tag))
            flat->members[count++] = row;
    qsort(flat->members, count, sizeof(const region_row *), compare_by_region);
    for (const region_row *const *next = flat->members; *next;) {
        flat_entry entry = {.members = next};
        region_row sum = sum_of_region(&next);
        entry.figure = figure_of(&sum, view.order);
        REQUIRE_MEMORY(LIST_ADD(&flat->entries, entry));
    }
    if (flat->entries.count > 0)
        qsort_r(flat->entries.items, flat->entries.count, sizeof(flat_entry), compare_flat, &view.order);
    flat->entries.count = min_of(flat->entries.count, view.max_rows);
    return FERRY_OK;
}

void flat_rows_free(flat_rows *flat)
{
    free(flat->members);
    free(flat->entries.items);
}

region_row flat_row(const flat_rows *flat, size_t index)
{
    const region_row *const *members = flat->entries.items[index].members;
    return sum_of_region(&members);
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
    return min_of(ns, rows->items[index].total_ns);
}

/* The time loop is the outermost repeated region with the most work. Waiting does not count as work, or the
 * region that downloads the results would pass for the loop. */
size_t region_rows_find_loop(const region_rows *rows)
{
    size_t loop = rows->count;
    uint64_t max_work_ns = 0;
    for (size_t i = 0; i < rows->count;) {
        const region_row *row = &rows->items[i];
        bool is_library = row_is_of_library(row);
        if (is_library || row_has_tag(row, "ferry") || row->calls / LOOP_STEPS < max_of(row->threads, 1)) {
            i = is_library ? region_rows_end(rows, i) : i + 1;
            continue;
        }
        uint64_t work_ns = row->total_ns - waiting_inside(rows, i) + row->sums[SUM_DEVICE_NS];
        if (loop == rows->count || work_ns > max_work_ns) {
            max_work_ns = work_ns;
            loop = i;
        }
        i = region_rows_end(rows, i);
    }
    return loop;
}
