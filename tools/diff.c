/* `ferry diff`: what changed between two profiles. */
#include "command.h"
#include "diff_transfers.h"
#include "read.h"
#include "views.h"

#include "base/text_table.h"
#include "ledger/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_THRESHOLD, FLAG_FILTER, FLAG_ALL, FLAG_FORCE };
enum { NOISE_NS = 1000000, DEVIATIONS = 3, DEFAULT_PERCENT = 5, EXIT_WORSE = 1 };

static const setting flags[] = {
    [FLAG_THRESHOLD] = {.variable = NULL,
                        .flag = "threshold",
                        .placeholder = "PERCENT",
                        .help = "exit with 1 if a transfer was added or grew, or a region's time grew by "
                                "more than this and beyond its spread",
                        .type = VALUE_TEXT},
    [FLAG_FILTER] =
        {.variable = NULL,
         .flag = "filter",
         .placeholder = "TEXT",
         .help = "compare only the rows with this in their site, their name or that of a region around them",
         .type = VALUE_TEXT},
    [FLAG_ALL] = {.variable = NULL,
                  .flag = "all",
                  .placeholder = NULL,
                  .help = "list the regions that did not change too",
                  .type = VALUE_SWITCH},
    [FLAG_FORCE] = FORCE_FLAG,
};

typedef struct {
    double share; /* by which a time must change to count */
    bool lists_all;
    const char *part; /* the filter, or NULL */
    double noise_ns;  /* a smaller change never counts */
    size_t worse;
} comparison;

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

/* A wait lands wherever the program next needs a result, so removing a download would make some other region
 * slower. Regions are judged by the host's work in them, and only the sum of all by its waiting too. */
static region_row set_waiting_aside(region_rows *rows, const char *part)
{
    region_row all = {0};
    size_t kept = 0;
    for (size_t i = 0, summed_up_to = 0; i < rows->count; i++) {
        region_row row = rows->items[i];
        if (!has_part(row.path, row.site, part))
            continue; /* it only holds rows that were asked for */
        if (i >= summed_up_to) {
            all.total_ns += row.total_ns;
            all.variance += row.variance;
            summed_up_to = region_rows_end(rows, i);
        }
        row.total_ns -= waiting_inside(rows, i);
        rows->items[kept++] = row;
    }
    rows->count = kept;
    return all;
}

/* 1 if it grew beyond the threshold and the noise, -1 if it shrank so, and else 0. */
static int judge(const comparison *found, uint64_t before, uint64_t after, double variance)
{
    double change = (double)after - (double)before;
    bool counts = fabs(change) >
                  fmax(fmax(found->noise_ns, found->share * (double)before), DEVIATIONS * sqrt(variance));
    return counts ? (change > 0) - (change < 0) : 0;
}

static void add_change(text_table *cells, uint64_t before, uint64_t after, bool is_known)
{
    if (is_known)
        text_table_cell(cells, "%s -> %s", label_duration(before).string, label_duration(after).string);
    else
        text_table_cell(cells, "%s", "");
}

/* Either row may be all zero. A region that is new or gone is listed, and judged by the one around it. */
static void compare_region(text_table *cells, comparison *found, const region_row *old, const region_row *new,
                           bool has_device)
{
    int host = judge(found, old->total_ns, new->total_ns, old->variance + new->variance);
    int device = has_device ? judge(found, old->sums[SUM_DEVICE_NS], new->sums[SUM_DEVICE_NS], 0) : 0;
    if (!host && !device && !found->lists_all)
        return;
    bool is_worse = old->path && (host > 0 || device > 0);
    found->worse += is_worse;
    SCOPED_TEXT(path);
    path_print(&path, new->path ? new->path : old->path);
    text_table_cell(cells, "%s", text_string(&path));
    text_table_cell(cells, old->calls == new->calls ? "%" PRIu64 : "%" PRIu64 " -> %" PRIu64, old->calls,
                    new->calls);
    add_change(cells, old->total_ns, new->total_ns, true);
    add_change(cells, old->sums[SUM_DEVICE_NS], new->sums[SUM_DEVICE_NS],
               has_device && old->sums[SUM_LAUNCHES] + new->sums[SUM_LAUNCHES] > 0);
    text_table_cell(cells, "%s",
                    !old->path       ? "new"
                    : !new->path     ? "gone"
                    : is_worse       ? "SLOWER"
                    : host || device ? "faster"
                                     : "");
}

static ferry_status compare_regions(text *out, comparison *found, profile_snapshot *before,
                                    profile_snapshot *after, size_t path_count)
{
    static const text_column columns[] = {{"region", COLUMN_CUT_START},
                                          {"calls", COLUMN_RIGHT},
                                          {"host, less waits", COLUMN_RIGHT},
                                          {"device", COLUMN_RIGHT},
                                          {"", COLUMN_LEFT}};
    static const region_row absent;
    SCOPED_TABLE(cells, columns);
    bool has_device = has_device_times(before) && has_device_times(after);
    region_row all[] = {set_waiting_aside(&before->regions, found->part),
                        set_waiting_aside(&after->regions, found->part)};
    int overall = judge(found, all[0].total_ns, all[1].total_ns, all[0].variance + all[1].variance);
    found->worse += overall > 0;
    text_add(out, "\nAll regions, with their waits: %s -> %s%s\n", label_duration(all[0].total_ns).string,
             label_duration(all[1].total_ns).string,
             overall > 0 ? "  SLOWER"
             : overall   ? "  faster"
                         : "");
    const region_row **unmatched = calloc(path_count + 1, sizeof(const region_row *));
    REQUIRE_MEMORY(unmatched);
    for (size_t i = 0; i < before->regions.count; i++)
        unmatched[before->regions.items[i].path->index] = &before->regions.items[i];
    for (size_t i = 0; i < after->regions.count; i++) {
        const region_row *new = &after->regions.items[i], **old = &unmatched[new->path->index];
        compare_region(&cells, found, *old ? *old : &absent, new, has_device);
        *old = NULL;
    }
    for (size_t i = 0; i < before->regions.count; i++)
        if (unmatched[before->regions.items[i].path->index])
            compare_region(&cells, found, &before->regions.items[i], &absent, has_device);
    free(unmatched);
    const char *heading = found->lists_all   ? "Regions"
                          : cells.cell_count ? "Regions whose time changed"
                                             : "No region's time changed";
    text_add(out, "%s", heading);
    if (!found->lists_all)
        text_add(out, " by more than %s%%, %s and its spread", label_number(100 * found->share, 6).string,
                 label_duration((uint64_t)found->noise_ns).string);
    text_add(out, cells.cell_count ? ":\n" : ".\n");
    text_table_print(out, &cells);
    return FERRY_OK;
}

static ferry_status read_side(profile_snapshot *out, saved_paths *table, char *path, const arguments *given)
{
    SCOPED(profile_free) profile_snapshot whole = {0};
    TRY(profiles_read_job(&whole, table, path, given->parsed[FLAG_FORCE]));
    inherit_variance(&whole.regions);
    return profile_filter(out, &whole, argument_text(given, FLAG_FILTER), NULL, INT32_MAX);
}

static ferry_status read_threshold(double *share, const char *given)
{
    char number[32];
    size_t length = strlen(given);
    (void)snprintf(number, sizeof number, "%.*s", (int)length - (given[length - 1] == '%'), given);
    REQUIRE(parse_number(share, number) == FERRY_OK, "--threshold: %s", ferry_last_error());
    *share /= 100;
    return FERRY_OK;
}

static ferry_status diff(int *status, const arguments *given)
{
    REQUIRE(given->operand_count == 2,
            "name two profiles: ferry diff BEFORE AFTER, with %%r for a job's ranks");
    const char *threshold = argument_text(given, FLAG_THRESHOLD), *part = argument_text(given, FLAG_FILTER);
    comparison found = {.share = DEFAULT_PERCENT / 100.0, .lists_all = given->parsed[FLAG_ALL], .part = part};
    if (threshold)
        TRY(read_threshold(&found.share, threshold));
    SCOPED(saved_paths_free) saved_paths table = {0};
    SCOPED(profile_free) profile_snapshot before = {0}, after = {0};
    TRY(read_side(&before, &table, given->operands[0], given));
    TRY(read_side(&after, &table, given->operands[1], given));
    REQUIRE(!part || after.regions.count + after.transfers.rows.count > 0, "nothing in %s has \"%s\" in it",
            given->operands[1], part);
    REQUIRE(!threshold || after.regions.count > 0 || before.regions.count == 0,
            "%s has no regions, so it cannot be judged: were its tags on?", given->operands[1]);
    REQUIRE(before.ranks == after.ranks, "%s has %" PRIu64 " rank%s, and %s has %" PRIu64, given->operands[0],
            before.ranks, plural(before.ranks), given->operands[1], after.ranks);
    found.noise_ns = fmax(NOISE_NS * (double)before.ranks, (double)before.wall_ns / 100);
    SCOPED_TEXT(out);
    if (before.ranks > 1)
        text_add(&out, "Figures are sums over %" PRIu64 " ranks.\n", before.ranks);
    else if (before.place.rank != after.place.rank)
        text_add(&out,
                 "These are the ranks %" PRId64 " and %" PRId64
                 ". To compare two jobs, write %%r for the rank.\n",
                 before.place.rank, after.place.rank);
    TRY(compare_transfers(&out, &found.worse, &before.transfers.rows, &after.transfers.rows));
    TRY(compare_regions(&out, &found, &before, &after, table.count));
    if (threshold)
        text_add(&out, found.worse ? "\nFAILED: %zu row%s got worse.\n" : "\nPassed: nothing got worse.\n",
                 found.worse, plural(found.worse));
    *status = threshold && found.worse ? EXIT_WORSE : EXIT_SUCCESS;
    return text_write(&out, stdout);
}

const subcommand diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .help = "Compare two profiles by transfer and by region. Counts compare exactly, and "
            "times allow for their spread. With %r in their names, compare all the ranks of two jobs.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .run = diff};
