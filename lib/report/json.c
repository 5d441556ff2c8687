/* The saved profile. docs/profile-format.md describes it. */
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
const char *const sum_names[SUM_COUNT] = {"device_ns", "device_bytes", "launches", "messages",
                                          "message_bytes"};

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static void add_names(text *out, const region_path *path)
{
    if (!path)
        return;
    add_names(out, path->parent);
    text_add(out, "%s", path->parent ? ", " : "");
    text_add_json(out, path->region->name);
}

static void add_figure(text *out, const char *key, uint64_t value)
{
    text_add(out, ", \"%s\": %" PRIu64, key, value);
}

static void add_site(text *out, const ferry_site *site)
{
    text_add(out, ", \"file\": ");
    text_add_json(out, site->file);
    text_add(out, ", \"line\": %d, \"function\": ", site->line);
    text_add_json(out, site->function);
}

static void add_region(text *out, const region_row *row, bool has_device)
{
    text_add(out, "{\"path\": [");
    add_names(out, row->path);
    text_add(out, "], \"tag\": ");
    text_add_json(out, row->tag);
    add_figure(out, "calls", row->calls);
    add_figure(out, "total_ns", row->total_ns);
    add_figure(out, "self_ns", row->self_ns);
    add_figure(out, "threads", row->threads);
    add_figure(out, "thread_min_ns", row->thread_min_ns);
    add_figure(out, "thread_max_ns", row->thread_max_ns);
    add_figure(out, "unfinished", row->unfinished);
    if (row->first_ns && row->calls > row->threads)
        add_figure(out, "first_call_ns", row->first_ns);
    if (row->variance > 0)
        add_figure(out, "call_stddev_ns", (uint64_t)sqrt(row->variance / (double)row->calls));
    for (int sum = 0; sum < SUM_COUNT; sum++)
        if (sum == SUM_DEVICE_BYTES ? row->sums[sum] > 0
            : sum < SUM_MESSAGES    ? has_device
                                    : row->sums[SUM_MESSAGES] > 0)
            add_figure(out, sum_names[sum], row->sums[sum]);
    if (row->peak_bytes)
        add_figure(out, "peak_bytes", row->peak_bytes);
    if (row->site)
        add_site(out, row->site);
    text_add(out, "}");
}

static void add_transfer(text *out, const ledger_entry *row)
{
    text_add(out, "{\"kind\": \"%s\"", kind_name(row->kind));
    add_figure(out, "count", row->count);
    add_figure(out, "bytes", row->bytes);
    add_site(out, row->site);
    text_add(out, ", \"path\": [");
    add_names(out, row->path);
    text_add(out, "], \"reason\": \"%s\", \"may_block\": %s", reason_name(row->reason),
             row->may_block ? "true" : "false");
    if (row->reason == FERRY_REASON_FOREIGN)
        text_add(out, ", \"pageable\": %s", row->pageable ? "true" : "false");
    add_figure(out, "waited_ns", row->waited);
    text_add(out, "}");
}

static void add_activities(text *out, const activity_snapshot *view)
{
    for (size_t i = 0; i < view->totals.count; i++) {
        const activity_total *total = &view->totals.items[i];
        text_add(out, "%s\n  {\"kind\": \"%s\", \"name\": ", i ? "," : "\n \"activities\": [",
                 activity_kind_names[total->kind]);
        text_add_json(out, total->name);
        add_figure(out, "count", total->count);
        add_figure(out, "total_ns", total->total_ns);
        add_figure(out, "min_ns", total->min_ns);
        add_figure(out, "max_ns", total->max_ns);
        text_add(out, i + 1 == view->totals.count ? "}]," : "}");
    }
}

static void add_lines(text *out, const char *key, const text *lines)
{
    SCOPED_TEXT(copy);
    text_add(&copy, "%s", text_string(lines));
    out->failed |= copy.failed;
    for (char *rest = copy.bytes.items; rest && *rest;) {
        if (rest == copy.bytes.items)
            text_add(out, "\n \"%s\": [", key);
        text_add_json(out, strsep(&rest, "\n"));
        text_add(out, rest && *rest ? ", " : "],");
    }
}

static void add_head(text *out, const char *run)
{
    text_add(out, "{\"format\": \"ferry-profile\", \"version\": 1,");
    if (run) {
        text_add(out, " \"run\": ");
        text_add_json(out, run);
        text_add(out, ",");
    }
}

void report_json(text *out, const profile_snapshot *profile, const char *run)
{
    add_head(out, run);
    if (profile->wall_ns)
        text_add(out, " \"wall_ns\": %" PRIu64 ",", profile->wall_ns);
    if (profile->place.size)
        text_add(out, " \"rank\": %" PRId64 ",", profile->place.rank);
    if (profile->place.size > 0)
        text_add(out, " \"ranks\": %" PRId64 ",", profile->place.size);
    if (profile->wall_ns)
        text_add(out, " \"on_device\": %s, \"regions_wait\": %s,", profile->on_device ? "true" : "false",
                 profile->regions_wait ? "true" : "false");
    if (has_device_times(profile))
        text_add(out, " \"device\": \"%s\",", profile->device);
    if (profile->copy_rate)
        text_add(out, " \"peak_bytes_per_second\": %" PRIu64 ",", profile->copy_rate);
    add_lines(out, "placement", &profile->placement);
    add_lines(out, "notes", &profile->notes);
    add_activities(out, &profile->activities);
    text_add(out, "\n \"regions\": [");
    for (size_t i = 0; i < profile->regions.count; i++) {
        text_add(out, "%s\n  ", i ? "," : "");
        add_region(out, &profile->regions.items[i], has_device_times(profile));
    }
    text_add(out, "],\n \"transfers\": [");
    for (size_t i = 0; i < profile->transfers.rows.count; i++) {
        text_add(out, "%s\n  ", i ? "," : "");
        add_transfer(out, &profile->transfers.rows.items[i]);
    }
    event_counts events = profile->events;
    text_add(out,
             "],\n \"events\": {\"emitted\": %" PRIu64 ", \"kept\": %" PRIu64 ", \"dropped\": %" PRIu64
             "}}\n",
             events.kept + events.dropped, events.kept, events.dropped);
}

bool report_is_of_run(const char *path, const char *run)
{
    SCOPED_TEXT(head);
    add_head(&head, run);
    struct stat kind;
    FILE *file = stat(path, &kind) == 0 && S_ISREG(kind.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    const char *expected = text_string(&head);
    while (*expected && getc(file) == (unsigned char)*expected)
        expected++;
    (void)fclose(file);
    return !*expected;
}

ferry_status ferry_counter_json(const ferry_counter *counter, FILE *to)
{
    REQUIRE(counter, "the counter is NULL");
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(ledger_take_snapshot(&profile.transfers, counter));
    SCOPED_TEXT(out);
    report_json(&out, &profile, NULL);
    return text_write(&out, to);
}
