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
    CONTAINS(report, ": A download in every step: costs ");
    CONTAINS(report, "was built before Ferry looked");
}

TEST("activities that arrive late and out of order are charged to the range that queued them")
{
    NEEDS_STAND_IN();
    const char *report = report_with("", "");
    json_t *profile = load_json("run.json");
    EQUAL(number_in(region_row(profile, "step"), "device_ns"), 12 * (5000 + 1000));
    EQUAL(number_in(region_row(profile, "step/ferry.copy.foreign"), "device_ns"), 12 * 1000);
    CONTAINS(report, "kernel     12  60.0 us  5.00 us  5.00 us  5.00 us  add\n");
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

static void build_with_fake(const char *name)
{
    SUCCEEDS("$CC $CFLAGS $CUDA_CPPFLAGS -I\"$SOURCE/tests/programs\" %s.c -o %s -ldl "
             "\"$BUILD\"/tests/fake/libcupti* -Wl,--disable-new-dtags,-rpath,\"$BUILD/tests/fake\"",
             name, name);
}

/* Build ./calls, which downloads inside the range "step" and a library's range, and then makes the call
 * `extra`. */
static void build_with_call(const char *extra)
{
    write_file(
        "calls.c",
        format("#include \"fake_cupti.h\"\n#include <nvtx3/nvToolsExt.h>\n#include <stdlib.h>\n"
               "static double x; static cuMemcpyDtoH_v2_params down = {&x, 4096, 8};\n"
               "int main(void) { fake_start(); nvtxDomainHandle_t cub = nvtxDomainCreateA(\"CCCL\");\n"
               "for (int i = 0; i < 9; i++) { nvtxDomainRangePushEx(cub, &(nvtxEventAttributes_t){\n"
               ".messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = \"cub::DeviceReduce::Sum\"});\n"
               "nvtxDomainRangePop(cub); fake_download(&down); }\n%s; return 0; }\n",
               extra));
    build_with_fake("calls");
}

TEST("a budget that is recorded from a program with only a library's NVTX ranges covers its copies")
{
    NEEDS_STAND_IN();
    build_with_call("static char all[4 << 20]; down.dstHost = all, down.ByteCount = sizeof all;\n"
                    "if (getenv(\"PLANTED\")) fake_download(&down)");
    SUCCEEDS("ferry run --write-budget calls.budget -- ./calls; ferry run --budget calls.budget -- ./calls");
    LACKS(read_file("calls.budget"), "cub::");
    EQUAL(shell("PLANTED=1 ferry run --budget calls.budget -- ./calls").status, 3);
    const char *report = SUCCEEDS("ferry run -- ./calls").err;
    CONTAINS(report, "in a loop of 9 steps");
    LACKS(report, "calls of \"cub::");
}

TEST("traffic that Ferry cannot count fails a check, and says what it was")
{
    NEEDS_STAND_IN();
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    static const char *const cases[][2] = {
        {"setenv(\"FAKE_NO_MIGRATIONS\", \"1\", 1); fake_call(\"cuMemAllocManaged\", (uint64_t[3]){0}, 0)",
         "managed memory"},
        {"fake_call(\"cuMemcpyOfALaterDriver\", 0, 0)", "The copies of cuMemcpyOfALaterDriver are not"},
        {"fake_call(\"cuGraphLaunch\", &(cuGraphLaunch_params){0}, 0)", "The CUDA graph launched at"},
        {"fake_call(\"cuCtxSynchronize_v2\", 0, CUDA_ERROR_ILLEGAL_ADDRESS)", "The device had a fault"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build_with_call(cases[i][0]);
        outcome result = shell("ferry run -o none --budget any.budget -- ./calls");
        EQUAL(result.status, 3);
        CONTAINS(result.err, cases[i][1]);
    }
    CONTAINS(shell("ferry run -- ./calls").err, "  1. A device fault\n");
    build_with_call(
        "fake_call(\"cuMemAllocManaged\", (uint64_t[3]){0}, 0)"); /* whose migrations CUPTI reports */
    SUCCEEDS("ferry run --budget any.budget -- ./calls");
    CONTAINS(shell("FAKE_REFUSAL=39 ferry run -o none --budget any.budget -- ./calls").err,
             "another tool has it");
    CONTAINS(shell("ferry run -o none --foreign=0 --budget any.budget -- ./calls").err, "run with --foreign");
}

TEST("a launch or a copy that a GPU refuses fails a check, unless the runtime then succeeds with it")
{
    NEEDS_STAND_IN();
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    static const char *const cases[][2] = {
        {"fake_runtime_call(\"__cudaLaunchKernel\", CUPTI_API_EXIT, cudaErrorInvalidConfiguration)",
         "The launch at "},
        {"fake_call(\"cuLaunchKernel_ptsz\", &(cuLaunchKernel_ptsz_params){0}, 1)", "The launch at "},
        {"fake_runtime_call(\"cudaMemcpy\", CUPTI_API_EXIT, cudaErrorInvalidMemcpyDirection)",
         "invalid direction"},
        {"fake_call(\"cuMemcpyDtoH_v2\", &down, CUDA_ERROR_INVALID_VALUE)", "The copy at "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build_with_call(cases[i][0]);
        outcome result = shell("ferry run -o none -a none --budget any.budget -- ./calls");
        EQUAL(result.status, 3);
        CONTAINS(result.err, cases[i][1]);
        CONTAINS(SUCCEEDS("ferry run -- ./calls").err, ": CUDA refused work\n");
    }
    build_with_call("fake_runtime_call(\"cudaMemcpy\", CUPTI_API_ENTER, 0);"
                    "fake_call(\"cuMemcpyDtoH_v2\", &down, CUDA_ERROR_INVALID_CONTEXT), fake_download(&down);"
                    "fake_runtime_call(\"cudaMemcpy\", CUPTI_API_EXIT, 0);"
                    "fake_runtime_call(\"cudaMalloc\", CUPTI_API_EXIT, cudaErrorMemoryAllocation);"
                    "fake_call(\"cuMemcpyDtoH_v2\", &down, CUDA_ERROR_DEINITIALIZED)");
    SUCCEEDS("ferry run --budget any.budget -- ./calls");
}

TEST("cuMemcpyWithAttributesAsync is counted, and is no unknown kind of copy")
{
    NEEDS_STAND_IN();
    build_with_call("fake_call(\"cuMemcpyWithAttributesAsync\", (uint64_t[]){4096, 8192, 24, 0, 0}, 0)");
    LACKS(SUCCEEDS("ferry run --save run.json -- ./calls").err, "not in the ledger");
    /* The fake has no device memory, so both sides are the host's. */
    EQUAL(number_in(transfer_row(load_json("run.json"), "host_copy", ""), "bytes"), 24);
}

TEST("kernels that overlap on one stream count each moment once")
{
    NEEDS_STAND_IN();
    build_with_call(
        "nvtxRangePushA(\"chain\"); uint64_t t = fake_now(); for (int i = 0; i < 2; i++) {\n"
        "CUpti_ActivityKernel8 k = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = \"k\", .contextId = 1, "
        ".streamId = 7,\n"
        ".start = t + 1000 * i, .end = t + 10000 * (i + 1),\n"
        ".correlationId = fake_call(\"cuLaunchKernel_ptsz\", &(cuLaunchKernel_ptsz_params){0}, 0)};\n"
        "fake_record(&k, sizeof k); cuptiActivityFlushAll(0); } nvtxRangePop()");
    SUCCEEDS("ferry run --save run.json -- ./calls");
    EQUAL(number_in(region_row(load_json("run.json"), "chain"), "device_ns"), 20000);
}

TEST("a start/end range is kept, however many others begin before it ends")
{
    NEEDS_STAND_IN();
    build_with_call(
        "nvtxRangeId_t whole = nvtxRangeStartA(\"whole\");\n"
        "for (int i = 0; i < 10000; i++) nvtxRangeEnd(nvtxRangeStartA(\"part\")); nvtxRangeEnd(whole)");
    SUCCEEDS("ferry run -a marker --save run.json -- ./calls");
    const char *totals = SUCCEEDS("ferry report --csv --show kernels run.json").out;
    CONTAINS(totals, "whole\",marker,1,");
    CONTAINS(totals, "part\",marker,10000,");
}

TEST("nvtxRangePopPayload ends its range")
{
    NEEDS_STAND_IN();
    SKIP_UNLESS(shell("echo '#include <nvtx3/nvToolsExtPayload.h>' | $CC $CUDA_CPPFLAGS -E - | grep -q "
                      "nvtxRangePopPayload")
                        .status == 0,
                "this toolkit's NVTX has no payloads");
    write_file("payload.c", "#include \"fake_cupti.h\"\n#include <nvtx3/nvToolsExtPayload.h>\n"
                            "int main(void) { fake_start(); for (int i = 0; i < 3; i++) {\n"
                            "nvtxRangePushA(\"step\"); nvtxRangePopPayload(0, 0, 0); } return 0; }\n");
    build_with_fake("payload");
    SUCCEEDS("ferry run --save run.json -- ./payload");
    EQUAL(calls_of(load_json("run.json"), "step"), 3);
    LACKS(read_file("run.json"), "\"step\", \"step\"");
}

TEST("the time that Ferry takes to find a call's line is no part of that call")
{
    NEEDS_STAND_IN();
    build_with_call("nvtxRangePushA(\"new line\"); fake_call(\"cuCtxSynchronize_v2\", 0, 0); nvtxRangePop()");
    SUCCEEDS("ferry run --save run.json -- ./calls");
    json_t *profile = load_json("run.json");
    CHECK(number_in(region_row(profile, "new line/ferry.sync.foreign"), "total_ns") <
          number_in(region_row(profile, "new line"), "self_ns"));
}

TEST("a copy through ctypes has the script's line, also on a thread that Python does not know")
{
    NEEDS_STAND_IN();
    SKIP_UNLESS(shell("python3 -c 'import ctypes'").status == 0 &&
                    shell("echo $CFLAGS | grep -q sanitize").status != 0,
                "it needs Python, and no sanitizer");
    write_file("script.py", "import ctypes as c, sys\n"
                            "fake, libc, host = c.CDLL(sys.argv[1]), c.CDLL(None), c.c_double()\n"
                            "copy, thread = (c.c_uint64 * 3)(c.addressof(host), 4096, 8), c.c_ulong()\n"
                            "fake.fake_start()\n"
                            "fake.fake_download(copy)\n"
                            "libc.pthread_create(c.byref(thread), None, fake.fake_download, copy); "
                            "libc.pthread_join(thread, None)\n");
    SUCCEEDS("strip -o $(basename \"$BUILD\"/tests/fake/libcupti*) \"$BUILD\"/tests/fake/libcupti*");
    const char *report = SUCCEEDS("ferry run -- python3 script.py ./libcupti*").err;
    CONTAINS(report, "script.py:5\n");
    CONTAINS(report, "script.py:6\n");
}

TEST("a check fails if only NVTX loaded Ferry, as when a CUDA program finds no driver")
{
    NEEDS_STAND_IN();
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    write_file(
        "ranges.c",
        "#include <nvtx3/nvToolsExt.h>\nint main(void) { nvtxRangePushA(\"step\"), nvtxRangePop(); }\n");
    build_with_fake("ranges");
    outcome result = shell("ferry run -o none --budget any.budget -- ./ranges");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "CUDA never started");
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
