/* Tests profiling regions: registration, nesting, recursion, threads and NVTX ranges. Times are checked
 * against CLOCK_MONOTONIC, and random nestings against a simple model. */
#include "support/fixtures.h"

#include <pthread.h>

/* A region's time must lie between the time spent spinning inside it and the wall time measured around it. */
#define BETWEEN(ns, least, most)                                                                            \
    EXPECT((ns) >= 0.999e9 * (least) && (ns) <= 1.001e9 * (most), "%g ns is not between %g s and %g s", ns, \
           least, most)

static void visit(ferry_region region)
{
    ferry_region_begin(region);
    OK(ferry_region_end(region));
}

TEST("one name and tag give one handle, and a failed registration an inert one")
{
    ferry_region region = ferry_region_register("handle", "a");
    CHECK(region != 0 && region == ferry_region_register("handle", "a"));
    CHECK(region != ferry_region_register("handle", "b"));
    CHECK(ferry_region_register(NULL, "a") == 0 && ferry_region_register("handle", "") == 0);
    CHECK(ferry_region_register("handle", "a,b") == 0);
    CONTAINS(ferry_last_error(), "a,b");
    CHECK(ferry_region_register(format("%5000d", 1), "a") == 0);
    OK(ferry_enable_tags("*"));
    for (size_t i = 0; i < 4; i++)
        visit((const ferry_region[]){0, -1, 999999, INT32_MAX}[i]);
}

static int leave_early(int how)
{
    for (;;) {
        FERRY_REGION("scoped", "app");
        if (how == 0)
            break;
        return 1;
    }
    return 0;
}

static inline void named_by_caller(const char *name)
{
    FERRY_REGION(name, "app");
}

TEST("a scoped region ends on break and return, and takes a name that varies")
{
    OK(ferry_enable_tags("app"));
    EQUAL(leave_early(0) + leave_early(1), 1);
    named_by_caller("varies 1");
    named_by_caller("varies 2");
    json_t *profile = profile_now();
    EQUAL(calls_of(profile, "scoped"), 2);
    EQUAL(number_in(region_row(profile, "scoped"), "unfinished"), 0);
    CHECK(calls_of(profile, "varies 1") == 1 && calls_of(profile, "varies 2") == 1);
}

static void *end_elsewhere(void *region)
{
    return ferry_region_end(*(ferry_region *)region) == FERRY_ERR_NESTING &&
                   strstr(ferry_last_error(), "nest A")
               ? region
               : NULL;
}

TEST("a wrong end names the regions, and later regions still add up")
{
    ferry_region a = ferry_region_register("nest A", "app"), b = ferry_region_register("nest B", "app");
    for (int on = 0; on <= 1; on++) {
        OK(ferry_enable_tags(on ? "app" : ""));
        visit(a);
        FAILS(FERRY_ERR_NESTING, "\"nest A\" ended, but none is open", ferry_region_end(a));

        ferry_region_begin(a);
        ferry_region_begin(b);
        FAILS(FERRY_ERR_NESTING, "\"nest A\" ended before the inner region \"nest B\"", ferry_region_end(a));

        ferry_region_begin(a);
        FAILS(FERRY_ERR_NESTING, "whose innermost is \"nest A\"", ferry_region_end(b));
        pthread_t thread;
        void *refused;
        CHECK(pthread_create(&thread, NULL, end_elsewhere, &a) == 0 && pthread_join(thread, &refused) == 0 &&
              refused);
        OK(ferry_region_end(a));
        visit(b);
    }
    json_t *profile = profile_now();
    CHECK(calls_of(profile, "nest A") == 3 && calls_of(profile, "nest A/nest B") == 1 &&
          calls_of(profile, "nest B") == 1);
    CONTAINS(profile_text(FERRY_OUTPUT_BRIEF), "nesting errors. The first:");
}

SCENARIO(flip_tags)
{
    ferry_region region = ferry_region_register("flip", "app");
    for (int depth = 0; depth < 4; depth++) {
        OK(ferry_enable_tags(depth % 2 ? "app" : ""));
        ferry_region_begin(region);
    }
    for (int depth = 0; depth < 4; depth++) {
        OK(ferry_enable_tags(depth % 2 ? "app" : ""));
        OK(ferry_region_end(region));
    }
}

TEST("a tag that flips while its recursive region is open leaves no half region")
{
    SUCCEEDS("FERRY_SAVE=flip.json $SELF flip_tags");
    json_t *profile = load_json("flip.json");
    EQUAL(json_array_size(json_object_get(profile, "regions")), 2);
    CHECK(calls_of(profile, "flip") == 1 && calls_of(profile, "flip/flip") == 1);
    EQUAL(number_in(region_row(profile, "flip"), "unfinished"), 0);
}

SCENARIO(bare_ranges)
{
    ferry_nvtx_string registered = ferry_nvtx_register_string("registered");
    CHECK(registered != 0 && registered == ferry_nvtx_register_string("registered"));
    FERRY_NVTX_RANGE("plain");
    FERRY_NVTX_RANGE("red", 0xFFFF0000);
    ferry_nvtx_push_string(registered, 0);
    ferry_nvtx_pop();
    ferry_timing timing;
    FERRY_TIMED_REGION(timing, NULL, "timed");
}

TEST("NVTX gets balanced ranges for the regions that are on, for timed regions and for bare ranges")
{
#ifndef HAVE_NVTX
    SKIP_UNLESS(false, "built without NVTX");
#endif
    const char *tool = "NVTX_INJECTION64_PATH=$BUILD/tests/.libs/nvtx-log.so";
    CHECK(strcmp(SUCCEEDS("%s $SELF flip_tags", tool).out,
                 "push ferry:#flip\npush ferry:#flip\npop ferry\npop ferry\n") == 0);
    CONTAINS(SUCCEEDS("%s $SELF bare_ranges", tool).out,
             "push :plain\npush :red ffff0000\npush :#registered\npop \npush ferry:#timed\npop ferry\npop "
             "\npop \n");
}

static void recurse(int levels) // NOLINT(misc-no-recursion)
{
    FERRY_REGION("recursive", "app");
    spin(levels <= 3 ? 0.01 : 0);
    if (levels > 1)
        recurse(levels - 1);
}

TEST("a region that recurses counts its time once in the flat view")
{
    OK(ferry_enable_tags("app"));
    double start = seconds();
    recurse(3);
    double taken = seconds() - start;
    json_t *profile = profile_now();
    BETWEEN(number_in(region_row(profile, "recursive"), "total_ns"), 0.03, taken);
    BETWEEN(number_in(region_row(profile, "recursive/recursive"), "self_ns"), 0.01, taken - 0.02);

    char *flat = strstr(strstr(profile_text(FERRY_OUTPUT_DETAILED), "By region"), "  recursive ");
    EQUAL(strtol(flat + strlen("  recursive "), &flat, 10), 3);
    double total = strtod(flat, &flat);
    CHECK(strncmp(flat, " ms", 3) == 0 && total >= 29.9 && total <= 1010 * taken);
}

SCENARIO(very_deep)
{
    recurse(1500);
    FERRY_REGION("afterwards", "app");
}

TEST("nesting beyond the limit is reported, and harms nothing")
{
    outcome result = SUCCEEDS("ferry run --save deep.json -- $SELF very_deep");
    CONTAINS(result.err, "476 calls nested deeper than 1024");
    LACKS(result.err, "nesting error");
    EQUAL(calls_of(load_json("deep.json"), "afterwards"), 1);
}

static void *work_ten_ms(void *unused)
{
    FERRY_REGION("threaded", "app");
    spin(0.01);
    return unused;
}

TEST("threads that have ended still count, as a labelled sum and maximum")
{
    OK(ferry_enable_tags("app"));
    pthread_t threads[4];
    double start = seconds();
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work_ten_ms, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    double taken = seconds() - start;
    json_t *row = region_row(profile_now(), "threaded");
    CHECK(number_in(row, "calls") == 4 && number_in(row, "threads") == 4);
    BETWEEN(number_in(row, "total_ns"), 0.04, 4 * taken);
    BETWEEN(number_in(row, "thread_min_ns"), 0.01, taken);
    BETWEEN(number_in(row, "thread_max_ns"), 0.01, taken);
    CONTAINS(profile_text(FERRY_OUTPUT_SUMMARY), "max/thread");
    CONTAINS(profile_text(FERRY_OUTPUT_SUMMARY), "sums over threads");
}

static void *visit_many_times(void *failures)
{
    ferry_region outer = ferry_region_register("racing", "race"),
                 inner = ferry_region_register("steady", "app");
    for (int i = 0; i < 20000; i++) {
        ferry_region_begin(inner);
        ferry_region_begin(outer);
        *(int *)failures += (ferry_region_end(outer) != FERRY_OK) + (ferry_region_end(inner) != FERRY_OK);
    }
    return NULL;
}

TEST("tags flip and profiles are taken while other threads run")
{
    OK(ferry_enable_tags("app"));
    pthread_t threads[2];
    int failures[2] = {0};
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, visit_many_times, &failures[i]) == 0);
    for (int i = 0; i < 20; i++) {
        OK(ferry_enable_tags(i % 2 ? "app" : "app,race"));
        profile_text(FERRY_OUTPUT_BRIEF);
    }
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && failures[i] == 0);
    EQUAL(calls_of(profile_now(), "steady"), 40000);
}

SCENARIO(many_names)
{
    for (int i = 0; i < 100000; i++) {
        ferry_region region = ferry_region_register(format("name %d", i), "app");
        release_all();
        visit(region);
    }
}

TEST("100,000 names, whose buffers are freed, stay distinct and intact")
{
    outcome result = SUCCEEDS("ferry run --save many.json -- $SELF many_names");
    int shown =
        occurrences(result.err, "\n  name "); /* fewer if one was interrupted, and took 1% of the time */
    CHECK(shown >= 1 && shown <= 18);
    CONTAINS(result.err, format("and %d more", 100000 - shown));
    json_t *rows = json_object_get(load_json("many.json"), "regions");
    EQUAL(json_array_size(rows), 100000);
    bool *seen = scratch(100000);
    for (size_t i = 0; i < 100000; i++) {
        const char *name =
            json_string_value(json_array_get(json_object_get(json_array_get(rows, i), "path"), 0));
        long number = strtol(name + 5, NULL, 10);
        CHECK(strncmp(name, "name ", 5) == 0 && number < 100000 && !seen[number]);
        seen[number] = true;
    }
}

TEST("random nestings, with tags flipping, add up as in a simple model")
{
    enum { NAMES = 3, DEPTH = 4, PATHS = 256 };
    int expected[PATHS] = {0}, paths[DEPTH + 1] = {0}, depth = 0;
    ferry_region regions[NAMES], open[DEPTH];
    for (int i = 0; i < NAMES; i++)
        regions[i] = ferry_region_register(format("m%d", i + 1), format("model.%d", i));
    for (int step = 0, on = 0; step < 5000 || depth > 0; step++) {
        if (random_below(10) == 0) {
            on = (int)random_below(8);
            OK(ferry_enable_tags(format("model,%s,%s,%s", on & 1 ? "" : "-model.0", on & 2 ? "" : "-model.1",
                                        on & 4 ? "" : "-model.2")));
        }
        if (step < 5000 && depth < DEPTH && (depth == 0 || random_below(2))) {
            int name = (int)random_below(NAMES), timed = on >> name & 1;
            ferry_region_begin(open[depth] = regions[name]);
            paths[depth + 1] = timed ? paths[depth] * 4 + name + 1 : paths[depth];
            expected[paths[++depth]] += timed;
        } else {
            OK(ferry_region_end(open[--depth]));
        }
    }
    json_t *profile = profile_now();
    for (int code = 1; code < PATHS; code++) {
        const char *path = format("m%d", code % 4);
        for (int rest = code / 4; rest; rest /= 4)
            path = format("m%d/%s", rest % 4, path);
        EQUAL(calls_of(profile, path), expected[code]);
    }
}

static void begin_shadow(const char *name, const char *tag, void *calls)
{
    (void)tag;
    ++*(int *)calls;
    ferry_region_begin(ferry_region_register(name, "shadow"));
}

static void end_shadow(const char *name, const char *tag, void *calls)
{
    (void)tag;
    ++*(int *)calls;
    OK(ferry_region_end(ferry_region_register(name, "shadow")));
}

TEST("a callback may begin and end regions, which cause no further callbacks")
{
    int calls = 0;
    OK(ferry_enable_tags("app,shadow"));
    OK(ferry_set_region_callbacks(begin_shadow, end_shadow, &calls));
    for (int i = 0; i < 3; i++) {
        FERRY_REGION("watched", "app");
    }
    OK(ferry_set_region_callbacks(NULL, NULL, NULL));
    EQUAL(calls, 6);
    EQUAL(calls_of(profile_now(), "watched/watched"), 3);
}
