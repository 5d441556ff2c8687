/* The profile as text: a tree, a flat view and the transfers. */
#include "report/report.h"

#include "base/table.h"
#include "ledger/print.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SUMMARY_CHILDREN = 20,
    SUMMARY_ROWS = 200,
    SUMMARY_TRANSFERS = 20,
    BRIEF_ROWS = 10,
    DEEPEST_INDENT = 20
};

static const column columns[] = {{"region", COLUMN_CUT_MIDDLE}, {"calls", COLUMN_RIGHT},
                                 {"total", COLUMN_RIGHT},       {"self", COLUMN_RIGHT},
                                 {"share", COLUMN_RIGHT},       {"threads", COLUMN_RIGHT},
                                 {"max/thread", COLUMN_RIGHT},  {"", COLUMN_LEFT}};

static void add_row(table *cells, const region_row *row, int indent, uint64_t share_ns, uint64_t wall_ns)
{
    table_cell(cells, "%*s%s", 2 * (indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT), "",
               row->path->region->name);
    table_cell(cells, "%" PRIu64, row->calls);
    table_cell(cells, "%s", label_duration(row->total_ns).string);
    table_cell(cells, "%s", label_duration(row->self_ns).string);
    table_cell(cells, "%s", label_percent((double)share_ns / (double)wall_ns).string);
    if (row->threads > 1)
        table_cell(cells, "%" PRIu64, row->threads);
    else
        table_cell(cells, "%s", "");
    table_cell(cells, "%s", row->threads > 1 ? label_duration(row->thread_max_ns).string : "");
    table_cell(cells, "%s", row->unfinished ? "unfinished" : "");
}

static void print_tree(text *out, const profile_snapshot *profile, bool whole)
{
    SCOPED_TABLE(cells, columns);
    size_t shown = 0, siblings[DEEPEST_INDENT + 2] = {0};
    int hidden_below = INT32_MAX;
    for (size_t i = 0; i < profile->regions.count; i++) {
        const region_row *row = &profile->regions.items[i];
        int depth = row->path->depth;
        if (depth > hidden_below)
            continue;
        bool shows = whole || (depth <= DEEPEST_INDENT && siblings[depth]++ < SUMMARY_CHILDREN &&
                               shown < SUMMARY_ROWS);
        hidden_below = shows ? INT32_MAX : depth;
        if (!shows)
            continue;
        if (!whole)
            siblings[depth + 1] = 0;
        add_row(&cells, row, depth, row->total_ns, profile->wall_ns);
        shown++;
    }
    table_print(out, &cells);
    if (shown < profile->regions.count)
        text_add(out, "  ... and %zu more, which `--output detailed` lists\n",
                 profile->regions.count - shown);
}

static bool is_recursive(const region_path *path)
{
    for (const region_path *outer = path->parent; outer; outer = outer->parent)
        if (outer->region == path->region)
            return true;
    return false;
}

static int most_self_first(const void *left, const void *right)
{
    const region_row *a = left, *b = right;
    return (a->self_ns < b->self_ns) - (a->self_ns > b->self_ns);
}

/* One row for each region, wherever it ran. A recursive call is already inside its outermost one's total. */
static bool flatten(region_rows *flat, const region_rows *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        const region_row *row = &tree->items[i];
        size_t handle = (size_t)row->path->region->handle;
        if (!LIST_RESERVE(flat, handle + 1))
            return false;
        region_row *sum = &flat->items[handle];
        sum->path = row->path;
        sum->calls += row->calls;
        sum->unfinished += row->unfinished;
        sum->self_ns += row->self_ns;
        sum->total_ns += is_recursive(row->path) ? 0 : row->total_ns;
    }
    for (size_t handle = 0; handle < flat->capacity; handle++)
        if (flat->items[handle].path)
            flat->items[flat->count++] = flat->items[handle];
    if (flat->count > 0)
        qsort(flat->items, flat->count, sizeof *flat->items, most_self_first);
    return true;
}

static void print_flat(text *out, const profile_snapshot *profile, size_t most)
{
    SCOPED_TABLE(cells, columns);
    region_rows flat = {0};
    out->failed |= !flatten(&flat, &profile->regions);
    for (size_t i = 0; i < flat.count && i < most; i++)
        add_row(&cells, &flat.items[i], 0, flat.items[i].self_ns, profile->wall_ns);
    text_add(out, "By region, most self time first; the share is that of the self time:\n");
    table_print(out, &cells);
    free(flat.items);
}

static void print_regions(text *out, const profile_snapshot *profile, ferry_output output)
{
    if (output != FERRY_OUTPUT_BRIEF)
        print_tree(out, profile, output == FERRY_OUTPUT_DETAILED);
    if (output == FERRY_OUTPUT_DETAILED)
        text_add(out, "\n");
    if (output != FERRY_OUTPUT_SUMMARY)
        print_flat(out, profile, output == FERRY_OUTPUT_BRIEF ? BRIEF_ROWS : SIZE_MAX);
    bool threaded = false;
    for (size_t i = 0; i < profile->regions.count; i++)
        threaded |= profile->regions.items[i].threads > 1;
    if (threaded)
        text_add(out, "Calls, total and self are sums over threads, so a share can pass 100%%.\n");
    if (!profile->on_device)
        text_add(out, "Times are the host's.\n");
    else if (profile->regions_wait)
        text_add(out, "Times are the host's, and include a wait for the device at the end of each region.\n");
    else
        text_add(
            out,
            "Times are the host's: a kernel's is that of its launch, and its work shows in the next wait.\n");
}

void report_text(text *out, const profile_snapshot *profile, ferry_output output)
{
    static const size_t most_transfers[] = {[FERRY_OUTPUT_SUMMARY] = SUMMARY_TRANSFERS,
                                            [FERRY_OUTPUT_BRIEF] = 0,
                                            [FERRY_OUTPUT_DETAILED] = SIZE_MAX};
    if (output == FERRY_OUTPUT_NONE)
        return;
    text_add(out, "\nFerry profile: %s of wall time\n", label_duration(profile->wall_ns).string);
    if (profile->regions.count > 0)
        print_regions(out, profile, output);
    else
        text_add(out, "No region ran with its tag on.\n");
    text_add(out, "%s\n", text_string(&profile->notes));
    ledger_view_print(out, &profile->transfers, most_transfers[output]);
}

ferry_status ferry_profile_print(FILE *to, ferry_output output)
{
    REQUIRE((unsigned)output <= FERRY_OUTPUT_NONE, "%d is not a ferry_output", (int)output);
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(profile_take(&profile));
    SCOPED_TEXT(out);
    report_text(&out, &profile, output);
    return text_write(&out, to);
}
