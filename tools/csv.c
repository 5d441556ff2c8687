/* A table of the report as CSV. A figure that was not measured is an empty field. */
#include "views.h"

#include "profile/analysis/cost.h"
#include "profile/ledger/print.h"
#include "profile/report/findings.h"

#include <inttypes.h>

static void add_number(text *out, uint64_t value, bool is_known)
{
    text_add(out, ",");
    if (is_known && value != TOO_LARGE)
        text_add(out, "%" PRIu64, value);
}

static void add_string(text *out, const char *string)
{
    text_add(out, ",");
    text_add_csv(out, string);
}

static void add_path(text *out, const region_path *path)
{
    SCOPED_TEXT(joined);
    path_print(&joined, path);
    text_add_csv(out, text_string(&joined));
}

static const char region_titles[] =
    "region,tag,calls,total_ns,self_ns,device_ns,device_bytes,peak_bytes,ranks,"
    "rank_min_ns,rank_max_ns,slowest_rank,site\n";

/* All of a region's row but its name. */
static void add_figures(text *out, const region_row *row, const profile_snapshot *profile, bool has_spread)
{
    add_string(out, row->tag);
    add_number(out, row->calls, true);
    add_number(out, row->total_ns, true);
    add_number(out, row->self_ns, true);
    add_number(out, row->sums[SUM_DEVICE_NS], has_device_times(profile));
    add_number(out, row->sums[SUM_DEVICE_BYTES], row->sums[SUM_DEVICE_BYTES] > 0);
    add_number(out, row->peak_bytes, row->peak_bytes > 0);
    add_number(out, row->ranks, has_spread);
    add_number(out, row->total.min, has_spread);
    add_number(out, row->total.max, has_spread);
    add_number(out, (uint64_t)row->total.slowest, has_spread);
    add_string(out, label_site(row->site).string);
    text_add(out, "\n");
}

static void add_tree(text *out, const profile_snapshot *profile)
{
    text_add(out, "%s", region_titles);
    for (const region_row *row = profile->regions.items; row < LIST_END(&profile->regions); row++) {
        add_path(out, row->path);
        add_figures(out, row, profile, profile->ranks > 1);
    }
}

static void add_flat(text *out, const profile_snapshot *profile, row_order order)
{
    SCOPED(flat_rows_free) flat_rows flat = {0};
    out->failed |=
        rows_flatten(&flat, &profile->regions, (flat_view){.order = order, .max_rows = SIZE_MAX}) != FERRY_OK;
    text_add(out, "%s", region_titles);
    for (size_t i = 0; i < flat.entries.count; i++) {
        region_row row = flat_row(&flat, i);
        text_add_csv(out, row.path->region->name);
        add_figures(out, &row, profile, false);
    }
}

static void add_transfers(text *out, const ledger_snapshot *all)
{
    const transfer_rows *rows = &all->rows;
    text_add(out,
             "region,kind,reason,count,bytes,waited_ns,may_block,site,function,cost_ns,cost_is_measured\n");
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        add_path(out, row->path);
        text_add(out, ",%s,%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d", kind_name(row->kind),
                 reason_name(row->reason), row->count, row->bytes, row->waited_ns, row->may_block);
        add_string(out, label_site(row->site).string);
        add_string(out, row->site->function);
        text_add(out, ",%" PRIu64 ",%d\n", cost_ns(all, row), cost_is_measured(all, row));
    }
}

static void add_activities(text *out, const activity_snapshot *activities)
{
    text_add(out, "name,kind,count,total_ns,min_ns,max_ns\n");
    for (const activity_total *row = activities->totals.items; row < LIST_END(&activities->totals); row++) {
        text_add_csv(out, row->name);
        text_add(out, ",%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", activity_kind_names[row->kind],
                 row->count, row->total_ns, row->min_ns, row->max_ns);
    }
}

static void add_findings(text *out, const profile_snapshot *profile)
{
    SCOPED(findings_free) finding_list found = {0};
    out->failed |= findings_find(&found, profile) != FERRY_OK;
    text_add(out, "finding,is_problem,ns,site,evidence,fix,is_modelled\n");
    for (const finding *row = found.items; row < LIST_END(&found); row++) {
        text_add_csv(out, row->title);
        text_add(out, ",%d", row->level != FINDING_INFO);
        add_number(out, row->ns, row->level != FINDING_ERROR);
        add_string(out, label_site(row->site).string);
        add_string(out, text_string(&row->evidence));
        add_string(out, row->fix);
        text_add(out, ",%d\n", row->basis == TIME_MODELLED);
    }
}

void report_csv(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                const report_style *style)
{
    switch (style->parts) {
    case PART_FLAT: add_flat(out, shown, style->flat_order); break;
    case PART_KERNELS: add_activities(out, &shown->activities); break;
    case PART_TRANSFERS: add_transfers(out, &shown->transfers); break;
    case PART_FINDINGS: add_findings(out, whole); break;
    default: add_tree(out, shown);
    }
}
