/* Writing a snapshot as a saved profile, a row to a line. See docs/reference/profile-format.md. */
#include "profile/report/report.h"

#include "base/float_traps.h"
#include "base/json_writer.h"

#include <math.h>
#include <string.h>

const char *const sum_names[SUM_COUNT] = {"device_ns", "device_bytes",  "launches",
                                          "messages",  "message_bytes", "iterations"};

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static void write_names(json_writer *json, const region_path *path)
{
    if (!path)
        return;
    write_names(json, path->parent);
    json_write_string(json, NULL, path->region->name);
}

static void write_path(json_writer *json, const region_path *path)
{
    json_write_open(json, "path", '[');
    write_names(json, path);
    json_write_close(json, ']');
}

static void write_site(json_writer *json, const ferry_site *site)
{
    json_write_string(json, "file", site->file);
    json_write_integer(json, "line", site->line > 0 ? (uint64_t)site->line : 0);
    json_write_string(json, "function", site->function);
}

static void open_list(json_writer *json, const char *key)
{
    json->line_break = "\n ";
    json_write_open(json, key, '[');
}

static void open_row(json_writer *json)
{
    json->line_break = "\n  ";
    json_write_open(json, NULL, '{');
}

static bool is_measured(const region_row *row, int sum, bool has_device)
{
    if (sum == SUM_DEVICE_NS || sum == SUM_LAUNCHES)
        return has_device;
    return row->sums[sum == SUM_MESSAGE_BYTES ? SUM_MESSAGES : sum] > 0;
}

static void write_region(json_writer *json, const region_row *row, bool has_device)
{
    open_row(json);
    write_path(json, row->path);
    json_write_string(json, "tag", row->tag);
    json_write_integer(json, "calls", row->calls);
    json_write_integer(json, "total_ns", row->total_ns);
    json_write_integer(json, "self_ns", row->self_ns);
    json_write_integer(json, "threads", row->threads);
    json_write_integer(json, "thread_min_ns", row->thread_min_ns);
    json_write_integer(json, "thread_max_ns", row->thread_max_ns);
    json_write_integer(json, "unfinished", row->unfinished);
    if (row->first_ns && row->calls > row->threads)
        json_write_integer(json, "first_call_ns", row->first_ns);
    if (row->variance > 0)
        json_write_integer(json, "call_stddev_ns", (uint64_t)sqrt(row->variance / (double)row->calls));
    for (int sum = 0; sum < SUM_COUNT; sum++)
        if (is_measured(row, sum, has_device))
            json_write_integer(json, sum_names[sum], row->sums[sum]);
    if (row->peak_bytes)
        json_write_integer(json, "peak_bytes", row->peak_bytes);
    if (row->site)
        write_site(json, row->site);
    json_write_close(json, '}');
}

static void write_callers(json_writer *json, const call_stack *stack)
{
    json_write_open(json, "callers", '[');
    for (int i = 0; i < stack->count; i++) {
        json_write_open(json, NULL, '{');
        write_site(json, stack->frames[i]);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
}

static void write_transfer(json_writer *json, const ledger_entry *row)
{
    open_row(json);
    json_write_string(json, "kind", kind_name(row->kind));
    json_write_integer(json, "count", row->count);
    json_write_integer(json, "bytes", row->bytes);
    write_site(json, row->site);
    write_path(json, row->path);
    json_write_string(json, "reason", reason_name(row->reason));
    json_write_bool(json, "may_block", row->may_block);
    if (row->reason == FERRY_REASON_FOREIGN)
        json_write_bool(json, "pageable", row->pageable);
    json_write_integer(json, "waited_ns", row->waited_ns);
#define WRITE_FACT(fact) \
    if (row->facts.fact) \
        json_write_integer(json, #fact, row->facts.fact);
    TRANSFER_FACTS(WRITE_FACT)
    if (row->callers)
        write_callers(json, row->callers);
    json_write_close(json, '}');
}

/* "races" repeats the messages of one kind, since the keys of this version of the format stay. */
static void write_errors(json_writer *json, const program_errors *errors)
{
    if (errors->count == 0)
        return;
    open_list(json, "errors");
    for (const program_error *error = errors->items; error < LIST_END(errors); error++) {
        open_row(json);
        json_write_string(json, "kind", program_error_kinds[error->kind].name);
        json_write_string(json, "message", error->message);
        if (error->site)
            write_site(json, error->site);
        if (error->other_site) {
            json_write_open(json, "other", '{');
            write_site(json, error->other_site);
            json_write_close(json, '}');
        }
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
    open_list(json, "races");
    for (const program_error *error = errors->items; error < LIST_END(errors); error++)
        if (error->kind == PROGRAM_ERROR_RACE)
            json_write_string(json, NULL, error->message);
    json_write_close(json, ']');
}

static void write_waits(json_writer *json, const wait_verdicts *waits)
{
    if (waits->count == 0)
        return;
    open_list(json, "waits");
    for (const wait_verdict *each = waits->items; each < LIST_END(waits); each++) {
        open_row(json);
        write_site(json, each->site);
        if (each->caller) {
            json_write_open(json, "caller", '{');
            write_site(json, each->caller);
            json_write_close(json, '}');
        }
        json_write_integer(json, "count", each->count);
        json_write_string(json, "verdict", wait_use_names[each->use]);
        json_write_string(json, "why", each->why);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
}

static void write_transfers(json_writer *json, const char *key, const transfer_rows *rows)
{
    open_list(json, key);
    for (const ledger_entry *row = rows->items; row < LIST_END(rows); row++)
        write_transfer(json, row);
    json_write_close(json, ']');
}

static void write_step(json_writer *json, const step_summary *step)
{
    if (step->steps == 0)
        return;
    json->line_break = "\n ";
    json_write_open(json, "step", '{');
    json_write_integer(json, "count", step->steps);
    if (step->name)
        json_write_string(json, "name", step->name);
    if (step->site)
        write_site(json, step->site);
    json_write_close(json, '}');
}

static void write_activities(json_writer *json, const activity_snapshot *activities)
{
    if (activities->totals.count == 0)
        return;
    open_list(json, "activities");
    for (const activity_total *total = activities->totals.items; total < LIST_END(&activities->totals);
         total++) {
        open_row(json);
        json_write_string(json, "kind", activity_kind_names[total->kind]);
        json_write_string(json, "name", total->name);
        json_write_integer(json, "count", total->count);
        json_write_integer(json, "total_ns", total->total_ns);
        json_write_integer(json, "min_ns", total->min_ns);
        json_write_integer(json, "max_ns", total->max_ns);
        json_write_close(json, '}');
    }
    json_write_close(json, ']');
}

static void write_lines(json_writer *json, const char *key, const text *lines)
{
    if (lines->bytes.count == 0)
        return;
    SCOPED_TEXT(copy);
    text_add(&copy, "%s", text_string(lines));
    json->out->failed |= copy.failed;
    open_list(json, key);
    for (char *rest = copy.bytes.items; rest && *rest;)
        json_write_string(json, NULL, strsep(&rest, "\n"));
    json_write_close(json, ']');
}

void report_json(text *out, const profile_snapshot *profile, const char *run)
{
    HOLD_FLOAT_TRAPS();
    json_writer json = {.out = out};
    json_write_open(&json, NULL, '{');
    json_write_string(&json, "format", "ferry-profile");
    json_write_integer(&json, "version", 1);
    if (run)
        json_write_string(&json, "run", run);
    if (profile->wall_ns)
        json_write_integer(&json, "wall_ns", profile->wall_ns);
    if (profile->place.size)
        json_write_integer(&json, "rank", (uint64_t)profile->place.rank);
    if (profile->place.size > 0)
        json_write_integer(&json, "ranks", (uint64_t)profile->place.size);
    if (profile->wall_ns) {
        json_write_bool(&json, "on_device", profile->on_device);
        json_write_bool(&json, "regions_wait", profile->regions_wait);
    }
    if (profile->on_sim)
        json_write_bool(&json, "on_sim", true);
    if (profile->has_aware_mpi)
        json_write_bool(&json, "has_aware_mpi", true);
    if (profile->transfers.has_steps)
        json_write_bool(&json, "has_steps", true);
    if (profile->transfers.has_lost_times)
        json_write_bool(&json, "has_lost_times", true);
    if (has_device_times(profile))
        json_write_string(&json, "device", profile->device);
    if (profile->copy_rate)
        json_write_integer(&json, "peak_bytes_per_second", profile->copy_rate);
    if (*profile->source.started)
        json.line_break = "\n ";
    origin_write(&json, &profile->source);
    write_lines(&json, "placement", &profile->placement);
    write_lines(&json, "notes", &profile->notes);
    write_lines(&json, "unseen", &profile->unseen);
    write_step(&json, &profile->transfers.step);
    write_errors(&json, &profile->errors);
    write_waits(&json, &profile->waits);
    write_activities(&json, &profile->activities);
    open_list(&json, "regions");
    for (size_t i = 0; i < profile->regions.count; i++)
        write_region(&json, &profile->regions.items[i], has_device_times(profile));
    json_write_close(&json, ']');
    write_transfers(&json, "transfers", &profile->transfers.rows);
    if (profile->transfers.allocations.count > 0)
        write_transfers(&json, "allocations", &profile->transfers.allocations);
    if (profile->transfers.stacks.count > 0)
        write_transfers(&json, "stacks", &profile->transfers.stacks);
    json.line_break = "\n ";
    json_write_open(&json, "events", '{');
    json_write_integer(&json, "emitted", profile->events.kept + profile->events.dropped);
    json_write_integer(&json, "kept", profile->events.kept);
    json_write_integer(&json, "dropped", profile->events.dropped);
    text_add(out, "}}\n");
}
