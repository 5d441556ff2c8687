/* Tests the profile API inside a running program: reset, queries, region callbacks, and start and stop. */
#include "support/fixtures.h"

static ferry_region_row row_of(const ferry_profile *profile, size_t index)
{
    ferry_region_row row = {sizeof row};
    OK(ferry_profile_row(&row, profile, index));
    return row;
}

TEST("a program can reset the profile and query it")
{
    OK(ferry_enable_tags("app"));
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    FERRY_REGION("whole run", "app");
    for (int i = 0; i < 5; i++) {
        if (i == 3)
            OK(ferry_profile_reset());
        FERRY_REGION("step", "app");
        spin(i < 3 ? 0.03 : 0.001);
        item_of(x);
    }
    ferry_profile *profile;
    OK(ferry_profile_take(&profile));
    EQUAL(ferry_profile_rows(profile), 2);
    ferry_region_row outer = row_of(profile, 0), inner = row_of(profile, 1);
    FAILS(FERRY_ERR_ARGUMENT, "no row 2", ferry_profile_row(&outer, profile, 2));
    ferry_profile_free(profile);
    CHECK(strcmp(outer.name, "whole run") == 0 && outer.calls == 1 && strcmp(inner.tag, "app") == 0 &&
          inner.depth == 1);
    EQUAL(inner.calls, 2);
    CHECK(inner.total >= 0.002 && inner.total <= outer.total);
    NEAR(outer.self + inner.total, outer.total, 1e-6);
    EQUAL(number_in(json_array_get(json_object_get(profile_now(), "transfers"), 0), "count"), 2);
}

static void note_begin(const char *name, const char *tag, void *log)
{
    (void)sprintf(strchr(log, '\0'), "(%s %s", name, tag);
}

static void note_end(const char *name, const char *tag, void *log)
{
    (void)name, (void)tag;
    stpcpy(strchr(log, '\0'), ")");
}

TEST("callbacks get the regions that are on, and stay balanced when they are removed")
{
    char *log = scratch(1000);
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    OK(ferry_enable_tags("app, ferry.kernel"));
    FAILS(FERRY_ERR_ARGUMENT, "both", ferry_set_region_callbacks(note_begin, NULL, log));
    OK(ferry_set_region_callbacks(note_begin, note_end, log));
    {
        FERRY_REGION("outer", "app");
        FERRY_REGION("off", "other");
        OK(ferry_fill(x, 1));
        OK(ferry_set_region_callbacks(NULL, NULL, NULL));
        OK(ferry_fill(x, 1));
    }
    CHECK(strcmp(log, "(outer app(ferry.kernel.fill ferry.kernel))") == 0);
}

SCENARIO(start_and_stop)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    ferry_counter *counted = counter();
    for (int i = 0; i < 10; i++) {
        if (i == 2 || i == 5)
            i == 2 ? ferry_profile_start() : ferry_profile_stop();
        FERRY_REGION("step", "app");
        item_of(x);
    }
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 10);
}

TEST("Ferry's own start and stop bound the profile only if a range was asked for")
{
    for (int ranged = 0; ranged < 2; ranged++) {
        SUCCEEDS("ferry run -p %s --save run.json -- $SELF start_and_stop", ranged ? "range" : "from_start");
        json_t *profile = load_json("run.json");
        EQUAL(calls_of(profile, "step"), ranged ? 3 : 10);
        EQUAL(number_in(json_array_get(json_object_get(profile, "transfers"), 0), "count"), ranged ? 3 : 10);
    }
    CONTAINS(SUCCEEDS("ferry run -p range -- $BUILD/examples/relax").err, "never began");
}
