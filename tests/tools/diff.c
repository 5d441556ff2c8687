/* Tests `ferry diff`, mostly on synthetic profiles: thresholds, timing noise, transfer counts, filters and
 * exit statuses. */
#include "support/profiles.h"

static outcome diff_with(const char *flags, double total, long deviation, long copies, int line)
{
    const char *spread = format("\"call_stddev_ns\": %ld", deviation);
    write_profile("a.json", "", ROWS(region_json("step", 100, 500, 500, spread)),
                  ROWS(transfer_json("to_host", "step", 2, 16, 7, "")));
    write_profile("b.json", "", ROWS(region_json("step", 100, total, total, spread)),
                  ROWS(transfer_json("to_host", "step", copies, 8 * copies, line, "")));
    return shell("ferry diff a.json b.json %s", flags);
}

TEST("a diff compares counts exactly, times beyond threshold and spread, and fails only if asked to")
{
    EQUAL(diff_with("--threshold 10", 540, 0, 2, 30).status, 0); /* the line has only moved */
    EQUAL(diff_with("--threshold 10%", 560, 0, 2, 7).status, 1);
    EQUAL(diff_with("--threshold 10", 560, 2000000, 2, 7).status,
          0); /* 3 standard deviations of the difference are 85 ms */
    EQUAL(diff_with("--threshold 10", 600, 2000000, 2, 7).status, 1);
    EQUAL(diff_with("--threshold 10", 100, 0, 1, 7).status, 0);
    outcome more = diff_with("--threshold 10", 500, 0, 3, 7);
    EQUAL(more.status, 1);
    CONTAINS(more.out, "to_host  2 -> 3  16 -> 24  MORE  step    sim.c:7");
    outcome unjudged = diff_with("", 900, 0, 3, 7);
    EQUAL(unjudged.status, 0);
    CONTAINS(unjudged.out, "500 ms -> 900 ms  SLOWER");
    EQUAL(diff_with("--threshold much", 500, 0, 2, 7).status, 2);
    EQUAL(diff_with("--threshold 10 --filter stpe", 500, 0, 2, 7).status, 2);
}

/* Five runs of each side, whose step takes so many milliseconds. */
static outcome diff_of_runs(const double before[5], const double after[5])
{
    for (int i = 0; i < 10; i++) {
        double total = i < 5 ? before[i] : after[i - 5];
        write_profile(format("%s.%d.json", i < 5 ? "main" : "branch", i), "",
                      ROWS(region_json("step", 100, total, total, "")), NO_ROWS);
    }
    return shell("ferry diff main.*.json vs branch.*.json --threshold 10");
}

TEST("a diff of several runs passes over disturbed and scattered ones, and fails when all got slower")
{
    const double quiet[] = {500, 505, 495, 510, 498};
    outcome slower = diff_of_runs(quiet, (double[]){600, 590, 900, 605, 595});
    EQUAL(slower.status, 1);
    CONTAINS(slower.out, "medians of 5 and of 5 runs");
    CONTAINS(slower.out, "500 ms -> 600 ms  SLOWER");
    EQUAL(diff_of_runs(quiet, (double[]){2000, 502, 499, 900, 507}).status, 0);
    EQUAL(diff_of_runs(quiet, (double[]){700, 701, 502, 702, 703}).status,
          0); /* one shows that it can be fast */
    EQUAL(diff_of_runs((double[]){400, 700, 500, 300, 600}, (double[]){500, 800, 600, 400, 700}).status, 0);
    EQUAL(shell("ferry diff main.0.json vs branch.5.json branch.6.json").status, 0);
    outcome undivided = shell("ferry diff main.*.json branch.*.json");
    EQUAL(undivided.status, 2);
    CONTAINS(undivided.err, "BEFORE... vs AFTER...");
}

static outcome diff_of(const char *const *before, const char *const *after)
{
    write_profile("a.json", "", NO_ROWS, before);
    write_profile("b.json", "", NO_ROWS, after);
    return shell("ferry diff a.json b.json --threshold 10");
}

static const char *downloads(const char *path, long count, long bytes)
{
    return transfer_json("to_host", path, count, bytes, 7, "");
}

TEST("copies that move without growing pass a diff, but hide none that was added or made more frequent")
{
    const char *each_step = downloads("step", 200, 1600), *batched = downloads("output", 2, 1600);
    outcome fixed = diff_of(ROWS(each_step), ROWS(batched));
    EQUAL(fixed.status, 0);
    CONTAINS(fixed.out, "0 -> 1600  moved  output");
    EQUAL(diff_of(ROWS(each_step), ROWS(downloads("renamed", 200, 1600))).status, 0);
    EQUAL(diff_of(ROWS(batched), ROWS(each_step)).status, 1);
    EQUAL(diff_of(ROWS(each_step), ROWS(downloads("output", 2, 1601))).status, 1);
    EQUAL(diff_of(ROWS(each_step), ROWS(transfer_json("to_device", "output", 2, 16, 7, ""))).status, 1);
    EQUAL(diff_of(ROWS(each_step), ROWS(downloads("output", 2, 16), downloads("added", 1, 8))).status, 1);
    EQUAL(diff_of(ROWS(each_step, batched), ROWS(downloads("output", 3, 1600))).status, 1);
    EQUAL(diff_of(ROWS(each_step), ROWS(downloads("step", 100, 800), downloads("added", 1, 8))).status, 1);
    /* Two fixes at once, which can be paired in only one way. */
    EQUAL(diff_of(ROWS(each_step, downloads("field", 100, 9000)),
                  ROWS(downloads("output", 1, 1600), downloads("snapshot", 2, 9000)))
              .status,
          0);
}

TEST("a diff blames no region for a wait that has only moved there")
{
    write_profile("a.json", "",
                  ROWS(region_json("step", 100, 500, 5, ""),
                       region_json("step/ferry.copy.to_host", 100, 495, 495, ""),
                       region_json("output", 1, 1, 1, "")),
                  NO_ROWS);
    for (int slower = 0; slower < 2; slower++) {
        double wait = slower ? 700 : 400;
        write_profile("b.json", "",
                      ROWS(region_json("step", 100, 5, 5, ""), region_json("output", 1, wait + 1, 1, ""),
                           region_json("output/ferry.copy.to_host", 1, wait, wait, "")),
                      NO_ROWS);
        EQUAL(shell("ferry diff a.json b.json --threshold 10").status, slower);
    }
}

TEST("a diff with a filter judges only what matches, and one with a threshold refuses an empty run")
{
    for (int after = 0; after < 2; after++)
        write_profile(after ? "b.json" : "a.json", "",
                      ROWS(region_json("main", 1, 510 + 200 * after, 0, ""),
                           region_json("main/step", 100, 500, 500, ""),
                           region_json("main/load", 1, 10 + 200 * after, 10 + 200 * after, "")),
                      NO_ROWS);
    EQUAL(shell("ferry diff a.json b.json --threshold 10").status, 1);
    EQUAL(shell("ferry diff a.json b.json --threshold 10 --filter load").status, 1);
    CONTAINS(SUCCEEDS("ferry diff a.json b.json --threshold 10 --filter step").out, "500 ms -> 500 ms");
    write_profile("b.json", "", NO_ROWS, NO_ROWS);
    CONTAINS(shell("ferry diff a.json b.json --threshold 10").err, "b.json has no regions");
}

SCENARIO(slow_first_step)
{
    for (int step = 0; step < 4; step++) {
        FERRY_REGION("step", "app");
        spin(step == 0 ? 0.3 : 0);
        if (step == 0 && getenv("RESETS"))
            OK(ferry_profile_reset());
    }
}

TEST("a slow first call is saved by itself, and is no part of the calls' spread")
{
    for (int resets = 0; resets < 2; resets++) {
        SUCCEEDS("%s ferry run --save run.json -- $SELF slow_first_step", resets ? "RESETS=1" : "");
        json_t *row = region_row(load_json("run.json"), "step");
        double first = json_number_value(json_object_get(row, "first_call_ns"));
        CHECK(resets ? first == 0 : first > 0.25e9);
        CHECK(json_number_value(json_object_get(row, "call_stddev_ns")) <=
              number_in(row, "total_ns") - first);
    }
}

TEST(
    "on a GPU, launches that block in place of a removed wait pass a diff, but other work that grew does not")
{
    write_profile("a.json", "\"on_device\": true",
                  ROWS(region_json("step", 100, 900, 50, ""),
                       region_json("step/ferry.kernel.push", 100, 50, 50, ""),
                       region_json("step/ferry.copy.to_host", 100, 800, 800, "")),
                  NO_ROWS);
    const struct {
        const char *head;
        double own_work;
        int status;
    } cases[] = {{"\"on_device\": true", 50, 0},
                 {"\"on_device\": true", 100, 1},
                 {"\"on_device\": true, \"on_sim\": true", 50, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_profile("b.json", cases[i].head,
                      ROWS(region_json("step", 100, 400 + cases[i].own_work, cases[i].own_work, ""),
                           region_json("step/ferry.kernel.push", 100, 400, 400, "")),
                      NO_ROWS);
        EQUAL(shell("ferry diff a.json b.json --threshold 10").status, cases[i].status);
    }
}

TEST("a gate does not pass a run that stopped early, or that used no device")
{
    const char *step = region_json("step", 100, 500, 500, "");
    write_profile("a.json", "\"on_device\": true", ROWS(step),
                  ROWS(transfer_json("to_host", "step", 2, 16, 7, "")));
    write_profile("whole.json", "\"on_device\": true", ROWS(step), NO_ROWS);
    write_profile("cut.json", "\"on_device\": true, \"unseen\": [\"A signal cut the run short.\"]",
                  ROWS(step), NO_ROWS);
    write_profile("host.json", "\"on_device\": false", ROWS(step), NO_ROWS);
    SUCCEEDS("ferry diff a.json whole.json --threshold 10 && ferry diff a.json cut.json");
    outcome cut = shell("ferry diff a.json vs whole.json cut.json whole.json --threshold 10");
    EQUAL(cut.status, 2);
    CONTAINS(cut.err, "cut.json");
    CONTAINS(shell("ferry diff a.json host.json --threshold 10").err, "host.json used no device");
}
