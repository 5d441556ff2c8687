/* Merging the saved profiles of a job's ranks into one snapshot. */
#include "read.h"

#include "base/path_pattern.h"

#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RANKS = 1 << 24, MAX_LINES = 40, MAX_NAMED = 20 };

/** A note or a line of placement, with the number of ranks whose profile has it. */
typedef struct {
    const char *line; /* interned */
    int64_t first_rank;
    uint64_t count;
} shared_line;

typedef struct {
    LIST(shared_line) lines;
    uint64_t left_out;
} shared_lines;

typedef struct {
    profile_snapshot *sum;
    job_files files;
    LIST(size_t) row_numbers; /* by the path's index: its row in the sum, from 1, or 0 */
    tally transfers, stacks, allocations;
    activity_tally activities;
    LIST(uint8_t) seen; /* by rank */
    int64_t size;
    shared_lines placement, notes, unseen;
} merger;

static void merger_free(merger *all)
{
    free(all->row_numbers.items);
    tally_free(&all->transfers);
    tally_free(&all->stacks);
    tally_free(&all->allocations);
    hash_map_free(&all->activities);
    free(all->seen.items);
    free(all->placement.lines.items);
    free(all->notes.lines.items);
    free(all->unseen.lines.items);
}

static rank_spread spread_of(uint64_t value, int64_t rank)
{
    return (rank_spread){.min = value, .max = value, .sum = value, .slowest = rank};
}

static void spread_add(rank_spread *spread, const rank_spread *added)
{
    spread->slowest = added->max > spread->max ? added->slowest : spread->slowest;
    spread->max = max_of(spread->max, added->max);
    spread->min = min_of(spread->min, added->min);
    spread->sum += added->sum;
}

static void add_row(region_row *sum, const region_row *row)
{
    sum->calls += row->calls;
    sum->unfinished += row->unfinished;
    sum->threads += row->threads;
    add_figure_to(&sum->total_ns, row->total_ns);
    add_figure_to(&sum->self_ns, row->self_ns);
    sum->first_ns += row->first_ns;
    sum->variance += row->variance;
    sum->thread_max_ns = max_of(sum->thread_max_ns, row->thread_max_ns);
    sum->peak_bytes = max_of(sum->peak_bytes, row->peak_bytes);
    for (int k = 0; k < SUM_COUNT; k++)
        add_figure_to(&sum->sums[k], row->sums[k]);
}

static int by_path(const void *left, const void *right)
{
    const region_row *a = left, *b = right;
    return (a->path->index > b->path->index) - (a->path->index < b->path->index);
}

/* Regions of one name with different tags become one row. */
static ferry_status make_tree(region_rows *rows)
{
    LIST_SORT(rows, by_path);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (kept > 0 && rows->items[kept - 1].path == rows->items[i].path)
            add_row(&rows->items[kept - 1], &rows->items[i]);
        else
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    TRY(region_rows_arrange(rows, BY_TOTAL));
    REQUIRE_OR(FERRY_ERR_FORMAT, rows->count == kept,
               "it is damaged: a region has no row for the region around it");
    return FERRY_OK;
}

/* The first rank's rows become the sum where they lie, so that one large profile is in memory only once. */
static ferry_status add_regions(merger *all, region_rows *rows, int64_t rank)
{
    region_rows *sums = &all->sum->regions;
    bool is_first = all->sum->ranks == 0;
    for (size_t i = 0; i < rows->count; i++) {
        region_row *row = &rows->items[i];
        row->ranks = 1;
        row->total = spread_of(row->total_ns, rank);
        row->work =
            spread_of(max_of(row->total_ns - waiting_inside(rows, i), row->sums[SUM_DEVICE_NS]), rank);
        REQUIRE_MEMORY(LIST_RESERVE(&all->row_numbers, row->path->index + 1));
        size_t *number = &all->row_numbers.items[row->path->index];
        if (*number == 0) {
            REQUIRE_MEMORY(is_first || LIST_ADD(sums, *row));
            *number = is_first ? i + 1 : sums->count;
            continue;
        }
        region_row *sum = &sums->items[*number - 1];
        add_row(sum, row);
        spread_add(&sum->total, &row->total);
        spread_add(&sum->work, &row->work);
        sum->ranks++;
    }
    if (is_first) {
        *sums = *rows;
        *rows = (region_rows){0};
    }
    return FERRY_OK;
}

static void add_origin(file_origin *sum, const file_origin *added)
{
    if (!*sum->started) {
        *sum = *added;
    } else if (*added->started) {
        sum->has_other_commands |= strcmp(sum->command, added->command) != 0;
        sum->has_other_machines |= strcmp(sum->machine, added->machine) != 0;
    }
}

static void add_lines(shared_lines *all, text *lines, int64_t rank)
{
    for (char *rest = lines->bytes.items; rest && *rest;) {
        char *line = strsep(&rest, "\n");
        size_t i = 0;
        while (i < all->lines.count && strcmp(all->lines.items[i].line, line) != 0)
            i++;
        if (i < all->lines.count)
            all->lines.items[i].count++;
        else if (i < MAX_LINES && LIST_RESERVE(&all->lines, i + 1))
            all->lines.items[all->lines.count++] =
                (shared_line){.line = string_intern(line), .first_rank = rank, .count = 1};
        else
            all->left_out++;
    }
}

static ferry_status add_rank_rows(tally *sum, const transfer_rows *rows, uint64_t earlier_ranks)
{
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        REQUIRE_MEMORY(tally_add(sum, row));
        sum->latest->ranks += sum->latest->ranks <= earlier_ranks;
    }
    return FERRY_OK;
}

static ferry_status add_profile(merger *all, profile_snapshot *one, int64_t position)
{
    profile_snapshot *sum = all->sum;
    int64_t rank = one->place.size ? one->place.rank : position;
    REQUIRE_OR(FERRY_ERR_FORMAT, rank < MAX_RANKS && one->place.size <= MAX_RANKS,
               "a job has at most %d ranks", MAX_RANKS);
    REQUIRE_MEMORY(
        LIST_RESERVE(&all->seen, (size_t)max_of((uint64_t)rank + 1,
                                                (uint64_t)(one->place.size > 0 ? one->place.size : 0))));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a rank is never negative, so there is room
    REQUIRE_OR(FERRY_ERR_FORMAT, !all->seen.items[rank]++,
               "rank %" PRId64 " has a profile already: are these of several runs?", rank);
    REQUIRE_OR(FERRY_ERR_FORMAT, all->size <= 0 || one->place.size <= 0 || one->place.size == all->size,
               "it is of a job of %" PRId64 " ranks, and those before it of one of %" PRId64, one->place.size,
               all->size);
    all->size = one->place.size > 0 ? one->place.size : all->size;
    all->seen.count = (size_t)max_of(max_of(all->seen.count, (uint64_t)rank + 1), (uint64_t)all->size);

    TRY(make_tree(&one->regions));
    TRY(profile_estimate_steps(one));
    TRY(add_regions(all, &one->regions, rank));
    for (size_t i = 0; i < one->transfers.stacks.count; i++)
        REQUIRE_MEMORY(tally_add(&all->stacks, &one->transfers.stacks.items[i]));
    TRY(add_rank_rows(&all->transfers, &one->transfers.rows, sum->ranks));
    TRY(add_rank_rows(&all->allocations, &one->transfers.allocations, sum->ranks));
    for (size_t i = 0; i < one->activities.totals.count; i++)
        REQUIRE_MEMORY(activity_tally_add(&all->activities, &one->activities.totals.items[i]));
    add_lines(&all->placement, &one->placement, rank);
    add_lines(&all->notes, &one->notes, rank);
    add_lines(&all->unseen, &one->unseen, rank);
    for (size_t i = 0; i < one->errors.count; i++) {
        program_error *error = program_errors_add(&sum->errors, &one->errors.items[i]);
        if (error && error->ranks++ == 0)
            error->first_rank = rank;
    }
    for (size_t i = 0; i < one->waits.count; i++)
        REQUIRE_MEMORY(wait_verdicts_add(&sum->waits, &one->waits.items[i]));
    add_origin(&sum->source, &one->source);
    sum->place = sum->ranks++ == 0 ? one->place : (job_position){0};
    sum->wall_ns += one->wall_ns;
    sum->events = (event_counts){.kept = sum->events.kept + one->events.kept,
                                 .dropped = sum->events.dropped + one->events.dropped};
    sum->copy_rate = max_of(sum->copy_rate, one->copy_rate);
    sum->on_device |= one->on_device;
    sum->has_aware_mpi |= one->has_aware_mpi;
    sum->on_sim |= one->on_sim;
    sum->transfers.has_steps |= one->transfers.has_steps;
    sum->transfers.has_lost_times |= one->transfers.has_lost_times;
    if (one->transfers.step.steps > sum->transfers.step.steps)
        sum->transfers.step = one->transfers.step;
    sum->regions_wait |= one->regions_wait;
    if (has_device_times(one))
        memcpy(sum->device, one->device, sizeof sum->device);
    return FERRY_OK;
}

static void print_lines(text *out, const shared_lines *all, uint64_t ranks)
{
    for (const shared_line *each = all->lines.items; each < LIST_END(&all->lines); each++) {
        if (each->count < ranks)
            text_add(out, each->count > 1 ? "Rank %" PRId64 " and others: " : "Rank %" PRId64 ": ",
                     each->first_rank);
        text_add(out, "%s\n", each->line);
    }
    if (all->left_out)
        text_add(out, "... and %" PRIu64 " more such lines, in the ranks' own profiles.\n", all->left_out);
}

static void name_missing(text *out, const merger *all)
{
    size_t named = 0;
    for (size_t first = 0, last; first < all->seen.count; first = last + 1) {
        for (last = first;
             !all->seen.items[first] && last + 1 < all->seen.count && !all->seen.items[last + 1];)
            last++;
        if (all->seen.items[first] || named++ >= MAX_NAMED)
            continue;
        text_add(out, "%s%zu", named == 1 ? "Missing ranks: " : ", ", first);
        if (last > first)
            text_add(out, "-%zu", last);
    }
    if (named)
        text_add(out, "%s (%" PRIu64 " of %zu).\n", named > MAX_NAMED ? ", ..." : "",
                 all->seen.count - all->sum->ranks, all->seen.count);
}

static ferry_status finish(merger *all)
{
    profile_snapshot *sum = all->sum;
    if (sum->ranks > 1)
        TRY(region_rows_arrange(&sum->regions, BY_TOTAL));
    TRY(tally_sorted(&sum->transfers.rows, &all->transfers, 1));
    TRY(tally_sorted(&sum->transfers.stacks, &all->stacks, 1));
    TRY(tally_sorted(&sum->transfers.allocations, &all->allocations, 1));
    sum->transfers.host_only = sum->transfers.rows.count > 0;
    for (size_t i = 0; i < sum->transfers.rows.count; i++)
        sum->transfers.host_only &= sum->transfers.rows.items[i].kind == FERRY_HOST_COPY;
    if (sum->ranks > 1 && all->size == 0)
        text_add(&sum->notes, "These are no whole MPI job's, and may count as ranks in the order given. "
                              "`ferry diff` compares runs.\n");
    job_files_describe(&sum->notes, &all->files);
    sum->missing = all->seen.count - sum->ranks;
    if (sum->ranks > 1)
        name_missing(&sum->notes, all);
    print_lines(&sum->placement, &all->placement, sum->ranks);
    print_lines(&sum->notes, &all->notes, sum->ranks);
    print_lines(&sum->unseen, &all->unseen, sum->ranks);
    return activity_tally_snapshot(&sum->activities, &all->activities);
}

ferry_status profiles_read(profile_snapshot *out, saved_paths *table, char *const *paths, int count,
                           bool is_forced)
{
    *out = (profile_snapshot){0};
    SCOPED(merger_free) merger all = {.sum = out, .files = {.is_forced = is_forced}};
    for (int i = 0; i < count; i++) {
        SCOPED(profile_free) profile_snapshot one = {0};
        TRY(profile_parse(&one, table, paths[i]));
        TRY(job_files_add(&all.files, paths[i], &one.source));
        ferry_status status = add_profile(&all, &one, i);
        REQUIRE_OR(status, status == FERRY_OK, "cannot read %s: %s", paths[i], ferry_last_error());
    }
    return finish(&all);
}

static void add_wildcards(text *out, const char *pattern, const char *rank)
{
    for (const char *c = pattern; *c; c++)
        if (*c == '%' && (c[1] == 'r' || c[1] == '%'))
            text_add(out, "%s", *++c == 'r' ? rank : "%");
        else
            text_add(out, "%s%c", strchr("*?[\\+@!", *c) ? "\\" : "", *c);
}

ferry_status profiles_read_job(profile_snapshot *out, saved_paths *table, char *pattern, bool is_forced)
{
    if (!pattern_has(pattern, 'r') || access(pattern, F_OK) == 0)
        return profiles_read(out, table, &pattern, 1, is_forced);
    SCOPED_TEXT(loose);
    SCOPED_TEXT(exact); /* not a forked child's run.0.4711.json */
    add_wildcards(&loose, pattern, "*");
    add_wildcards(&exact, pattern, "+([0-9])");
    REQUIRE_MEMORY(!loose.failed && !exact.failed);
    SCOPED(globfree) glob_t files = {0};
    int count = 0;
    (void)glob(text_string(&loose), 0, NULL, &files); /* a failure finds none */
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (fnmatch(text_string(&exact), files.gl_pathv[i], FNM_EXTMATCH) == 0) {
            char *path = files.gl_pathv[i];
            files.gl_pathv[i] = files.gl_pathv[count];
            files.gl_pathv[count++] = path;
        }
    REQUIRE_OR(FERRY_ERR_IO, count > 0, "no rank has a file %s", pattern);
    TRY(profiles_read(out, table, files.gl_pathv, count, is_forced));
    REQUIRE_OR(FERRY_ERR_IO, out->missing == 0, "%s lacks %" PRIu64 " of the job's ranks", pattern,
               out->missing);
    return FERRY_OK;
}
