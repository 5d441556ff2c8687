/* Reading the runs of one side of `ferry diff`, and taking the median of each region's times. */
#include "diff_runs.h"

#include "profile/report/findings.h"

#include "views.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/** One region of one run, or with no path all its regions. */
typedef struct {
    const region_path *path;
    size_t order; /* of reading */
    uint64_t calls, launches;
    double host_ns, launching_ns, device_ns, variance;
} sample;

typedef struct {
    LIST(sample) samples;
    LIST(profile_snapshot) runs; /* without their regions */
    LIST(double) scratch;
} run_set;

static void run_set_free(run_set *set)
{
    for (size_t i = 0; i < set->runs.count; i++)
        profile_free(&set->runs.items[i]);
    free(set->runs.items);
    free(set->samples.items);
    free(set->scratch.items);
}

/* A region that ran once has no spread of its own, but it has that of the regions inside it. */
static void inherit_variance(region_rows *rows)
{
    for (size_t i = rows->count; i-- > 0;) {
        double inside = 0;
        for (size_t k = i + 1; k < rows->count && rows->items[k].path->parent == rows->items[i].path;
             k = region_rows_end(rows, k))
            inside += rows->items[k].variance;
        rows->items[i].variance = fmax(rows->items[i].variance, inside);
    }
}

static uint64_t launching_inside(const region_rows *rows, size_t index)
{
    uint64_t ns = 0;
    for (size_t i = index, end = region_rows_end(rows, index); i < end; i++)
        ns += row_has_tag(&rows->items[i], "ferry.kernel") ? rows->items[i].self_ns : 0;
    return ns;
}

/* A wait lands wherever the program next needs a result, so removing a download would make some other region
 * slower. Regions are judged by the host's work in them, and only the sum of all by its waiting too. */
static ferry_status add_samples(run_set *set, const region_rows *rows, const char *part)
{
    sample all = {0};
    for (size_t i = 0, summed_up_to = 0; i < rows->count; i++) {
        const region_row *row = &rows->items[i];
        if (!has_part(row->path, row->site, part))
            continue; /* it only holds rows that were asked for */
        if (i >= summed_up_to) {
            all.host_ns += (double)row->total_ns;
            all.variance += row->variance;
            summed_up_to = region_rows_end(rows, i);
        }
        sample own = {.path = row->path,
                      .order = set->samples.count,
                      .calls = row->calls,
                      .launches = row->sums[SUM_LAUNCHES],
                      .host_ns = (double)(row->total_ns - waiting_inside(rows, i)),
                      .launching_ns = (double)launching_inside(rows, i),
                      .device_ns = (double)row->sums[SUM_DEVICE_NS],
                      .variance = row->variance};
        REQUIRE_MEMORY(LIST_ADD(&set->samples, own));
    }
    REQUIRE_MEMORY(LIST_ADD(&set->samples, all));
    return FERRY_OK;
}

static void note_gaps(diff_side *side, const profile_snapshot *run, const char *path)
{
    size_t unseen = 0;
    for (const char *c = text_string(&run->unseen); *c; c++)
        unseen += *c == '\n';
    if (unseen > side->most_unseen) {
        side->most_unseen = unseen;
        side->least_seen = path;
    }
    if (!findings_have_device(run))
        side->host_only = path;
}

static ferry_status add_run(diff_side *side, run_set *set, saved_paths *table, char *path, const char *part,
                            bool is_forced)
{
    SCOPED(profile_free) profile_snapshot whole = {0};
    TRY(profiles_read_job(&whole, table, path, is_forced));
    note_gaps(side, &whole, path);
    inherit_variance(&whole.regions);
    REQUIRE_MEMORY(LIST_ADD(&set->runs, (profile_snapshot){0}));
    profile_snapshot *run = LIST_END(&set->runs) - 1;
    TRY(profile_filter(run, &whole, part, NULL, INT32_MAX));
    TRY(add_samples(set, &run->regions, part));
    list_free(&run->regions);
    return FERRY_OK;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static uint64_t whole_ns(double ns)
{
    return ns < 0x1p64 ? (uint64_t)ns : UINT64_MAX;
}

/* The spread between runs comes from their median distance from the median, which one disturbed run does not
 * change. For normal errors that is 0.674 deviations, and a median varies pi / 2 times as much as a mean. */
static timing timing_of(double *values, size_t count, double variance_within)
{
    static const double MAD_PER_DEVIATION = 0.674;
    double median = median_of(values, count), least = values[0];
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    double deviation = median_of(values, count) / MAD_PER_DEVIATION;
    return (timing){.median_ns = whole_ns(median),
                    .least_ns = whole_ns(least),
                    .variance = fmax(M_PI_2 * deviation * deviation, variance_within) / (double)count};
}

static compared_region combine(const sample *samples, size_t count, double *values)
{
    compared_region region = {
        .path = samples->path, .calls = samples->calls, .has_launches = samples->launches > 0};
    for (size_t i = 0; i < count; i++)
        values[i] = samples[i].variance;
    double variance_within = median_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = samples[i].host_ns;
    region.host = timing_of(values, count, variance_within);
    for (size_t i = 0; i < count; i++)
        values[i] = fmax(samples[i].host_ns - samples[i].launching_ns, 0);
    region.host_less_launches = timing_of(values, count, variance_within);
    for (size_t i = 0; i < count; i++)
        values[i] = samples[i].device_ns;
    region.device = timing_of(values, count, 0);
    return region;
}

static int by_path_and_order(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    ORDER_BY(path_number(a->path), path_number(b->path));
    return (a->order > b->order) - (a->order < b->order);
}

/* The regions keep the order in which they were first read. */
static ferry_status combine_samples(diff_side *out, run_set *set)
{
    sample *samples = set->samples.items;
    size_t count = set->samples.count;
    REQUIRE_MEMORY(LIST_RESERVE(&set->scratch, count) && LIST_RESERVE(&out->regions, count));
    LIST_SORT(&set->samples, by_path_and_order);
    for (size_t first = 0, last = 0; first < count; first = last) {
        while (last < count && samples[last].path == samples[first].path)
            last++;
        compared_region region = combine(&samples[first], last - first, set->scratch.items);
        if (region.path)
            out->regions.items[samples[first].order] = region;
        else
            out->all = region.host;
    }
    for (size_t i = 0; i < count; i++)
        if (out->regions.items[i].path)
            out->regions.items[out->regions.count++] = out->regions.items[i];
    return FERRY_OK;
}

static uint64_t transfers_of(const profile_snapshot *run)
{
    uint64_t count = 0;
    for (size_t i = 0; i < run->transfers.rows.count; i++)
        count += run->transfers.rows.items[i].count;
    return count;
}

static int by_transfers(const void *left, const void *right)
{
    uint64_t a = transfers_of(left), b = transfers_of(right);
    return (a > b) - (a < b);
}

ferry_status diff_side_read(diff_side *out, saved_paths *table, char *const *paths, int count,
                            const char *part, bool is_forced)
{
    SCOPED(run_set_free) run_set set = {0};
    *out = (diff_side){.has_device = true};
    REQUIRE(count > 0, "each side needs at least one profile");
    for (int i = 0; i < count; i++) {
        TRY(add_run(out, &set, table, paths[i], part, is_forced));
        const profile_snapshot *first = set.runs.items, *run = &first[i];
        REQUIRE(run->ranks == first->ranks, "%s has %" PRIu64 " rank%s, and %s has %" PRIu64, paths[0],
                first->ranks, plural(first->ranks), paths[i], run->ranks);
        REQUIRE(run->ranks > 1 || run->place.rank == first->place.rank,
                "%s and %s are different ranks, not runs: to name a job, write %%r for the rank", paths[0],
                paths[i]);
        out->has_device &= has_device_times(run);
    }
    profile_snapshot *runs = set.runs.items;
    qsort(runs, (size_t)count, sizeof *runs, by_transfers);
    out->transfers_vary = by_transfers(&runs[0], &runs[count - 1]) != 0;
    out->typical = runs[count / 2];
    runs[count / 2] = (profile_snapshot){0};
    return combine_samples(out, &set);
}

void diff_side_free(diff_side *side)
{
    profile_free(&side->typical);
    free(side->regions.items);
}
