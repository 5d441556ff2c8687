/* Turning the live call trees, which count ticks, into a tree of rows in nanoseconds. */
#include "profile/process/region_snapshot.h"

#include "profile/region/thread.h"

/* From the back, so that a row is complete before it is added to its parent. */
static void add_up_children(region_rows *rows)
{
    for (size_t i = rows->count; i-- > 0;) {
        region_row *row = &rows->items[i];
        for (size_t k = i + 1; k < rows->count && rows->items[k].path->parent == row->path;
             k = region_rows_end(rows, k)) {
            const region_row *child = &rows->items[k];
            row->self_ns -= min_of(child->total_ns, row->self_ns);
            row->peak_bytes = max_of(child->peak_bytes, row->peak_bytes);
            for (int sum = 0; sum < SUM_ITERATIONS; sum++)
                row->sums[sum] += child->sums[sum];
        }
    }
}

static region_row make_row(const region_path *path, const path_totals *totals, double tick)
{
    const ferry_site *site = __atomic_load_n(&path->site, __ATOMIC_ACQUIRE);
    region_row row = {.path = path,
                      .tag = path->region->tag,
                      .site = site ? site : path->region->site,
                      .calls = totals->calls ? totals->calls : 1, /* 0 if only a fork continued it */
                      .unfinished = totals->unfinished,
                      .threads = totals->threads,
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
        REQUIRE_MEMORY(totals->items[i].threads == 0 ||
                       LIST_ADD(rows, make_row(live_paths.items[i], &totals->items[i], tick)));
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

static uint64_t loading_ns(const region_row *row)
{
    enum { LEAST_NS = 500000, TIMES_LATER_ONES = 20 };
    uint64_t inside = row->total_ns - row->self_ns; /* such as compiling, which is in the first call too */
    if (!row_has_tag(row, "ferry.kernel") || row->first_ns > row->total_ns ||
        row->first_ns < inside + LEAST_NS || (row->calls <= row->threads && row->sums[SUM_LAUNCHES] == 0))
        return 0;
    /* A kernel that ran once is compared with its time on the device. */
    uint64_t usual = row->calls > row->threads
                         ? (row->total_ns - row->first_ns) / (row->calls - row->threads) * row->threads
                         : row->sums[SUM_DEVICE_NS];
    return row->first_ns - inside >= TIMES_LATER_ONES * usual ? row->first_ns - inside - usual : 0;
}

static ferry_status add_loading(region_rows *rows, size_t first_added, const region_path *parent, uint64_t ns)
{
    static built_in_region loading = {.name = "ferry.setup.first_launches", .tag = "ferry.setup"};
    const region_info *region = region_describe(built_in_handle(&loading));
    LOCKED(&region_lock);
    const region_path *path = region ? path_table_extend(&live_paths, parent, region) : NULL;
    size_t i = first_added;
    while (i < rows->count && rows->items[i].path != path)
        i++;
    REQUIRE_MEMORY(path && (i < rows->count ||
                            LIST_ADD(rows, ((region_row){.path = path, .tag = loading.tag, .threads = 1}))));
    region_row *row = &rows->items[i];
    row->calls++;
    row->self_ns = row->thread_min_ns = row->thread_max_ns = row->total_ns += ns;
    return FERRY_OK;
}

ferry_status regions_set_loading_apart(region_rows *rows)
{
    size_t count = rows->count;
    for (size_t i = 0; i < count; i++) {
        region_row *kernel = &rows->items[i];
        uint64_t ns = loading_ns(kernel);
        if (ns == 0)
            continue;
        kernel->self_ns -= ns;
        kernel->total_ns -= ns;
        kernel->first_ns -= ns;
        kernel->thread_min_ns = min_of(kernel->thread_min_ns, kernel->total_ns);
        kernel->thread_max_ns = min_of(kernel->thread_max_ns, kernel->total_ns);
        TRY(add_loading(rows, count, kernel->path->parent, ns));
    }
    return count == rows->count ? FERRY_OK : region_rows_arrange(rows, BY_TOTAL);
}
