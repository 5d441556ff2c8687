/* Tests findings on real runs whose loops no region marks, and the summary's size and kernel names. */
#include "support/profiles.h"

#define NEEDS_DEVICE() SKIP_UNLESS(!on_backend("host"), "the host has no transfers")

enum { LENGTH = 4096 };
static double values[LENGTH];

static long number_from(const char *variable)
{
    const char *given = getenv(variable);
    return given ? strtol(given, NULL, 10) : 0;
}

SCENARIO(unmarked_loop)
{
    open_context();
    ferry_array *x;
    OK(ferry_zeros(&x, ctx, FERRY_F64, SHAPE(LENGTH)));
    for (int i = 0; i < 12; i++) {
        values[0] = i;
        OK(ferry_to_device(x, values, sizeof values)); /* set-up */
    }
    for (long step = 0; step < number_from("STEPS"); step++) {
        ferry_region named = getenv("NAMED") ? ferry_region_register(format("step %ld", step), "app") : 0;
        ferry_region_begin(named);
        OK(ferry_fill(x, (double)step));
        if (step % number_from("EVERY") == 0)
            OK(ferry_to_host(values, x, sizeof values)); /* in the loop */
        if (getenv("SAME"))
            OK(ferry_to_device(x, values, sizeof values)); /* back again */
        ferry_region_end(named);
    }
    ferry_release(x);
}

static const char *findings_with(const char *environment, const char *flags)
{
    return strstr(SUCCEEDS("%s ferry run %s -- $SELF unmarked_loop", environment, flags).err, "\nFindings");
}

static const char *at(const char *comment, const char *title)
{
    return format("loops.c:%d: %s", line_with("tests/profile/analysis/loops.c", format("%s [*]/", comment)),
                  title);
}

TEST("a loop without regions is found from 3 steps on, and its set-up is no part of it")
{
    NEEDS_DEVICE();
    const char *found = findings_with("STEPS=20 EVERY=1", "");
    CONTAINS(found, at("in the loop", "A download in every step"));
    CONTAINS(found, "20 copies of 32.0 KiB in a loop of 20 steps.");
    LACKS(found, at("set-up", ""));
    CONTAINS(findings_with("STEPS=3 EVERY=1", ""), "in every step");
    LACKS(findings_with("STEPS=2 EVERY=1", ""), "ownload");
}

TEST("only what is in every step is said to be, and output now and then is no finding")
{
    NEEDS_DEVICE();
    const char *found = findings_with("STEPS=40 EVERY=2", "");
    CONTAINS(found, at("in the loop", "Repeated downloads"));
    CONTAINS(found, "in 20 of a loop's 40 steps");
    CONTAINS(findings_with("STEPS=100 EVERY=10", ""), "no problem found");
}

SCENARIO(nested_loops)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, SHAPE(LENGTH));
    for (int step = 0; step < 20; step++) {
        OK(ferry_fill(x, 1));
        for (int i = 0; i < 50 + step; i++)
            OK(ferry_fill(x, 2));
        OK(ferry_fill(x, 3));
        OK(ferry_fill(x, 4));
        OK(ferry_to_host(values, x, sizeof values)); /* outer */
    }
}

TEST("a time step is found around an inner loop whose length changes")
{
    NEEDS_DEVICE();
    const char *report = SUCCEEDS("ferry run -- $SELF nested_loops").err;
    CONTAINS(report, at("outer", "A download in every step"));
    CONTAINS(report, "in a loop of 20 steps");
}

TEST("the source tells ten sweeps in each step from output in every tenth")
{
    SKIP_UNLESS(on_backend("sim"), "it runs once, with sim");
    build_program("rounds", "-g",
                  "#include <ferry/ferry.h>\n"
                  "int main(int count, char **words) {\n"
                  "    ferry_context *c; ferry_array *x; double value;\n"
                  "    ferry_open(&c, NULL), ferry_zeros(&x, c, FERRY_F64, 0, NULL);\n"
                  "    for (int step = 0; count > 1 && step < 12; step++) {\n"
                  "        for (int sweep = 0; sweep < 10; sweep++)\n"
                  "            ferry_fill(x, 1);\n"
                  "        ferry_item(&value, x);\n"
                  "    }\n"
                  "    for (int step = 0; count == 1 && step < 120; step++) {\n"
                  "        ferry_fill(x, 1);\n"
                  "        if (step % 10 == 9) {\n"
                  "            ferry_fill(x, 2);\n"
                  "            ferry_item(&value, x);\n"
                  "        }\n"
                  "    }\n"
                  "    return ferry_release(x), ferry_close(c), !words;\n"
                  "}\n");
    const char *report = SUCCEEDS("ferry run -- ./rounds sweeps").err;
    CONTAINS(report, "rounds.c:8: A download in every step");
    CONTAINS(report, "in a loop of 12 steps");
    report = SUCCEEDS("ferry run -- ./rounds").err;
    CONTAINS(report, "has 120 steps");
    CONTAINS(report, "no problem found");
}

TEST("a line is one finding, although each step has a region of its own")
{
    NEEDS_DEVICE();
    const char *found = findings_with("STEPS=1000 EVERY=1 NAMED=1", "");
    CONTAINS(found, "1000 copies of 32.0 KiB in a loop of 1000 steps");
    LACKS(found, "  2. ");
}

TEST("on sim a cost is that of the stated model, and says so")
{
    SKIP_UNLESS(on_backend("sim"), "it is about sim");
    /* 100 times 10 us, and 3,276,800 bytes at 25 GB/s. */
    CONTAINS(findings_with("STEPS=100 EVERY=1", "--device-time"),
             "A download in every step: ~1.13 ms by the model\n");
}

TEST("--find-waste calls wasted uploads so, and changes no other finding")
{
#ifndef HAVE_XXHASH
    SKIP_UNLESS(false, "built without xxHash");
#endif
    SKIP_UNLESS(on_backend("sim"), "the costs must repeat exactly");
    const char *plain = findings_with("STEPS=100 EVERY=1 SAME=1", ""),
               *found = findings_with("STEPS=100 EVERY=1 SAME=1", "--find-waste");
    CONTAINS(plain, at("back again", "An upload in every step: ~1.13 ms"));
    CONTAINS(found, at("back again", "Wasted uploads: ~1.13 ms"));
    CONTAINS(found, format("%.*s", (int)(strstr(plain, "  2. ") - plain), plain));
}

TEST("the summary of a large profile fits a screen, keeps what matters, and sorts transfers by cost")
{
    enum { ROW_COUNT = 300 };
    const char *regions[ROW_COUNT + 3] = {region_json("step", 100, 900, 1, ""),
                                          region_json("step/push", 100, 600, 600, "")},
                                    *transfers[ROW_COUNT + 2] = {
                                        transfer_json("wait", "step", 100, 0, 1000, "\"lost_ns\": 90000000")};
    for (int i = 0; i < ROW_COUNT; i++) {
        regions[i + 2] = region_json(format("step/small%d", i), 100, 0.9, 0.9, "");
        transfers[i + 1] = transfer_json("to_host", "step", 100, 1 << 30, i + 1,
                                         format("\"lost_ns\": %d", 2000000 - 6000 * i));
    }
    write_profile("run.json", "\"device\": \"cuda\", \"has_lost_times\": true", regions, transfers);
    const char *report = SUCCEEDS("ferry report --show tree,transfers,findings run.json").out;
    CHECK(occurrences(report, "\n") <= 40);
    CONTAINS(report, "  push ");
    LACKS(report, "small");
    CONTAINS(report, "... and 300 more");
    CONTAINS(report, "site\n  wait ");
    CONTAINS(SUCCEEDS("ferry report --all run.json").out, "small299");
}

TEST("kernels get short, distinct names from their functor or lambda")
{
    static const char *const names[][2] = {
        {"void ns::scale<float, 4>(float*, int)", "scale"},
        {"void run_2d<advect(Grid&, double)::{lambda(int, int)#2}>(int, advect(Grid&, double)::{lambda(int, "
         "int)#2})",
         "advect lambda 2"},
        {"void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<PushFunctor, "
         "Kokkos::RangePolicy<Kokkos::Cuda>, Kokkos::Cuda> >(Kokkos::Impl::ParallelFor<PushFunctor, "
         "Kokkos::RangePolicy<Kokkos::Cuda>, Kokkos::Cuda>)",
         "PushFunctor"},
        {"void add<float>(float*)", "float"},
        {"void add<double>(double*)", "double"}};
    const char *list = "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        list = format("%s%s{\"kind\": \"kernel\", \"name\": \"%s\", \"count\": 1, \"total_ns\": %zu}", list,
                      i ? ", " : "", names[i][0], 9000 - i);
    write_profile("run.json", format("\"activities\": [%s]", list), NO_ROWS, NO_ROWS);
    const char *line = strstr(SUCCEEDS("ferry report --show kernels run.json").out, "  kernel ");
    for (size_t i = 0; i < COUNT_OF(names); i++, line = strchr(line, '\n') + 1) {
        const char *row = format("%.*s", (int)strcspn(line, "\n"), line);
        CONTAINS(row, names[i][1]);
        LACKS(row, "...");
    }
}
