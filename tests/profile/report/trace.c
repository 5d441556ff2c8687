/* Tests the Chrome-format trace: its events, merging, dropped events, killed runs and write errors. Traces
 * are parsed with Jansson, and also with Perfetto's trace_processor if that is installed. */
#include "support/fixtures.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    int64_t track, start, end;
} slice;

static int64_t ns_in(json_t *event, const char *key)
{
    return llround(number_in(event, key) * 1000);
}

static int outer_first(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    int64_t order = a->track != b->track   ? a->track - b->track
                    : a->start != b->start ? a->start - b->start
                                           : b->end - a->end;
    return (order > 0) - (order < 0);
}

static bool has(json_t *event, const char *key, const char *value)
{
    return json_is_string(json_object_get(event, key)) && strcmp(string_in(event, key), value) == 0;
}

/* Load a trace, and check what Perfetto would otherwise drop: slices must nest, and both ends of a flow arrow
 * must lie inside a slice. */
static json_t *load_trace(const char *path)
{
    json_t *events = load_json(path), *event;
    slice *slices = scratch(json_array_size(events) * sizeof *slices),
          *open = scratch(json_array_size(events) * sizeof *open);
    size_t i, count = 0, depth = 0, wrong = 0;
    json_array_foreach(events, i, event)
    {
        int64_t track = (int64_t)number_in(event, "pid") << 32 | (int64_t)number_in(event, "tid");
        if (has(event, "ph", "X"))
            slices[count++] = (slice){track, ns_in(event, "ts"), ns_in(event, "ts") + ns_in(event, "dur")};
        if (has(event, "ph", "s") || has(event, "ph", "f"))
            slices[count++] = (slice){track, ns_in(event, "ts"), -1};
    }
    qsort(slices, count, sizeof *slices, outer_first);
    for (i = 0; i < count; i++) {
        bool is_arrow = slices[i].end < 0;
        while (depth > 0 && (open[depth - 1].track != slices[i].track ||
                             open[depth - 1].end + is_arrow <= slices[i].start))
            depth--;
        wrong += depth > 0 ? slices[i].end > open[depth - 1].end : is_arrow;
        if (!is_arrow)
            open[depth++] = slices[i];
    }
    EQUAL(wrong, 0);
    if (shell("command -v trace_processor").status == 0) {
        write_file("errors.sql",
                   "select 'errors: ' || total(value) from stats where severity in ('error', 'data_loss')");
        CONTAINS(SUCCEEDS("trace_processor -q errors.sql %s", path).out, "errors: 0");
    }
    return events;
}

static int count_events(json_t *events, const char *phase, const char *name, json_t **last)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        if (has(json_array_get(events, i), "ph", phase) && has(json_array_get(events, i), "name", name) &&
            ++count && last)
            *last = json_array_get(events, i);
    return count;
}

TEST("a trace has the regions, the device's work with arrows, the transfers and the counters")
{
    SUCCEEDS("ferry run --trace run.trace --save run.json -- $BUILD/examples/relax-planted");
    json_t *events = load_trace("run.trace"), *last = NULL, *profile = load_json("run.json");
    EQUAL(count_events(events, "X", "step", NULL), 50);
    EQUAL(count_events(events, "X", "ferry.kernel.axpy", NULL), 100); /* on the thread, and on the stream */
    EQUAL(count_events(events, "s", "launch", NULL), count_events(events, "f", "launch", &last));
    CHECK(has(last, "bp", "e"));
    EQUAL(count_events(events, "M", "thread_name", NULL), 1);
    CHECK(count_events(events, "C", format("memory on %s:0", ferry_backend_name(ctx)), &last) == 8);
    EQUAL(number_in(json_object_get(last, "args"), "bytes"), 0);
    EQUAL(number_in(json_object_get(profile, "events"), "dropped"), 0);
    if (on_backend("host"))
        return;
    EQUAL(count_events(events, "X", "to_host", &last), 51);
    CONTAINS(string_in(json_object_get(last, "args"), "site"), "relax.c:");
    count_events(events, "C", "moved to the host", &last);
    EQUAL(number_in(json_object_get(last, "args"), "bytes"), 50 * 4096 * 8 + 8);
}

static void *visit_odd_names(void *unused)
{
    FERRY_REGION("\"quoted\" \\ \n \xFF </script> ,\"ts\":1", "app");
    FERRY_REGION("inner", "app");
    return unused;
}

SCENARIO(threads_and_exit)
{
    pthread_t thread;
    for (int i = 0; i < 20; i++)
        CHECK(pthread_create(&thread, NULL, visit_odd_names, NULL) == 0 && pthread_join(thread, NULL) == 0);
    FERRY_REGION("unfinished", "app");
    if (fork() == 0)
        visit_odd_names(NULL);
    exit(EXIT_SUCCESS);
}

TEST("a trace keeps ended threads, odd names and open regions, and neither a fork nor a second program "
     "overwrites it")
{
    SUCCEEDS("mkdir twice; ferry run -o none --trace twice/run.trace -- sh -c '$SELF threads_and_exit; "
             "$BUILD/examples/relax'");
    json_t *events = load_trace("twice/run.trace");
    EQUAL(count_events(events, "X", "\"quoted\" \\ \n \xEF\xBF\xBD </script> ,\"ts\":1", NULL), 20);
    EQUAL(count_events(events, "X", "unfinished", NULL), 1);

    SUCCEEDS("ferry merge twice/run.trace twice/run.*.trace -o both.trace");
    json_t *both = load_trace("both.trace"), *first = NULL, *second = NULL;
    EQUAL(count_events(both, "X", "inner", &first), 20);
    EQUAL(count_events(both, "X", "step", &second), 50);
    CHECK(number_in(first, "pid") == 1 && number_in(second, "pid") == 2 &&
          number_in(first, "ts") < number_in(second, "ts"));
    CONTAINS(shell("ferry merge both.trace").err, "is not one process's trace");
}

SCENARIO(many_regions)
{
    const char *wanted = getenv("REGIONS");
    long regions = wanted ? strtol(wanted, NULL, 10) : 0;
    for (long i = 0; i < regions; i++) {
        FERRY_REGION("tick", "app");
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
    for (int tries = 0; getenv("KILLED") && tries < 1000; tries++)
        if (usleep(10000) == 0 && shell("tail -n 1 run.trace | grep -qx ']'").status == 0)
            (void)raise(SIGKILL);
}

TEST("past its buffer or its limit a trace drops events and says so, in flat memory, and totals stay exact")
{
    long kibibytes[2];
    for (int i = 0; i < 2; i++) {
        outcome result = SUCCEEDS(
            "REGIONS=%d ferry run --trace run.trace --trace-limit 1MiB --save run.json -- $SELF many_regions",
            i ? 5000000 : 500000);
        kibibytes[i] = strtol(result.out, NULL, 10);
        CONTAINS(result.err, "the totals here are exact");
    }
    CONTAINS(
        SUCCEEDS(
            "REGIONS=1000 ferry run -o none --trace short.trace --trace-limit 1KiB -- $SELF many_regions")
            .err,
        "the trace lacks");
    CHECK(kibibytes[1] < kibibytes[0] + 4096);
    json_t *profile = load_json("run.json"), *events = json_object_get(profile, "events");
    EQUAL(calls_of(profile, "tick"), 5000000);
    EQUAL(number_in(events, "emitted"), 5000000);
    EQUAL(number_in(events, "kept") + number_in(events, "dropped"), 5000000);
    EQUAL(count_events(load_trace("run.trace"), "X", "tick", NULL), number_in(events, "kept"));
}

TEST("a killed run leaves a trace that loads")
{
    EQUAL(shell("rm -f run.trace; KILLED=1 REGIONS=100 FERRY_TRACE=run.trace $SELF many_regions").status,
          128 + SIGKILL);
    EQUAL(count_events(load_trace("run.trace"), "X", "tick", NULL), 100);
}

TEST("a full disk or a closed pipe under the trace fails the run, once the program has done its work")
{
    const char *cases[][2] = {{"ferry run -o none --trace /dev/full", "No space left"},
                              {"ulimit -f 8; ferry run -o none --trace run.trace", "File too large"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("%s -- $BUILD/examples/relax", cases[i][0]);
        EQUAL(result.status, 3);
        CONTAINS(result.out, "the distance after");
        CONTAINS(result.err, cases[i][1]);
    }
    const char *piped = SUCCEEDS("{ sleep 0.1; REGIONS=100000 FERRY_OUTPUT=none FERRY_TRACE=/dev/fd/3 $SELF "
                                 "many_regions 3>&1 >/dev/null; echo status $? >&2; } | true")
                            .err;
    CONTAINS(piped, "Broken pipe");
    CONTAINS(piped, "status 3");
}
