/* `ferry diff`: what changed between two profiles, or two sets of runs. */
#include "command.h"
#include "diff_runs.h"
#include "diff_transfers.h"

#include "base/text_table.h"
#include "profile/ledger/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_THRESHOLD, FLAG_FILTER, FLAG_ALL, FLAG_FORCE };
enum { NOISE_NS = 1000000, DEVIATIONS = 3, DEFAULT_PERCENT = 5, EXIT_WORSE = 1 };

static const setting flags[] = {
    [FLAG_THRESHOLD] = {.flag = "threshold",
                        .placeholder = "PERCENT",
                        .help = "exit with 1 if a transfer was added or grew, or a region's time grew by "
                                "more than this and beyond its spread",
                        .type = VALUE_TEXT},
    [FLAG_FILTER] =
        {.flag = "filter",
         .placeholder = "TEXT",
         .help = "compare only the rows with this in their site, their name or that of a region around them",
         .type = VALUE_TEXT},
    [FLAG_ALL] = {.flag = "all", .help = "list the regions that did not change too", .type = VALUE_SWITCH},
    [FLAG_FORCE] = FORCE_FLAG,
};

typedef struct {
    double share; /* by which a time must change to count */
    bool lists_all;
    double noise_ns; /* a smaller change never counts */
    /* A launch blocks while a GPU's queue is full, as it often is once a wait has been removed. So where a
     * run on a GPU got faster as a whole, longer launches do not count. */
    bool excuses_launches;
    size_t worse;
} comparison;

static int sign_of_change(const comparison *found, uint64_t before, uint64_t after, double variance)
{
    double change = (double)after - (double)before;
    bool counts = fabs(change) >
                  fmax(fmax(found->noise_ns, found->share * (double)before), DEVIATIONS * sqrt(variance));
    return counts ? (change > 0) - (change < 0) : 0;
}

/* 1 if it grew beyond the threshold and the noise, -1 if it shrank so, and else 0. A busy machine only adds
 * time, so a real change also moves the fastest run. */
static int judge(const comparison *found, timing before, timing after)
{
    int sign = sign_of_change(found, before.median_ns, after.median_ns, before.variance + after.variance);
    return sign == sign_of_change(found, before.least_ns, after.least_ns, 0) ? sign : 0;
}

static const char *word_for(int sign)
{
    static const char *const words[] = {"faster", "", "SLOWER"};
    return words[sign + 1];
}

static void add_change(text_table *cells, timing before, timing after, bool is_known)
{
    if (is_known)
        text_table_cell(cells, "%s -> %s", label_duration(before.median_ns).string,
                        label_duration(after.median_ns).string);
    else
        text_table_cell(cells, "%s", "");
}

/* Either row may be all zero. A region that is new or gone is listed, and judged by the one around it. */
static void compare_region(text_table *cells, comparison *found, const compared_region *old,
                           const compared_region *new, bool has_device)
{
    int host = judge(found, old->host, new->host),
        device = has_device ? judge(found, old->device, new->device) : 0;
    if (host > 0 && found->excuses_launches)
        host = judge(found, old->host_less_launches, new->host_less_launches) > 0;
    if (!host && !device && !found->lists_all)
        return;
    bool is_worse = old->path && (host > 0 || device > 0);
    found->worse += is_worse;
    SCOPED_TEXT(path);
    path_print(&path, new->path ? new->path : old->path);
    text_table_cell(cells, "%s", text_string(&path));
    text_table_cell(cells, old->calls == new->calls ? "%" PRIu64 : "%" PRIu64 " -> %" PRIu64, old->calls,
                    new->calls);
    add_change(cells, old->host, new->host, true);
    add_change(cells, old->device, new->device, has_device && (old->has_launches || new->has_launches));
    if (!old->path || !new->path)
        text_table_cell(cells, "%s", old->path ? "gone" : "new");
    else
        text_table_cell(cells, "%s", word_for(is_worse ? 1 : -(host || device)));
}

static ferry_status compare_regions(text *out, comparison *found, const diff_side *before,
                                    const diff_side *after, size_t path_count)
{
    static const text_column columns[] = {{"region", COLUMN_CUT_START},
                                          {"calls", COLUMN_RIGHT},
                                          {"host, less waits", COLUMN_RIGHT},
                                          {"device", COLUMN_RIGHT},
                                          {"", COLUMN_LEFT}};
    static const compared_region absent;
    SCOPED_TABLE(cells, columns);
    bool has_device = before->has_device && after->has_device;
    int overall = judge(found, before->all, after->all);
    found->worse += overall > 0;
    found->excuses_launches = overall < 0 && after->typical.on_device && !after->typical.on_sim;
    text_add(out, "\nAll regions, with their waits: %s -> %s%s%s\n",
             label_duration(before->all.median_ns).string, label_duration(after->all.median_ns).string,
             overall ? "  " : "", word_for(overall));
    const compared_region **unmatched = calloc(path_count + 1, sizeof(const compared_region *));
    REQUIRE_MEMORY(unmatched);
    for (size_t i = 0; i < before->regions.count; i++)
        unmatched[before->regions.items[i].path->index] = &before->regions.items[i];
    for (size_t i = 0; i < after->regions.count; i++) {
        const compared_region *new = &after->regions.items[i], **old = &unmatched[new->path->index];
        compare_region(&cells, found, *old ? *old : &absent, new, has_device);
        *old = NULL;
    }
    for (size_t i = 0; i < before->regions.count; i++)
        if (unmatched[before->regions.items[i].path->index])
            compare_region(&cells, found, &before->regions.items[i], &absent, has_device);
    free(unmatched);
    if (found->lists_all)
        text_add(out, "Regions");
    else
        text_add(out, "%s by more than %s%%, %s and its spread",
                 cells.cell_count ? "Regions whose time changed" : "No region's time changed",
                 label_number(100 * found->share, 6).string,
                 label_duration((uint64_t)found->noise_ns).string);
    text_add(out, cells.cell_count ? ":\n" : ".\n");
    text_table_print(out, &cells);
    return FERRY_OK;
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

/** The operands of one side. */
typedef struct {
    char *const *paths;
    int count;
} run_list;

static ferry_status split_operands(run_list *before, run_list *after, const arguments *given)
{
    int count = given->operand_count, divider = 1;
    while (divider < count - 1 && strcmp(given->operands[divider], "vs") != 0)
        divider++;
    REQUIRE(count == 2 || divider < count - 1,
            "name two profiles, or the runs of each side around `vs`: ferry diff BEFORE... vs AFTER..., with "
            "%%r for a job's ranks");
    for (int i = divider + 1; i < count - 1; i++)
        REQUIRE(strcmp(given->operands[i], "vs") != 0, "a diff has two sides, so write `vs` once");
    int first_after = count == 2 ? 1 : divider + 1;
    *before = (run_list){.paths = given->operands, .count = divider};
    *after = (run_list){.paths = given->operands + first_after, .count = count - first_after};
    return FERRY_OK;
}

static void describe_sides(text *out, const diff_side *before, const diff_side *after, int runs_before,
                           int runs_after)
{
    if (runs_before + runs_after > 2)
        text_add(out, "Times are medians of %d and of %d runs.\n", runs_before, runs_after);
    if (before->transfers_vary || after->transfers_vary)
        text_add(out, "The runs of a side differ in their transfers, so the middle one stands for them.\n");
    if (before->typical.ranks > 1)
        text_add(out, "Figures are sums over %" PRIu64 " ranks.\n", before->typical.ranks);
    else if (before->typical.place.rank != after->typical.place.rank)
        text_add(out,
                 "These are the ranks %" PRId64 " and %" PRId64
                 ". To compare two jobs, write %%r for the rank.\n",
                 before->typical.place.rank, after->typical.place.rank);
}

/* A run that stopped early, or whose transfers were not seen, would pass for a better one. */
static ferry_status check_judgeable(const diff_side *before, const diff_side *after)
{
    REQUIRE(
        after->most_unseen <= before->most_unseen,
        "Ferry did not see the whole run of %s, so it cannot be judged: `ferry report` says what is missing",
        after->least_seen);
    REQUIRE(!after->host_only || before->host_only,
            "%s used no device, unlike the runs before, so it cannot be judged", after->host_only);
    return FERRY_OK;
}

static ferry_status diff(int *status, const arguments *given)
{
    run_list old, new;
    TRY(split_operands(&old, &new, given));
    const char *threshold = argument_text(given, FLAG_THRESHOLD), *part = argument_text(given, FLAG_FILTER);
    comparison found = {.share = DEFAULT_PERCENT / 100.0, .lists_all = given->parsed[FLAG_ALL]};
    if (threshold)
        TRY(read_threshold(&found.share, threshold));
    SCOPED(saved_paths_free) saved_paths table = {0};
    SCOPED(diff_side_free) diff_side before = {0}, after = {0};
    TRY(diff_side_read(&before, &table, old.paths, old.count, part, given->parsed[FLAG_FORCE]));
    TRY(diff_side_read(&after, &table, new.paths, new.count, part, given->parsed[FLAG_FORCE]));
    REQUIRE(!part || after.regions.count + after.typical.transfers.rows.count > 0,
            "nothing in %s has \"%s\" in it", new.paths[0], part);
    REQUIRE(!threshold || after.regions.count > 0 || before.regions.count == 0,
            "%s has no regions, so it cannot be judged: were its tags on?", new.paths[0]);
    if (threshold)
        TRY(check_judgeable(&before, &after));
    uint64_t ranks = before.typical.ranks;
    REQUIRE(ranks == after.typical.ranks, "%s has %" PRIu64 " rank%s, and %s has %" PRIu64, old.paths[0],
            ranks, plural(ranks), new.paths[0], after.typical.ranks);
    found.noise_ns = fmax(NOISE_NS * (double)ranks, (double)before.typical.wall_ns / 100);
    SCOPED_TEXT(out);
    describe_sides(&out, &before, &after, old.count, new.count);
    TRY(compare_transfers(&out, &found.worse, &before.typical.transfers.rows, &after.typical.transfers.rows));
    TRY(compare_regions(&out, &found, &before, &after, table.count));
    if (threshold)
        text_add(&out, found.worse ? "\nFAILED: %zu row%s got worse.\n" : "\nPassed: nothing got worse.\n",
                 found.worse, plural(found.worse));
    *status = threshold && found.worse ? EXIT_WORSE : EXIT_SUCCESS;
    return text_write(&out, stdout);
}

const subcommand diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER | BEFORE... vs AFTER...",
    .summary = "compare saved profiles, and fail if something got worse",
    .help = "Compare profiles by transfer and by region. Counts compare exactly, and times allow for their "
            "spread. "
            "For a timing gate, give each side five runs or more. With %r in the names, compare all the "
            "ranks of jobs.",
    .examples = "ferry diff before.json after.json\nferry diff main.*.json vs branch.*.json --threshold 10\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .run = diff};
