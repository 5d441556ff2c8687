/* The saved profile. docs/profile-format.md describes it. */
#include "report/report.h"

#include "base/clock.h"
#include "base/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static void add_names(text *out, const region_path *path)
{
    if (!path)
        return;
    add_names(out, path->parent);
    text_add(out, "%s", path->parent ? ", " : "");
    text_add_json(out, path->region->name);
}

static void add_region(text *out, const region_row *row)
{
    text_add(out, "{\"path\": [");
    add_names(out, row->path);
    text_add(out, "], \"tag\": ");
    text_add_json(out, row->path->region->tag);
    text_add(out,
             ", \"calls\": %" PRIu64 ", \"total_ns\": %" PRIu64 ", \"self_ns\": %" PRIu64
             ", \"threads\": %" PRIu64 ", \"thread_min_ns\": %" PRIu64 ", \"thread_max_ns\": %" PRIu64
             ", \"unfinished\": %" PRIu64 "}",
             row->calls, row->total_ns, row->self_ns, row->threads, row->thread_min_ns, row->thread_max_ns,
             row->unfinished);
}

static void add_transfer(text *out, const ledger_entry *row, double tick_ns)
{
    text_add(out, "{\"kind\": \"%s\", \"count\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"file\": ",
             kind_name(row->kind), row->count, row->bytes);
    text_add_json(out, row->site->file);
    text_add(out, ", \"line\": %d, \"function\": ", row->site->line);
    text_add_json(out, row->site->function);
    text_add(out, ", \"path\": [");
    add_names(out, row->path);
    text_add(out, "], \"reason\": \"%s\", \"may_block\": %s, \"waited_ns\": %" PRIu64 "}",
             reason_name(row->reason), row->may_block ? "true" : "false",
             (uint64_t)((double)row->ticks * tick_ns));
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
    text_add(out, "\n \"regions\": [");
    for (size_t i = 0; i < profile->regions.count; i++) {
        text_add(out, "%s\n  ", i ? "," : "");
        add_region(out, &profile->regions.items[i]);
    }
    text_add(out, "],\n \"transfers\": [");
    double tick_ns = clock_tick_ns();
    for (size_t i = 0; i < profile->transfers.rows.count; i++) {
        text_add(out, "%s\n  ", i ? "," : "");
        add_transfer(out, &profile->transfers.rows.items[i], tick_ns);
    }
    /* Single events are recorded only for a trace. */
    text_add(out, "],\n \"events\": {\"emitted\": 0, \"kept\": 0, \"dropped\": 0}}\n");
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

static uint64_t mpi_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        uint64_t rank;
        if (value && parse_amount(&rank, value, false) == FERRY_OK)
            return rank;
    }
    return 0;
}

ferry_status path_expand(text *out, const char *pattern)
{
    REQUIRE(pattern && *pattern, "the path is empty");
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("pr%", pattern[1]))
            text_add(out, "%c", *pattern);
        else if (*++pattern == '%')
            text_add(out, "%%");
        else
            text_add(out, "%" PRIu64, *pattern == 'p' ? (uint64_t)getpid() : mpi_rank());
    }
    REQUIRE_MEMORY(!out->failed);
    return FERRY_OK;
}

ferry_status ferry_profile_save(const char *pattern)
{
    SCOPED_TEXT(path);
    TRY(path_expand(&path, pattern));
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(profile_take(&profile));
    SCOPED_TEXT(out);
    report_json(&out, &profile, NULL);
    return file_replace(text_string(&path), &out);
}

ferry_status ferry_counter_json(const ferry_counter *counter, FILE *to)
{
    REQUIRE(counter, "the counter is NULL");
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(ledger_snapshot(&profile.transfers, counter));
    SCOPED_TEXT(out);
    report_json(&out, &profile, NULL);
    return text_write(&out, to);
}
