/* The one-page report: tools/page/, with its style, script and data put in place of its marks. */
#include "views.h"

#include "base/embed.h"
#include "base/json_writer.h"
#include "profile/analysis/cost.h"
#include "profile/ledger/print.h"
#include "profile/report/findings.h"

#include <stdlib.h>
#include <string.h>

EMBED(page_html, "tools/page/report.html");
EMBED(page_style, "tools/page/report.css");
EMBED(page_script, "tools/page/report.js");

/* A row starts with its strings. */
static void open_row(json_writer *json, const char *const *strings)
{
    json->line_break = "\n";
    json_write_open(json, NULL, '[');
    for (; *strings; strings++)
        json_write_string(json, NULL, *strings);
}

/* A table is a row of keys and then rows of values, which is a third of the size of objects. */
static void open_table(json_writer *json, const char *name, const char *const *keys)
{
    json_write_open(json, name, '[');
    open_row(json, keys);
    json_write_close(json, ']');
}

static void add_number(json_writer *json, uint64_t value, bool is_known)
{
    if (is_known)
        json_write_integer(json, NULL, value);
    else
        json_write_null(json, NULL);
}

static void add_regions(json_writer *json, const profile_snapshot *profile)
{
    open_table(json, "regions",
               STRINGS("name", "tag", "site", "depth", "calls", "total", "self", "device", "rate", "peak",
                       "min", "max", "slowest", "iterations"));
    for (const region_row *row = profile->regions.items; row < LIST_END(&profile->regions); row++) {
        uint64_t ranks = row->ranks ? row->ranks : 1;
        site_label site = label_site(row->site);
        open_row(json, STRINGS(row->path->region->name, row->tag, site.string));
        add_number(json, (uint64_t)row->path->depth, true);
        add_number(json, row->calls / ranks, true);
        add_number(json, row->total_ns / ranks, true);
        add_number(json, row->self_ns / ranks, true);
        add_number(json, row->sums[SUM_DEVICE_NS] / ranks, row->sums[SUM_LAUNCHES] > 0);
        add_number(json, row_rate(row) < 1e18 ? (uint64_t)row_rate(row) : 0, row_rate(row) >= 1e7);
        add_number(json, row->peak_bytes, row->peak_bytes > 0);
        add_number(json, row->total.min, profile->ranks > 1);
        add_number(json, row->total.max, profile->ranks > 1);
        add_number(json, (uint64_t)row->total.slowest, profile->ranks > 1);
        add_number(json, row->calls ? (row->sums[SUM_ITERATIONS] + row->calls / 2) / row->calls : 0,
                   row->sums[SUM_ITERATIONS] > 0);
        json_write_close(json, ']');
    }
    json_write_close(json, ']');
}

static void add_transfers(json_writer *json, const ledger_snapshot *all)
{
    size_t *order = transfer_rows_by_cost(all);
    json->out->failed |= !order;
    open_table(json, "transfers",
               STRINGS("kind", "reason", "site", "region", "count", "bytes", "waited", "cost", "modelled"));
    for (size_t i = 0; order && i < all->rows.count; i++) {
        const ledger_entry *row = &all->rows.items[order[i]];
        SCOPED_TEXT(path);
        SCOPED_TEXT(reason);
        path_print(&path, row->path);
        text_add(&reason, "%s%s", reason_name(row->reason), row->may_block ? ", may block" : "");
        site_label site = label_site(row->site);
        open_row(json, STRINGS(kind_name(row->kind), text_string(&reason), site.string, text_string(&path)));
        add_number(json, row->count, true);
        add_number(json, row->bytes, row->kind != FERRY_WAIT);
        add_number(json, row->waited_ns, all->has_lost_times || !all->has_steps);
        add_number(json, cost_ns(all, row), cost_is_measured(all, row));
        add_number(json, cost_ns(all, row), !cost_is_measured(all, row));
        json_write_close(json, ']');
    }
    free(order);
    json_write_close(json, ']');
}

static void add_activities(json_writer *json, const activity_snapshot *activities)
{
    open_table(json, "activities", STRINGS("name", "whole", "kind", "count", "total", "min", "max"));
    for (const activity_total *row = activities->totals.items; row < LIST_END(&activities->totals); row++) {
        short_label name = activity_short_name(activities, row);
        open_row(json, STRINGS(row->kind == ACTIVITY_KERNEL ? name.string : row->name, row->name,
                               activity_kind_names[row->kind]));
        add_number(json, row->count, true);
        add_number(json, row->total_ns, true);
        add_number(json, row->min_ns, true);
        add_number(json, row->max_ns, true);
        json_write_close(json, ']');
    }
    json_write_close(json, ']');
}

static void add_findings(json_writer *json, const profile_snapshot *profile)
{
    SCOPED(findings_free) finding_list found = {0};
    json->out->failed |= findings_find(&found, profile) != FERRY_OK;
    open_table(json, "findings",
               STRINGS("title", "site", "evidence", "fix", "before", "after", "isProblem", "time"));
    for (const finding *row = found.items; row < LIST_END(&found); row++) {
        site_label site = label_site(row->site);
        open_row(json, STRINGS(row->title, site.string, text_string(&row->evidence), row->fix,
                               finding_time_prefix(row), finding_time_suffix(row)));
        json_write_bool(json, NULL, row->level != FINDING_INFO);
        add_number(json, row->ns, row->level != FINDING_ERROR);
        json_write_close(json, ']');
    }
    json_write_close(json, ']');
}

/* With Ferry's JSON writer, because Jansson would leave a "<" as it is, which could end the page's script. */
static void add_data(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                     const char *title)
{
    SCOPED_TEXT(notes);
    SCOPED_TEXT(source);
    SCOPED_TEXT(step);
    findings_describe_step(&step, whole);
    origin_print(&source, &whole->source);
    text_add(&notes, "%s%s%s", text_string(&whole->placement), text_string(&whole->notes),
             text_string(&whole->unseen));
    json_writer json = {.out = out, .is_compact = true};
    json_write_open(&json, NULL, '{');
    json_write_string(&json, "title", title);
    json_write_string(&json, "origin", text_string(&source));
    json_write_string(&json, "device", whole->device);
    json_write_string(&json, "notes", text_string(&notes));
    json_write_string(&json, "step", text_string(&step));
    json_write_string(&json, "doubt", findings_doubt(whole) ? findings_doubt(whole) : "");
    json_write_string(&json, "model", COST_MODEL_TEXT);
    json_write_integer(&json, "wall", whole->wall_ns / whole->ranks);
    json_write_integer(&json, "ranks", whole->ranks);
    json_write_integer(&json, "peakRate", whole->copy_rate);
    add_findings(&json, whole);
    add_regions(&json, shown);
    add_transfers(&json, &shown->transfers);
    add_activities(&json, &shown->activities);
    json_write_close(&json, '}');
}

/* Copy the page up to a mark, and return what follows it. */
static const char *copy_until(text *out, const char *rest, const char *mark)
{
    const char *found = strstr(rest, mark);
    text_add_bytes(out, rest, (size_t)(found - rest));
    return found + strlen(mark);
}

void report_html(text *out, const profile_snapshot *shown, const profile_snapshot *whole, const char *title)
{
    const char *rest = copy_until(out, page_html, "<link rel=\"stylesheet\" href=\"report.css\">");
    text_add(out, "<style>\n%s</style>", page_style);
    rest = copy_until(out, rest, "{}");
    add_data(out, shown, whole, title);
    rest = copy_until(out, rest, "<script src=\"report.js\"></script>");
    text_add(out, "<script>\n%s</script>%s", page_script, rest);
}
