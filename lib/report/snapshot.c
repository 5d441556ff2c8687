/* What several reports ask of a snapshot's rows. */
#include "report/report.h"

#include "region/tags.h"

#include <stdlib.h>
#include <string.h>

void profile_free(profile_snapshot *profile)
{
    free(profile->regions.items);
    ledger_snapshot_free(&profile->transfers);
    activity_snapshot_free(&profile->activities);
    text_free(&profile->placement);
    text_free(&profile->notes);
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
        *sum = (region_row){row->path, row->tag, row->site};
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
