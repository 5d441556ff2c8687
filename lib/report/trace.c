/* The background thread that writes the trace file. Each event is a line. A closing bracket follows every
 * batch and is overwritten by the next, so the file is valid JSON at almost any moment, and Perfetto loads it
 * even if it is cut in mid-line. */
#include "report/trace.h"

#include "base/background_thread.h"
#include "base/file.h"
#include "base/path_pattern.h"
#include "report/trace_format.h"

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
    int file, error;
    struct stat identity; /* of the file */
    bool seeks, is_running, stops;
    pid_t process;
    pthread_t writer;
} trace = {.file = -1};

/* Whether the file belongs to another process: one that holds its lock now, or one of the same run. */
static bool is_taken(int file)
{
    char head[256] = "";
    bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return is_locked || (trace.run.bytes.count > 0 && pread(file, head, sizeof head - 1, 0) > 0 &&
                         strstr(head, text_string(&trace.run)));
}

/* A program may count on getting the lowest free descriptors, such as that of a closed stdout, so the trace's
 * is moved out of their way at once. */
static int open_out_of_the_way(int flags)
{
    enum { HIGH_DESCRIPTOR = 1000 };
    int low = open(text_string(&trace.path), flags | O_CLOEXEC | (trace.seeks ? O_RDWR : O_WRONLY | O_APPEND),
                   0666),
        high = -1;
    for (int least = HIGH_DESCRIPTOR; low >= 0 && high < 0 && least > STDERR_FILENO; least /= 2)
        high = fcntl(low, F_DUPFD_CLOEXEC, least);
    if (low >= 0)
        close(low);
    return high;
}

static bool create_file(void)
{
    trace.seeks = !file_is_stream(text_string(&trace.path));
    trace.file = open_out_of_the_way(O_CREAT);
    if (trace.file >= 0 && trace.seeks && is_taken(trace.file)) {
        close(trace.file);
        path_add_number(&trace.path, trace.process);
        trace.file = open_out_of_the_way(O_CREAT);
    }
    return trace.file >= 0 && fstat(trace.file, &trace.identity) == 0 &&
           (!trace.seeks || ftruncate(trace.file, 0) == 0);
}

/* The program may have closed the descriptor, and may have a file of its own under that number now. */
static bool holds_file(void)
{
    struct stat now;
    return trace.file >= 0 && fstat(trace.file, &now) == 0 && now.st_dev == trace.identity.st_dev &&
           now.st_ino == trace.identity.st_ino;
}

static bool open_file(void)
{
    if (trace.written == 0 && trace.file < 0)
        return create_file();
    if (holds_file())
        return true;
    trace.file = open_out_of_the_way(0);
    if (holds_file())
        return true;
    if (trace.file >= 0) { /* the name now stands for another file */
        close(trace.file);
        errno = EBADF;
    }
    trace.file = -1;
    return false;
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
    if (!trace.pending.failed && open_file() &&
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
    if (trace.written + trace.pending.bytes.count == 0)
        trace_format_head(&trace.pending, text_string(&trace.run));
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

ferry_status trace_finish(void)
{
    if (!trace.is_running || trace.process != getpid())
        return FERRY_OK;
    trace.is_running = false;
    __atomic_store_n(&trace.stops, true, __ATOMIC_RELEASE);
    pthread_join(trace.writer, NULL);
    events_drain(take);
    write_pending();
    if (holds_file() && ((!trace.seeks && !write_all("\n]\n", 3, 0)) || close(trace.file) != 0) &&
        !trace.error)
        trace.error = errno;
    REQUIRE_OR(FERRY_ERR_IO, !trace.error, "cannot write %s: %s", text_string(&trace.path),
               strerror(trace.error));
    return FERRY_OK;
}
