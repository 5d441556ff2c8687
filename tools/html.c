/* The one-page report: tools/page/, with its style, script and data put in place of its marks. */
#include "views.h"

#include "base/embed.h"
#include "ledger/print.h"
#include "report/findings.h"

#include <inttypes.h>
#include <string.h>

EMBED(page_html, "tools/page/report.html");
EMBED(page_style, "tools/page/report.css");
EMBED(page_script, "tools/page/report.js");

static void add_string(text *out, const char *string)
{
    text_add_json(out, string);
    text_add(out, ",");
}

static void add_number(text *out, uint64_t value, bool is_known)
{
    if (is_known)
        text_add_number(out, value);
    text_add(out, is_known ? "," : "null,");
}

/* Replace the last comma, if there is one. */
static void close_with(text *out, const char *closing)
{
    out->bytes.count -= out->bytes.count > 0 && out->bytes.items[out->bytes.count - 1] == ',';
    text_add(out, "%s", closing);
}

/* Each table is its keys and then rows of values, which is a third of the size of objects. */
static void add_regions(text *out, const profile_snapshot *profile)
{
    text_add(out, "\"regions\":[[\"name\",\"tag\",\"site\",\"depth\",\"calls\",\"total\",\"self\",\"device\","
                  "\"rate\",\"peak\",\"min\",\"max\",\"slowest\"],");
    for (const region_row *row = profile->regions.items; row < LIST_END(&profile->regions); row++) {
        uint64_t ranks = row->ranks ? row->ranks : 1;
        text_add(out, "\n[");
        add_string(out, row->path->region->name);
        add_string(out, row->tag);
        add_string(out, label_site(row->site).string);
        add_number(out, (uint64_t)row->path->depth, true);
        add_number(out, row->calls / ranks, true);
        add_number(out, row->total_ns / ranks, true);
        add_number(out, row->self_ns / ranks, true);
        add_number(out, row->sums[SUM_DEVICE_NS] / ranks, row->sums[SUM_LAUNCHES] > 0);
        add_number(out, row_rate(row) < 1e18 ? (uint64_t)row_rate(row) : 0, row_rate(row) >= 1e7);
        add_number(out, row->peak_bytes, row->peak_bytes > 0);
        add_number(out, row->total.min, profile->ranks > 1);
        add_number(out, row->total.max, profile->ranks > 1);
        add_number(out, (uint64_t)row->total.slowest, profile->ranks > 1);
        close_with(out, "],");
    }
    close_with(out, "],");
}

static void add_transfers(text *out, const transfer_rows *rows)
{
    text_add(out, "\"transfers\":[[\"kind\",\"reason\",\"site\",\"region\",\"count\",\"bytes\",\"waited\"],");
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++) {
        SCOPED_TEXT(path);
        path_print(&path, row->path);
        text_add(out, "\n[\"%s\",\"%s%s\",", kind_name(row->kind), reason_name(row->reason),
                 row->may_block ? ", may block" : "");
        add_string(out, label_site(row->site).string);
        add_string(out, text_string(&path));
        add_number(out, row->count, true);
        add_number(out, row->bytes, row->kind != FERRY_WAIT);
        add_number(out, row->waited, true);
        close_with(out, "],");
    }
    close_with(out, "],");
}

static void add_activities(text *out, const activity_snapshot *view)
{
    text_add(out, "\"activities\":[[\"name\",\"kind\",\"count\",\"total\",\"min\",\"max\"],");
    for (const activity_total *row = view->totals.items; row < LIST_END(&view->totals); row++) {
        text_add(out, "\n[");
        add_string(out, row->name);
        text_add(out, "\"%s\",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],",
                 activity_kind_names[row->kind], row->count, row->total_ns, row->min_ns, row->max_ns);
    }
    close_with(out, "],");
}

static void add_findings(text *out, const profile_snapshot *profile)
{
    SCOPED(findings_free) finding_list found = {0};
    out->failed |= findings_find(&found, profile) != FERRY_OK;
    text_add(out, "\"findings\":[[\"title\",\"site\",\"evidence\",\"fix\",\"isProblem\",\"time\"],");
    for (const finding *row = found.items; row < LIST_END(&found); row++) {
        text_add(out, "\n[");
        add_string(out, row->title);
        add_string(out, label_site(row->site).string);
        add_string(out, text_string(&row->evidence));
        add_string(out, row->fix);
        text_add(out, "%s,%" PRIu64 "],", row->is_problem ? "true" : "false", row->ns);
    }
    close_with(out, "],");
}

static void add_data(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                     const char *title)
{
    SCOPED_TEXT(notes);
    text_add(&notes, "%s%s", text_string(&whole->placement), text_string(&whole->notes));
    const char *const strings[][2] = {
        {"title", title}, {"device", whole->device}, {"notes", text_string(&notes)}};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        text_add(out, "%s\"%s\":", i ? "" : "{", strings[i][0]);
        add_string(out, strings[i][1]);
    }
    text_add(out, "\"wall\":%" PRIu64 ",\"ranks\":%" PRIu64 ",\"peakRate\":%" PRIu64 ",",
             whole->wall_ns / whole->ranks, whole->ranks, whole->copy_rate);
    add_findings(out, whole);
    add_regions(out, shown);
    add_transfers(out, &shown->transfers.rows);
    add_activities(out, &shown->activities);
    close_with(out, "}");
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
