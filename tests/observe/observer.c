/* Tests the CUPTI event source without a GPU. tests/programs/fake_program.c feeds it known callbacks and
 * activity records through a fake CUPTI library. */
#include "support/fixtures.h"

#define NEEDS_STAND_IN() SKIP_UNLESS(is_built("tests/fake_program"), "built without CUPTI")

static const char *report_with(const char *environment, const char *flags)
{
    outcome result =
        shell("%s ferry run --save run.json %s -- $BUILD/tests/fake_program", environment, flags);
    EXPECT(result.status == 7, "the program ended with %d: %s", result.status, result.err);
    return result.err;
}

TEST("a program that does not link Ferry has its copies counted at their lines, in its NVTX ranges")
{
    NEEDS_STAND_IN();
    const char *report = report_with("", "");
    json_t *profile = load_json("run.json"), *download = transfer_row(profile, "to_host", "step");
    EQUAL(number_in(download, "count"), 12);
    EQUAL(number_in(download, "bytes"), 96);
    CONTAINS(string_in(download, "reason"), "foreign");
#ifdef HAVE_LIBDW
    EQUAL(number_in(download, "line"), line_with("tests/programs/fake_program.c", "planted"));
    CONTAINS(string_in(download, "function"), "step");
#endif
    CHECK(!transfer_row(profile, "to_host", "")); /* the download outside "step" returned an error */
    CHECK(json_is_true(json_object_get(transfer_row(profile, "to_device", ""), "may_block")));
    EQUAL(number_in(transfer_row(profile, "device_copy", ""), "bytes"), 30);
    CONTAINS(report, " 2 wait");
    CONTAINS(report, "1. A download in every step");
    CONTAINS(report, "Copies inside them are not in the ledger");
}

TEST("activities that arrive late and out of order are charged to the range that queued them")
{
    NEEDS_STAND_IN();
    const char *report = report_with("", "");
    json_t *profile = load_json("run.json");
    EQUAL(number_in(region_row(profile, "step"), "device_ns"), 12 * (5000 + 1000));
    EQUAL(number_in(region_row(profile, "step/ferry.copy.foreign"), "device_ns"), 12 * 1000);
    CONTAINS(report, "kernel     12  60.0 us  5.00 us  5.00 us  5.00 us  void add<float>(float*)");
    CONTAINS(report, "Some activities have no times");
    EQUAL(calls_of(profile, "fini\xC3\xA9/inside"), 1);
    CONTAINS(string_in(region_row(profile, "inside"), "tag"), "nvtx.a__library");
    LACKS(report, "nesting");
    CONTAINS(SUCCEEDS("ferry report --csv --show kernels run.json").out,
             "\"void add<float>(float*)\",kernel,12,60000,5000,5000");
}

TEST("brief lists each chosen activity in order, detailed adds its details, and none prints nothing")
{
    NEEDS_STAND_IN();
    const char *brief = report_with("", "-o brief -a kernel,runtime -a marker");
    EQUAL(occurrences(brief, "\n  kernel "), 13);
    CONTAINS(brief, "5.00 us            5  void add<float>(float*)\n  runtime ");
    CONTAINS(brief, "2.00 us            6  cudaMemcpy\n");
    CONTAINS(brief, "-  the end\n");
    CONTAINS(brief, "unknown    unknown           31  unfinished\\x1B[2J\n");
    LACKS(brief, "DtoH");
    LACKS(brief, "grid");
    const char *detailed = report_with("", "-o detailed");
    CONTAINS(detailed, "grid 4,2,1, block 256,1,1, cluster 2,1,1, 16 registers");
    CONTAINS(detailed, "shared memory 8 B static and 64 B dynamic, cache preference L1 (ran with shared)");
    CONTAINS(detailed, "8 B from device to pageable, device 0, context 1, stream 7, graph 0, channel 9");
    CHECK(!*report_with("", "-o none"));
    CONTAINS(shell("ferry run -a kernels -- true").err, "\"kernels\" is not one of kernel|memcpy");
}

TEST("with a range, only what lies between cudaProfilerStart and Stop is recorded")
{
    NEEDS_STAND_IN();
    EQUAL(occurrences(report_with("", "-p range -o brief -a kernel,runtime"), "\n  kernel "), 3);
    json_t *profile = load_json("run.json");
    EQUAL(calls_of(profile, "step"), 3);
    EQUAL(json_array_size(json_object_get(profile, "transfers")), 1);
    EQUAL(number_in(transfer_row(profile, "to_host", "step"), "count"), 3);
}

TEST("budgets and guards see foreign copies")
{
    NEEDS_STAND_IN();
    CONTAINS(report_with("", "-o none --guard step=log"), "a guard saw to_host of 8 B (foreign) in step");
    CONTAINS(report_with("", "-o none --guard step"), "a guard could not stop to_host");
    CONTAINS(report_with("", "-o none --budget $SOURCE/examples/landau.budget"),
             "went over its budget in 12 of 12");
}

TEST("when CUPTI cannot see, the program runs on and the report says why")
{
    NEEDS_STAND_IN();
    CONTAINS(report_with("FAKE_REFUSAL=39", ""), "were not seen. CUPTI is unavailable: another tool has it");
    CHECK(!json_object_get(region_row(load_json("run.json"), "step"), "device_ns"));
    CONTAINS(report_with("FAKE_REFUSAL=35", ""), "no permission");
    CONTAINS(report_with("FAKE_DROPPED=5", ""), "CUPTI dropped 5 records");
    CONTAINS(report_with("CUDA_INJECTION64_PATH=/another/tool.so", "--foreign"), "another tool has CUPTI");
    CONTAINS(SUCCEEDS("ferry run --foreign --backend sim -- $BUILD/examples/relax").err,
             "Foreign copies and activities were not seen");
}

TEST("under OMP_PROC_BIND, the injected module leaves a program all its CPUs")
{
    NEEDS_STAND_IN();
    const char *cpus = SUCCEEDS("env -u OMP_NUM_THREADS nproc").out;
    CHECK(strcmp(shell("OMP_PROC_BIND=true ferry run -- $BUILD/tests/fake_program").out, cpus) == 0);
}
