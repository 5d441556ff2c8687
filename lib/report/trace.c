/* Each event is a line, and the closing bracket follows every batch, to be overwritten by the next. So the
 * file is whole JSON at almost any moment, and even cut in mid-line Perfetto loads it. */
#include "report/trace.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash_map.h"
#include "base/job.h"
#include "base/site.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
    PERIOD_NS = 5000000,
    FIRST_PERIOD_NS = 50000000,
    BATCH_BYTES = 1 << 18,
    FIRST_TRACK = 1 << 23 /* above every thread's id */
};

static struct {
    text path, run, pending;
    uint64_t pending_events, written, max_bytes, flows;
    int file, error;
    bool seeks, is_running, stops;
    pid_t process;
    pthread_t writer;
    clock_anchor clock; /* fixed for the whole trace, so that what nests in ticks nests in the file */
    LIST(event_track) tracks;
    uint64_t moved[2]; /* to the device, and to the host */
} trace = {.file = -1};

static void add_time(const char *key, uint64_t ns)
{
    char fraction[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10), (char)('0' + ns % 10)};
    text_add_bytes(&trace.pending, key, strlen(key));
    text_add_number(&trace.pending, ns / 1000);
    text_add_bytes(&trace.pending, fraction, sizeof fraction);
}

static uint64_t time_of(uint64_t ticks)
{
    uint64_t ns = clock_ns_at(&trace.clock, ticks);
    return ns > clock_origin_ns() ? ns - clock_origin_ns() : 0;
}

static void begin_line(text *out, char phase, int32_t track, const char *name, const char *category)
{
    text_add(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, trace.process, track);
    text_add_json(out, name);
    if (category) {
        text_add(out, ",\"cat\":");
        text_add_json(out, category);
    }
}

static void add_span(const event *span)
{
    uint64_t start = time_of(span->start), end = time_of(span->end);
    add_time(",\"ts\":", start);
    add_time(",\"dur\":", end > start ? end - start : 0);
    if (span->site || span->bytes) {
        text_add(&trace.pending, ",\"args\":{\"bytes\":%" PRIu64 "%s", span->bytes,
                 span->site ? ",\"site\":" : "");
        if (span->site)
            text_add_json(&trace.pending, label_site(span->site).string);
        text_add(&trace.pending, "}");
    }
    text_add_bytes(&trace.pending, "}", 1);
}

/** The start of a region's line on one thread, which costs more to format than to remember. */
typedef struct {
    const char *name;
    int32_t thread;
    text line;
} remembered_line;

static void add_region(const event *region)
{
    static remembered_line remembered[1024];
    remembered_line *known =
        &remembered[hash_mix((uintptr_t)region->name, (uint64_t)region->thread) % COUNT_OF(remembered)];
    if (known->name != region->name || known->thread != region->thread) {
        text_clear(&known->line);
        begin_line(&known->line, 'X', region->thread, region->name, region->category);
        *known = (remembered_line){region->name, region->thread, known->line};
    }
    trace.pending.failed |= known->line.failed;
    text_add_bytes(&trace.pending, text_string(&known->line), known->line.bytes.count);
    add_span(region);
}

static void add_counter(const char *name, uint64_t ticks, uint64_t bytes)
{
    begin_line(&trace.pending, 'C', 0, name, NULL);
    add_time(",\"ts\":", time_of(ticks));
    text_add(&trace.pending, ",\"args\":{\"bytes\":%" PRIu64 "}}", bytes);
}

static void add_transfer(const event *transfer)
{
    begin_line(&trace.pending, 'X', transfer->thread, transfer->name, transfer->category);
    add_span(transfer);
    bool downloads = strcmp(transfer->name, "to_host") == 0;
    if (downloads || strcmp(transfer->name, "to_device") == 0)
        add_counter(downloads ? "moved to the host" : "moved to the device", transfer->end,
                    trace.moved[downloads] += transfer->bytes);
}

static int32_t find_track(event_track track)
{
    size_t i = 0;
    for (const event_track *known; i < trace.tracks.count; i++)
        if ((known = &trace.tracks.items[i])->backend == track.backend && known->device == track.device &&
            known->stream == track.stream)
            break;
    if (i == trace.tracks.count && LIST_ADD(&trace.tracks, track)) {
        begin_line(&trace.pending, 'M', FIRST_TRACK + (int32_t)i, "thread_name", NULL);
        text_add(&trace.pending, ",\"args\":{\"name\":\"%s:%d stream %d\"}}", track.backend, track.device,
                 track.stream);
    }
    return FIRST_TRACK + (int32_t)i;
}

static void add_device_work(const event *work)
{
    int32_t track = find_track(work->track);
    begin_line(&trace.pending, 'X', track, work->name, work->category);
    add_span(work);
    trace.flows++;
    for (int arrives = 0; work->launched && arrives < 2; arrives++) {
        begin_line(&trace.pending, arrives ? 'f' : 's', arrives ? track : work->thread, "launch", "launch");
        add_time(",\"ts\":", time_of(arrives ? work->start : work->launched));
        text_add(&trace.pending, ",\"id\":%" PRIu64 "%s}", trace.flows, arrives ? ",\"bp\":\"e\"" : "");
    }
}

static void add_head(text *out)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t epoch =
        (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec - (clock_ns() - clock_origin_ns());
    text_add(out, "[{\"ph\":\"M\",\"pid\":%d,\"tid\":0,\"name\":\"process_name\",\"args\":{\"run\":",
             trace.process);
    text_add_json(out, text_string(&trace.run));
    text_add(out, "," TRACE_EPOCH_KEY "%" PRIu64 "\",\"name\":", epoch);
    SCOPED_TEXT(name);
    text_add(&name, "%s", program_invocation_short_name);
    if (has_other_ranks(job_position_get()))
        text_add(&name, " rank %" PRId64, job_position_get().rank);
    text_add_json(out, text_string(&name));
    text_add(out, "}}");
}

/* Another process's while that one holds its lock, and for good if it was of the same run. */
static bool is_taken(int file)
{
    char head[256] = "";
    bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return is_locked || (trace.run.bytes.count > 0 && pread(file, head, sizeof head - 1, 0) > 0 &&
                         strstr(head, text_string(&trace.run)));
}

static bool open_file(void)
{
    trace.seeks = !file_is_stream(text_string(&trace.path));
    int flags = O_CREAT | O_CLOEXEC | (trace.seeks ? O_RDWR : O_WRONLY | O_APPEND);
    trace.file = open(text_string(&trace.path), flags, 0666);
    if (trace.file >= 0 && trace.seeks && is_taken(trace.file)) {
        close(trace.file);
        path_add_number(&trace.path, trace.process);
        trace.file = open(text_string(&trace.path), flags, 0666);
    }
    return trace.file >= 0 && (!trace.seeks || ftruncate(trace.file, 0) == 0);
}

static bool write_all(const char *bytes, size_t length, uint64_t offset)
{
    for (ssize_t done; length > 0; bytes += done, length -= (size_t)done, offset += (uint64_t)done)
        if ((done = trace.seeks ? pwrite(trace.file, bytes, length, (off_t)offset)
                                : write(trace.file, bytes, length)) < 0)
            return false;
    return true;
}

static void write_pending(void)
{
    static const char closing[] = "\n]\n";
    if (trace.pending_events == 0)
        return;
    size_t length = trace.pending.bytes.count;
    text_add(&trace.pending, "%s", closing);
    errno = ENOMEM;
    if (!trace.pending.failed && (trace.file >= 0 || open_file()) &&
        write_all(trace.pending.bytes.items, length + (trace.seeks ? strlen(closing) : 0), trace.written)) {
        trace.written += length;
    } else {
        trace.error = errno;
        events_lost(trace.pending_events);
        if (trace.seeks && trace.written > 0 &&
            ftruncate(trace.file, (off_t)(trace.written + strlen(closing))) == 0)
            (void)write_all(closing, strlen(closing), trace.written);
    }
    text_clear(&trace.pending);
    trace.pending_events = 0;
}

static bool take(const event *next)
{
    if (trace.error || trace.written + trace.pending.bytes.count >= trace.max_bytes)
        return false;
    if (trace.written + trace.pending.bytes.count == 0) {
        trace.clock = clock_anchor_now();
        add_head(&trace.pending);
    }
    char name[64];
    switch (next->type) {
    case EVENT_REGION: add_region(next); break;
    case EVENT_TRANSFER: add_transfer(next); break;
    case EVENT_DEVICE: add_device_work(next); break;
    case EVENT_MEMORY:
        (void)snprintf(name, sizeof name, "memory on %s:%d", next->track.backend, next->track.device);
        add_counter(name, next->start, next->bytes);
    }
    trace.pending_events++;
    if (trace.pending.bytes.count >= BATCH_BYTES || trace.pending.failed)
        write_pending();
    return true;
}

/* The first period is longer, for a better measure of the tick. */
static void *write_periodically(void *unused)
{
    for (uint64_t start = clock_ns(); !__atomic_load_n(&trace.stops, __ATOMIC_ACQUIRE);) {
        nanosleep(&(struct timespec){0, PERIOD_NS}, NULL);
        if (clock_ns() - start < FIRST_PERIOD_NS)
            continue;
        events_drain(take);
        write_pending();
    }
    return unused;
}

ferry_status trace_start(const char *path, uint64_t max_bytes, const char *run)
{
    text_add(&trace.path, "%s", path);
    text_add(&trace.run, "%s", run ? run : "");
    REQUIRE_MEMORY(!trace.path.failed && !trace.run.failed);
    trace.max_bytes = max_bytes;
    trace.process = getpid();
    int error = background_thread_start(&trace.writer, write_periodically);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !error, "cannot start the thread that writes the trace: %s",
               strerror(error));
    tracing_is_on = trace.is_running = true;
    return FERRY_OK;
}

ferry_status trace_finish(void)
{
    if (!trace.is_running || trace.process != getpid())
        return FERRY_OK;
    trace.is_running = false;
    __atomic_store_n(&trace.stops, true, __ATOMIC_RELEASE);
    pthread_join(trace.writer, NULL);
    events_drain(take);
    write_pending();
    if (trace.file >= 0 && ((!trace.seeks && !write_all("\n]\n", 3, 0)) || close(trace.file) != 0) &&
        !trace.error)
        trace.error = errno;
    REQUIRE_OR(FERRY_ERR_IO, !trace.error, "cannot write %s: %s", text_string(&trace.path),
               strerror(trace.error));
    return FERRY_OK;
}
