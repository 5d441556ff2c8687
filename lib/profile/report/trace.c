/* The background thread that writes the trace file. Each event is a line. A closing bracket follows every
 * batch and is overwritten by the next, so the file is valid JSON at almost any moment, and Perfetto loads it
 * even if it is cut in mid-line. */
#include "profile/report/trace.h"

#include "base/background_thread.h"
#include "base/output.h"
#include "base/path_pattern.h"
#include "profile/report/trace_format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PERIOD_NS = 5000000, FIRST_PERIOD_NS = 50000000, BATCH_BYTES = 1 << 18 };

/* Only the writer's thread uses this while it runs, but for `stops`, which is atomic. */
static struct {
    text path, run, pending;
    uint64_t pending_events, written, max_bytes;
    char failure[1024]; /* the first, or empty */
    int file;
    struct stat identity; /* of the file */
    bool seeks, is_running, stops;
    pid_t process;
    pthread_t writer;
} trace = {.file = -1};

#define REQUIRE_WRITTEN(condition) \
    REQUIRE_OR(FERRY_ERR_IO, condition, "cannot write %s: %s", text_string(&trace.path), strerror(errno))

static const char closing[] = "\n]\n";

/* The error's text belongs to a thread, so it is kept for the one that finishes the trace. */
static void keep_failure(void)
{
    if (!*trace.failure)
        (void)snprintf(trace.failure, sizeof trace.failure, "%s", ferry_last_error());
}

/* Whether the open file belongs to another process: one that holds its lock now, or one of the same run. */
static bool is_taken(void)
{
    bool is_locked = flock(trace.file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return is_locked ||
           (trace.run.bytes.count > 0 && output_is_of_run(text_string(&trace.path), text_string(&trace.run)));
}

/* A program may count on getting the lowest free descriptors, such as that of a closed stdout, so the trace's
 * is moved out of their way at once. */
static int open_out_of_the_way(int flags)
{
    enum { HIGH_DESCRIPTOR = 1000 };
    const char *path = text_string(&trace.path);
    int low = trace.seeks ? open(path, flags | O_CLOEXEC | O_RDWR, 0666) : stream_open(path), high = -1;
    for (int least = HIGH_DESCRIPTOR; low >= 0 && high < 0 && least > STDERR_FILENO; least /= 2)
        high = fcntl(low, F_DUPFD_CLOEXEC, least);
    if (low >= 0)
        close(low);
    return high;
}

static ferry_status open_by_name(void)
{
    if (trace.file >= 0)
        close(trace.file);
    trace.file = -1;
    TRY(output_check(text_string(&trace.path), OUTPUT_TRACE));
    trace.file = open_out_of_the_way(O_CREAT);
    REQUIRE_WRITTEN(trace.file >= 0 && fstat(trace.file, &trace.identity) == 0);
    return FERRY_OK;
}

/* A trace is written in place, so that a killed run leaves one. A file with other hard links is replaced
 * first, so that they keep the old trace. */
static ferry_status create_file(void)
{
    trace.seeks = !file_is_stream(text_string(&trace.path));
    TRY(open_by_name());
    if (!trace.seeks)
        return FERRY_OK;
    bool is_free = !is_taken();
    if (is_free && trace.identity.st_nlink > 1) {
        TRY(file_replace(text_string(&trace.path), &(text){0}));
        TRY(open_by_name());
        is_free = !is_taken();
    }
    if (!is_free) {
        path_add_number(&trace.path, trace.process);
        TRY(open_by_name());
    }
    REQUIRE_WRITTEN(ftruncate(trace.file, 0) == 0);
    return FERRY_OK;
}

/* The program may have closed the descriptor, and may have a file of its own under that number now. */
static bool holds_file(void)
{
    struct stat now;
    return trace.file >= 0 && fstat(trace.file, &now) == 0 && now.st_dev == trace.identity.st_dev &&
           now.st_ino == trace.identity.st_ino;
}

static ferry_status open_file(void)
{
    if (trace.written == 0 && trace.file < 0)
        return create_file();
    if (holds_file())
        return FERRY_OK;
    trace.file = open_out_of_the_way(0);
    REQUIRE_WRITTEN(trace.file >= 0);
    if (holds_file())
        return FERRY_OK;
    close(trace.file);
    trace.file = -1;
    return FAIL(FERRY_ERR_IO, "%s is another file now", text_string(&trace.path));
}

/* Something else may have removed the file, or have written to it. */
static ferry_status check_untouched(void)
{
    struct stat now;
    if (!trace.seeks || trace.written == 0)
        return FERRY_OK;
    REQUIRE_WRITTEN(fstat(trace.file, &now) == 0);
    REQUIRE_OR(FERRY_ERR_IO, now.st_nlink > 0 && (uint64_t)now.st_size == trace.written + strlen(closing),
               "%s was removed or changed during the run", text_string(&trace.path));
    return FERRY_OK;
}

static bool write_all(const char *bytes, size_t length, uint64_t offset)
{
    for (ssize_t done; length > 0; bytes += done, length -= (size_t)done, offset += (uint64_t)done)
        if ((done = trace.seeks ? pwrite(trace.file, bytes, length, (off_t)offset)
                                : write(trace.file, bytes, length)) < 0)
            return false;
    return true;
}

static ferry_status write_batch(void)
{
    size_t length = trace.pending.bytes.count;
    text_add(&trace.pending, "%s", closing);
    REQUIRE_MEMORY(!trace.pending.failed);
    TRY(open_file());
    TRY(check_untouched());
    if (write_all(trace.pending.bytes.items, length + (trace.seeks ? strlen(closing) : 0), trace.written)) {
        trace.written += length;
        return FERRY_OK;
    }
    int error = errno;
    if (trace.seeks && ftruncate(trace.file, (off_t)trace.written) == 0 && trace.written > 0)
        (void)write_all(closing, strlen(closing), trace.written);
    return FAIL(FERRY_ERR_IO, "cannot write %s: %s", text_string(&trace.path), strerror(error));
}

static void write_pending(void)
{
    if (trace.pending.bytes.count == 0 && !trace.pending.failed)
        return;
    if (*trace.failure || write_batch() != FERRY_OK) {
        keep_failure();
        events_lost(trace.pending_events);
    }
    text_clear(&trace.pending);
    trace.pending_events = 0;
}

static void add_head_if_first(void)
{
    if (trace.written + trace.pending.bytes.count == 0)
        trace_format_head(&trace.pending, text_string(&trace.run));
}

static bool take(const event *next)
{
    if (*trace.failure || trace.written + trace.pending.bytes.count >= trace.max_bytes)
        return false;
    add_head_if_first();
    trace_format_event(&trace.pending, next);
    trace.pending_events++;
    if (trace.pending.bytes.count >= BATCH_BYTES || trace.pending.failed)
        write_pending();
    return true;
}

/* The first batch waits longer, since the length of a tick is measured then, once for the whole trace. */
static void *write_periodically(void *unused)
{
    for (uint64_t start = clock_ns(); !__atomic_load_n(&trace.stops, __ATOMIC_ACQUIRE);) {
        nanosleep(&(struct timespec){.tv_sec = 0, .tv_nsec = PERIOD_NS}, NULL);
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

static ferry_status close_file(void)
{
    TRY(open_file());
    TRY(check_untouched());
    REQUIRE_WRITTEN((trace.seeks || write_all(closing, strlen(closing), 0)) && close(trace.file) == 0);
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
    add_head_if_first(); /* a run without events must not leave an earlier run's trace */
    write_pending();
    REQUIRE_OR(FERRY_ERR_IO, !*trace.failure, "%s", trace.failure);
    return close_file();
}
