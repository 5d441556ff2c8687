/* Formatting regions, transfers, device work and memory figures as trace events, one to a line. */
#include "profile/report/trace_format.h"

#include "base/job.h"
#include "base/json_writer.h"
#include "base/site.h"
#include "profile/report/origin.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_TRACK = 1 << 23 }; /* the tracks of device streams are numbered above every thread's id */

static struct {
    pid_t process;
    clock_anchor clock; /* fixed for the whole trace, so that what nests in ticks nests in the file */
    LIST(event_track) tracks;
    uint64_t flows;
    uint64_t moved[2]; /* bytes so far: to the device, and to the host */
} trace;

static uint64_t time_of(uint64_t ticks)
{
    uint64_t ns = clock_ns_at(&trace.clock, ticks);
    return ns > clock_origin_ns() ? ns - clock_origin_ns() : 0;
}

static json_writer begin_event(text *out, const char *phase, int32_t track, const char *name,
                               const char *category)
{
    json_writer json = {.out = out, .is_compact = true, .follows_value = true, .line_break = "\n"};
    json_write_open(&json, NULL, '{');
    json_write_string(&json, "ph", phase);
    json_write_integer(&json, "pid", (uint64_t)trace.process);
    json_write_integer(&json, "tid", (uint64_t)track);
    json_write_string(&json, "name", name);
    if (category)
        json_write_string(&json, "cat", category);
    return json;
}

static void end_span(json_writer json, const event *span)
{
    uint64_t start = time_of(span->start), end = time_of(span->end);
    json_write_thousandths(&json, "ts", start);
    json_write_thousandths(&json, "dur", end > start ? end - start : 0);
    if (span->site || span->bytes) {
        json_write_open(&json, "args", '{');
        json_write_integer(&json, "bytes", span->bytes);
        if (span->site)
            json_write_string(&json, "site", label_site(span->site).string);
        json_write_close(&json, '}');
    }
    json_write_close(&json, '}');
}

/* Regions are most of a trace, so the start of each one's line is cached by name and thread. */
static void add_region(text *out, const event *region)
{
    static struct line_start {
        const char *name;
        int32_t thread;
        text start;
    } cache[1024];
    struct line_start *line =
        &cache[hash_mix((uintptr_t)region->name, (uint64_t)region->thread) % COUNT_OF(cache)];
    if (line->name != region->name || line->thread != region->thread) {
        text_clear(&line->start);
        (void)begin_event(&line->start, "X", region->thread, region->name, region->category);
        line->name = region->name;
        line->thread = region->thread;
    }
    out->failed |= line->start.failed;
    text_add_bytes(out, text_string(&line->start), line->start.bytes.count);
    end_span((json_writer){.out = out, .is_compact = true, .follows_value = true}, region);
}

static void add_counter(text *out, const char *name, uint64_t ticks, uint64_t bytes)
{
    json_writer json = begin_event(out, "C", 0, name, NULL);
    json_write_thousandths(&json, "ts", time_of(ticks));
    json_write_open(&json, "args", '{');
    json_write_integer(&json, "bytes", bytes);
    text_add(out, "}}");
}

static void add_transfer(text *out, const event *transfer)
{
    end_span(begin_event(out, "X", transfer->thread, transfer->name, transfer->category), transfer);
    bool downloads = strcmp(transfer->name, "to_host") == 0;
    if (downloads || strcmp(transfer->name, "to_device") == 0)
        add_counter(out, downloads ? "moved to the host" : "moved to the device", transfer->end,
                    trace.moved[downloads] += transfer->bytes);
}

static int32_t find_track(text *out, event_track track)
{
    size_t i = 0;
    for (const event_track *known; i < trace.tracks.count; i++)
        if ((known = &trace.tracks.items[i])->backend == track.backend && known->device == track.device &&
            known->stream == track.stream)
            break;
    if (i == trace.tracks.count && LIST_ADD(&trace.tracks, track)) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s:%d stream %d", track.backend, track.device, track.stream);
        json_writer json = begin_event(out, "M", FIRST_TRACK + (int32_t)i, "thread_name", NULL);
        json_write_open(&json, "args", '{');
        json_write_string(&json, "name", name);
        text_add(out, "}}");
    }
    return FIRST_TRACK + (int32_t)i;
}

/* A span on the stream's track, and a flow arrow to it from the thread that launched it. */
static void add_device_work(text *out, const event *work)
{
    int32_t track = find_track(out, work->track);
    end_span(begin_event(out, "X", track, work->name, work->category), work);
    trace.flows++;
    for (int arrives = 0; work->launched && arrives < 2; arrives++) {
        json_writer json =
            begin_event(out, arrives ? "f" : "s", arrives ? track : work->thread, "launch", "launch");
        json_write_thousandths(&json, "ts", time_of(arrives ? work->start : work->launched));
        json_write_integer(&json, "id", trace.flows);
        if (arrives)
            json_write_string(&json, "bp", "e");
        json_write_close(&json, '}');
    }
}

void trace_format_head(text *out, const char *run)
{
    trace.process = getpid();
    trace.clock = clock_anchor_now();
    char epoch[24], name[NAME_MAX + 32];
    (void)snprintf(epoch, sizeof epoch, "%" PRIu64, origin_epoch_ns());
    file_origin source = origin_of_process();
    job_position job = job_position_get();
    (void)snprintf(name, sizeof name, has_other_ranks(job) ? "%s rank %" PRId64 : "%s",
                   program_invocation_short_name, job.rank);
    json_writer json = {.out = out, .is_compact = true};
    text_add(out, "[{");
    json_write_string(&json, "ph", "M");
    json_write_integer(&json, "pid", (uint64_t)trace.process);
    json_write_integer(&json, "tid", 0);
    json_write_string(&json, "name", "process_name");
    json_write_open(&json, "args", '{');
    json_write_string(&json, "run", run);
    json_write_integer(&json, TRACE_VERSION_KEY, 1);
    json_write_string(&json, TRACE_EPOCH_KEY, epoch);
    json_write_string(&json, "name", name);
    origin_write(&json, &source);
    text_add(out, "}}");
}

void trace_format_event(text *out, const event *next)
{
    char name[64];
    switch (next->type) {
    case EVENT_REGION: add_region(out, next); break;
    case EVENT_TRANSFER: add_transfer(out, next); break;
    case EVENT_DEVICE: add_device_work(out, next); break;
    case EVENT_MEMORY:
        (void)snprintf(name, sizeof name, "memory on %s:%d", next->track.backend, next->track.device);
        add_counter(out, name, next->start, next->bytes);
    }
}
