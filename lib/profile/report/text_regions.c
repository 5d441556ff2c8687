/* The regions as text: a tree, and a flat view. A column that no row fills is left out. */
#include "profile/report/report.h"

#include "base/text_table.h"
#include "profile/analysis/order.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_INDENT = 20, FOLDED_ROWS = 18 };

static const text_column columns[] = {{"region", COLUMN_CUT_MIDDLE},
                                      {"calls", COLUMN_RIGHT},
                                      {"total", COLUMN_RIGHT},
                                      {"self", COLUMN_RIGHT},
                                      {"share", COLUMN_RIGHT},
                                      {"min", COLUMN_RIGHT},
                                      {"max", COLUMN_RIGHT},
                                      {"slowest", COLUMN_RIGHT},
                                      {"device", COLUMN_RIGHT},
                                      {"GB/s", COLUMN_SPARE},
                                      {"of peak", COLUMN_SPARE},
                                      {"sent", COLUMN_RIGHT},
                                      {"bytes", COLUMN_RIGHT},
                                      {"iter/solve", COLUMN_RIGHT},
                                      {"threads", COLUMN_RIGHT},
                                      {"max/thread", COLUMN_RIGHT},
                                      {"", COLUMN_LEFT}};

static void add_count(text_table *cells, uint64_t count, bool is_shown)
{
    if (is_shown)
        text_table_cell(cells, "%" PRIu64, count);
    else
        text_table_cell(cells, "%s", "");
}

static void add_duration(text_table *cells, uint64_t ns, bool is_shown)
{
    text_table_cell(cells, "%s", is_shown ? label_duration(ns).string : "");
}

/* Three digits, or a whole number. */
static label label_mean(double mean)
{
    return mean < 100 ? label_number(mean, 3)
                      : label_number(mean < 1e15 ? (double)(uint64_t)(mean + 0.5) : mean, 15);
}

static void add_device_cells(text_table *cells, const region_row *row, const profile_snapshot *profile,
                             uint64_t ranks)
{
    double rate = row_rate(row);
    bool stays_on_device =
        row_has_tag(row, "ferry.kernel") || strcmp(row->path->region->name, "ferry.copy.device_copy") == 0;
    add_duration(cells, row->sums[SUM_DEVICE_NS] / ranks, row->sums[SUM_LAUNCHES] > 0);
    text_table_cell(cells, "%s", rate >= 1e7 ? label_mean(rate * 1e-9).string : "");
    text_table_cell(cells, "%s",
                    rate >= 1e7 && stays_on_device && profile->copy_rate
                        ? label_percent(rate / (double)profile->copy_rate).string
                        : "");
}

static void add_message_cells(text_table *cells, const region_row *row, uint64_t ranks)
{
    bool sends = row->sums[SUM_MESSAGES] && row_has_tag(row, "ferry.comm");
    add_count(cells, row->sums[SUM_MESSAGES] / ranks, sends);
    text_table_cell(cells, "%s", sends ? label_bytes(row->sums[SUM_MESSAGE_BYTES] / ranks).string : "");
}

/* In a job, a row's figures are means over the ranks that ran it. */
static void add_row(text_table *cells, const region_row *row, int indent, uint64_t share_ns,
                    const profile_snapshot *profile)
{
    uint64_t ranks = row->ranks ? row->ranks : profile->ranks;
    bool has_spread = profile->ranks > 1 && row->ranks > 0;
    text_table_cell(cells, "%*s%s", 2 * (indent < MAX_INDENT ? indent : MAX_INDENT), "",
                    row->path->region->name);
    add_count(cells, (row->calls + ranks / 2) / ranks, true);
    add_duration(cells, row->total_ns / ranks, true);
    add_duration(cells, row->self_ns / ranks, !has_spread);
    text_table_cell(cells, "%s",
                    profile->wall_ns && !has_spread
                        ? label_percent((double)share_ns / (double)profile->wall_ns).string
                        : "");
    add_duration(cells, row->total.min, has_spread);
    add_duration(cells, row->total.max, has_spread);
    add_count(cells, (uint64_t)row->total.slowest, has_spread);
    add_device_cells(cells, row, profile, ranks);
    add_message_cells(cells, row, ranks);
    double iterations = row->calls ? (double)row->sums[SUM_ITERATIONS] / (double)row->calls : 0;
    text_table_cell(cells, "%s", iterations > 0 ? label_mean(iterations).string : "");
    add_count(cells, row->threads / ranks, row->threads > ranks);
    add_duration(cells, row->thread_max_ns, row->threads > ranks);
    if (ranks < profile->ranks)
        text_table_cell(cells, "%" PRIu64 " rank%s%s", ranks, plural(ranks),
                        row->unfinished ? ", unfinished" : "");
    else
        text_table_cell(cells, "%s", row->unfinished ? "unfinished" : "");
}

/** The times of all the outermost rows, and the least share of either that a row needs to be shown. */
typedef struct {
    double host_ns, device_ns, least;
} fold;

/* A library's range that does not repeat, such as its compiler's, counts only by its work on the device. */
static double host_ns_of(const region_row *row)
{
    return row_is_of_library(row) && row->calls < LOOP_STEPS ? 0 : (double)row->total_ns;
}

static double share_of(const region_row *row, const fold *all)
{
    return fmax(host_ns_of(row) / all->host_ns, (double)row->sums[SUM_DEVICE_NS] / all->device_ns);
}

/* The next row of a folded tree: what is inside a library's range is left out. */
static size_t next_unfolded(const region_rows *rows, size_t index)
{
    return row_is_of_library(&rows->items[index]) ? region_rows_end(rows, index) : index + 1;
}

static size_t count_shown(const region_rows *rows, const fold *by)
{
    size_t count = 0;
    for (size_t i = 0; i < rows->count && count <= FOLDED_ROWS;) {
        bool is_shown = share_of(&rows->items[i], by) >= by->least;
        count += is_shown;
        i = is_shown ? next_unfolded(rows, i) : region_rows_end(rows, i);
    }
    return count;
}

/* A row needs 1%, or as much more as makes the tree fit. If all are smaller, the first few are shown. */
static fold fold_of(const region_rows *rows)
{
    fold found = {.host_ns = 1, .device_ns = 1};
    for (size_t i = 0; i < rows->count; i = region_rows_end(rows, i)) {
        found.host_ns += host_ns_of(&rows->items[i]);
        found.device_ns += (double)rows->items[i].sums[SUM_DEVICE_NS];
    }
    fold next = found;
    next.least = 0.01;
    while (next.least < 1 && count_shown(rows, &next) > 0) {
        found = next;
        next.least = count_shown(rows, &found) > FOLDED_ROWS ? 1.1 * found.least : 1;
    }
    return found;
}

void print_tree(text *out, const profile_snapshot *profile, const report_style *style)
{
    SCOPED_TABLE(cells, columns);
    const region_rows *rows = &profile->regions;
    bool is_whole = style->max_regions == SIZE_MAX;
    size_t shown = 0, siblings[MAX_INDENT + 2] = {0};
    bool is_folded = style->folds && rows->count > style->max_regions;
    fold by = is_folded ? fold_of(rows) : (fold){0};
    for (size_t i = 0; i < rows->count && shown < (is_folded ? FOLDED_ROWS : style->max_regions);) {
        int depth = rows->items[i].path->depth;
        if (!is_whole && (depth > MAX_INDENT || (is_folded && share_of(&rows->items[i], &by) < by.least) ||
                          (!style->folds && siblings[depth]++ >= style->max_rows))) {
            i = region_rows_end(rows, i);
            continue;
        }
        if (!is_whole)
            siblings[depth + 1] = 0;
        add_row(&cells, &rows->items[i], depth, rows->items[i].total_ns, profile);
        shown++;
        i = is_folded ? next_unfolded(rows, i) : i + 1;
    }
    text_table_print(out, &cells);
    if (shown < rows->count)
        text_add(out, "  ... and %zu more, which `%s` lists\n", rows->count - shown, style->more);
}

void print_flat(text *out, const profile_snapshot *profile, const report_style *style)
{
    static const char *const orders[] = {"most time", "most self time", "most device time", "most calls",
                                         "earliest name"};
    SCOPED_TABLE(cells, columns);
    SCOPED(flat_rows_free) flat_rows flat = {0};
    flat_view view = {.order = style->flat_order,
                      .max_rows = style->max_rows ? style->max_rows : style->max_regions};
    out->failed |= rows_flatten(&flat, &profile->regions, view) != FERRY_OK;
    for (size_t i = 0; i < flat.entries.count; i++) {
        region_row row = flat_row(&flat, i);
        add_row(&cells, &row, 0, row.self_ns, profile);
    }
    text_add(out, "By region, %s first; the share is that of the self time:\n", orders[style->flat_order]);
    text_table_print(out, &cells);
}
