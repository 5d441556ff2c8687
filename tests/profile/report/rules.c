/* Tests the rules that produce a report's findings. Each rule gets a profile that must trigger it, and near
 * misses that must not. */
#include "support/profiles.h"

static const char *findings_of(const char *const *regions, const char *const *transfers)
{
    write_profile("run.json",
                  "\"device\": \"cuda\", \"peak_bytes_per_second\": 1000000000000, \"has_lost_times\": true",
                  regions, transfers);
    return SUCCEEDS("ferry report --show findings run.json").out;
}

#define CLEAN(...) CONTAINS(findings_of(__VA_ARGS__), "no problem found")

static const char *busy_step(void)
{
    return region_json("step", 100, 500, 500, device_json(490, 100));
}

TEST("a transfer or wait in every step is a finding, ranked by its time; one now and then is not")
{
    const char *found = findings_of(
        ROWS(busy_step()), ROWS(transfer_json("to_host", "step/energy", 100, 800, 7,
                                              "\"waited_ns\": 400000000, \"lost_ns\": 3000000"),
                                transfer_json("wait", "step/energy", 100, 0, 6, "\"for_copies\": 100"),
                                transfer_json("wait", "step", 100, 0, 8, "\"lost_ns\": 9000000"),
                                transfer_json("to_device", "step", 95, 9500000, 9, "\"lost_ns\": 1000")));
    CONTAINS(found, "1. sim.c:8: A wait in every step: costs 9.00 ms\n     100 waits in 100 calls of "
                    "\"step\".\n     Keep it if");
    CONTAINS(found, "2. sim.c:7: A download in every step: costs 3.00 ms\n     100 copies of 8 B in 100 "
                    "calls of \"step\".\n     If it steers the loop");
    CONTAINS(found, "3. sim.c:9: An upload in every step");
    LACKS(found, "4. ");
    CLEAN(ROWS(busy_step(), region_json("output", 10, 400, 1, ""),
               region_json("output/ferry.copy.to_host", 10, 399, 399, ""),
               region_json("set-up", 1, 5, 5, "")),
          ROWS(transfer_json("to_host", "output", 10, 80000, 7, ""),
               transfer_json("to_device", "set-up", 200, 1 << 30, 8, ""),
               transfer_json("to_host", "step", 900, 7200, 9, "\"reason\": \"solver_check\""),
               transfer_json("device_copy", "step", 100, 800, 10, "")));
}

TEST("the loop may be a region beside the transfer's, or unmarked")
{
    CONTAINS(findings_of(ROWS(busy_step(), region_json("output", 100, 5, 5, "")),
                         ROWS(transfer_json("to_host", "output", 100, 800, 7, ""))),
             "100 copies of 8 B in 100 calls of \"output\"");
    CONTAINS(findings_of(ROWS(busy_step()), ROWS(transfer_json("wait", "", 100, 0, 7, ""))),
             "100 waits, outside every region");
    CONTAINS(findings_of(NO_ROWS, ROWS(transfer_json("to_host", "", 100, 800, 7, ""))),
             "1. sim.c:7: Repeated downloads");
    CONTAINS(findings_of(NO_ROWS, ROWS(transfer_json("to_host", "", 99, 800, 7, ""))),
             "could not tell.\n  No region was timed");
}

TEST("tiny copies are not to be gathered if counts alone leave room for kernels between them")
{
    CLEAN(ROWS(region_json("step", 1000, 500, 500, device_json(490, 1000))),
          ROWS(transfer_json("to_host", "step", 200, 1600, 7, "")));
    CONTAINS(findings_of(ROWS(busy_step()), ROWS(transfer_json("to_host", "", 399, 3192, 7, ""))),
             "1. sim.c:7: Repeated downloads");
    CONTAINS(findings_of(ROWS(busy_step()), ROWS(transfer_json("to_host", "", 400, 3200, 7, ""))),
             "1. sim.c:7: Many tiny copies");
}

TEST("an idle device is a finding that names what the host did; host work that the device hides is not")
{
    for (int hidden = 0; hidden < 2; hidden++) {
        const char *device = device_json(hidden ? 480 : 100, 100);
        const char *found = findings_of(ROWS(region_json("step", 100, 500, 1, device),
                                             region_json("step/remesh", 100, 498, 498, ""),
                                             region_json("step/ferry.kernel.push", 100, 1, 1, device)),
                                        NO_ROWS);
        CONTAINS(found, hidden ? "no problem found"
                               : "1. remesh.c:9: The device idles while the host works: up to 400 ms");
        LACKS(found, "launch-bound");
    }
}

TEST("many short kernels are launch-bound, but not if the device is kept busy, nor on sim")
{
    for (int busy = 0; busy < 2; busy++) {
        const char *device = device_json(busy ? 480 : 200, 100000);
        const char *found = findings_of(ROWS(region_json("step", 1000, 500, 10, device),
                                             region_json("step/ferry.kernel.add", 100000, 490, 490, device)),
                                        NO_ROWS);
        CONTAINS(found, busy ? "no problem found" : "1. step.c:9: A launch-bound region: up to 290 ms");
        LACKS(found, "idles");
        if (!busy)
            CONTAINS(SUCCEEDS("sed s/cuda/sim/ run.json >sim.json; ferry report sim.json").out,
                     "no problem found");
    }
}

TEST("the longest kernels are named with their share of the peak, but are no problem")
{
    const char *found =
        findings_of(ROWS(region_json("step", 100, 100, 1, device_json(100, 200)),
                         region_json("step/ferry.kernel.push", 100, 1, 1,
                                     format("%s, \"device_bytes\": 81000000000", device_json(90, 100))),
                         region_json("step/ferry.kernel.fill", 100, 1, 1, device_json(10, 100)),
                         region_json("step/ferry.sync.wait", 1, 97, 97, "")),
                    NO_ROWS);
    CONTAINS(found, "no problem found.\n   - ferry.kernel.push.c:9: One of the longest kernels: 90.0 ms");
    CONTAINS(found, "at 90.0% of the peak.\n     It is bound by memory");
    LACKS(found, "fill");
}

TEST("pageable copies and many tiny ones are findings; pinned ones and a few are not")
{
    const char *slow = "\"reason\": \"foreign\", \"pageable\": true, \"lost_ns\": 90000000";
    const char *found = findings_of(
        ROWS(busy_step()), ROWS(transfer_json("to_host", "step", 5, 1 << 30, 7, slow),
                                transfer_json("to_device", "set-up", 5000, 40000, 8, "\"lost_ns\": 50000000"),
                                transfer_json("to_host", "step", 20, 200000, 9, "\"may_block\": true")));
    CONTAINS(found, "1. sim.c:7: Copies of pageable memory: up to 90.0 ms");
    CONTAINS(found, "2. sim.c:8: Many tiny copies: costs 50.0 ms");
    CONTAINS(found, "3. sim.c:9: Copies of pageable memory");
    CLEAN(ROWS(busy_step()), ROWS(transfer_json("to_host", "step", 5, 1 << 30, 7,
                                                "\"reason\": \"foreign\", \"waited_ns\": 90000000"),
                                  transfer_json("to_device", "set-up", 50, 400, 8, "")));
}

TEST("allocation or compilation inside the loop is a finding; a first workspace, or either before it, is not")
{
    const char *found = findings_of(ROWS(busy_step(), region_json("step/ferry.alloc.allocate", 100, 3, 3, ""),
                                         region_json("step/ferry.compile", 1, 200, 200, "")),
                                    NO_ROWS);
    CONTAINS(found, "1. ferry.compile.c:9: Compilation inside the loop: up to 200 ms");
    CONTAINS(found, "2. ferry.alloc.allocate.c:9: Allocation inside the loop");
    CLEAN(ROWS(busy_step(), region_json("step/ferry.alloc.allocate", 2, 3, 3, ""),
               region_json("ferry.compile", 1, 200, 200, ""),
               region_json("ferry.alloc.allocate", 500, 9, 9, "")),
          NO_ROWS);
}

SCENARIO(careless_loop)
{
    open_context();
    for (int i = 0; i < 100; i++) {
        ferry_timing timing;
        ferry_array *scratch_array;
        FERRY_REGION("step", "app");
        unsigned flags = getenv("NO_SYNC") ? FERRY_NO_SYNC : 0;
        OK(ferry_timed_region_begin(&timing, ctx, "timer", flags)); /* hot timer */
        OK(ferry_zeros(&scratch_array, ctx, FERRY_F64, SHAPE(8)));  /* hot allocation */
        ferry_release(scratch_array);
        OK(ferry_timed_region_end(&timing));
    }
}

TEST("in a real run, a synchronising timer and an allocation are found at their lines; a timer that does not "
     "wait is not")
{
    SKIP_UNLESS(!on_backend("host"), "a timer on the host does not wait");
    SUCCEEDS("ferry run --save run.json -- $SELF careless_loop");
    const char *found = SUCCEEDS("ferry report --csv --show findings run.json").out;
    CONTAINS(found, format("rules.c:%d\",\"The timed region \"\"timer\"\"",
                           line_with("tests/profile/report/rules.c", "hot timer")));
    CONTAINS(found, format("rules.c:%d\",\"100 allocations",
                           line_with("tests/profile/report/rules.c", "hot allocation")));
    LACKS(SUCCEEDS("NO_SYNC=1 ferry run -- $SELF careless_loop").err, "synchronising");
}

static const char *findings_of_job(double slowest_work)
{
    for (int rank = 0; rank < 4; rank++) {
        double work = rank == 2 ? slowest_work : 400;
        write_profile(
            format("run.%d.json", rank), format("\"rank\": %d, \"ranks\": 4, \"on_device\": true", rank),
            ROWS(region_json("step", 100, 900, 0, ""), region_json("step/push", 100, work, work, ""),
                 region_json("step/ferry.comm.wait", 100, 900 - work, 900 - work, "")),
            NO_ROWS);
    }
    return SUCCEEDS("ferry report --show findings run.?.json").out;
}

TEST("a rank with more work is a finding, although waiting evens out the totals; a small difference is not")
{
    CONTAINS(findings_of_job(800), "1. push.c:9: The ranks are out of balance: up to 300 ms\n     Rank 2 "
                                   "works for 800 ms in \"push\", where the mean is 500 ms");
    LACKS(findings_of_job(800), "waits for other ranks");
    LACKS(findings_of_job(450), "out of balance");
}

TEST("a race that release 0.2 saved as a line of text is a finding")
{
    write_profile("run.json", "\"races\": [\"a.c:1 uses a buffer.\"]", NO_ROWS, NO_ROWS);
    CONTAINS(SUCCEEDS("ferry report --show findings run.json").out,
             "  1. Host code races with a kernel or a copy\n     a.c:1 uses a buffer.");
}

TEST(
    "a device fault is a finding once, whether it was saved as an error, or by release 0.2 as a line of text")
{
    const char *error = "\"errors\": [{\"kind\": \"device_fault\", \"message\": \"It broke.\"}]",
               *line = "\"unseen\": [\"The device had a fault, so the work after it never ran.\"]";
    const char *heads[] = {error, line, format("%s, %s", line, error)};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        write_profile("run.json", heads[i], NO_ROWS, NO_ROWS);
        const char *found = SUCCEEDS("ferry report --show findings run.json").out;
        CONTAINS(found, "  1. A device fault\n");
        LACKS(found, "  2. ");
    }
}
