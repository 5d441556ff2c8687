/* Tests the CUPTI event source on a real GPU, with runtime-API, driver-API, CuPy and PyTorch programs whose
 * copies are known, and under Nsight Systems. */
#include "support/fixtures.h"

#define NEEDS_GPU() \
    SKIP_UNLESS(on_backend("cuda") && is_built("tests/fake_program"), "it needs a GPU and CUPTI")

static void expect_planted(const char *path, const char *source, int count)
{
    json_t *download = transfer_row(load_json("run.json"), "to_host", path);
    EXPECT(download, "there is no download in \"%s\": %s", path, read_file("run.json"));
    EQUAL(number_in(download, "count"), count);
    EQUAL(number_in(download, "bytes"), 8 * count);
    CONTAINS(string_in(download, "file"), source);
    EQUAL(number_in(download, "line"),
          line_with(format("tests/programs/%s", source), "planted [*]/\\|# planted"));
}

TEST("a vector addition by the runtime API is listed, and its planted cudaMemcpy found at its line")
{
    NEEDS_GPU();
    outcome brief = SUCCEEDS("ferry run --save run.json -o brief -a "
                             "kernel,memcpy,memset,runtime,driver,sync,marker -- $BUILD/tests/runtime_add");
    CONTAINS(brief.out, "the sum is 12");
    EQUAL(occurrences(brief.err, "  void vector_add<float>(float*, float const*)\n"), 12);
    EQUAL(occurrences(brief.err, "  cudaMemcpy\n"), 13);
    CONTAINS(brief.err, "\n  memset ");
    CONTAINS(brief.err, "for a context");
    expect_planted("step", "runtime_add.cu", 12);
    json_t *profile = load_json("run.json");
    EQUAL(number_in(transfer_row(profile, "to_device", ""), "count"), 1);
    EQUAL(number_in(transfer_row(profile, "device_copy", ""), "bytes"), 128);
    EQUAL(number_in(transfer_row(profile, "wait", ""), "count"), 1);
    EQUAL(number_in(region_row(profile, "step"), "launches"), 24);
    const char *detailed = SUCCEEDS("ferry run -o detailed -p range -- $BUILD/tests/runtime_add").err;
    EQUAL(occurrences(detailed, "grid 4,1,1, block 256,1,1"), 3);
    EQUAL(occurrences(detailed, "8 B from device to pageable"), 3);
}

TEST("a vector addition by the driver API and NVRTC is listed in both forms")
{
    NEEDS_GPU();
    const char *brief =
        SUCCEEDS("ferry run --save run.json -o brief -a kernel,memcpy,driver -- $BUILD/tests/driver_add").err;
    CONTAINS(brief, "  vector_add\n");
    CONTAINS(brief, "  cuLaunchKernel\n");
    expect_planted("", "driver_add.cu", 1);
    const char *detailed = SUCCEEDS("ferry run -o detailed -- $BUILD/tests/driver_add").err;
    CONTAINS(detailed, "grid 1,1,1, block 256,1,1");
    CONTAINS(detailed, "1024 B from pageable to device");
}

TEST("in a program that links Ferry, a foreign copy joins its own, and none counts twice")
{
    NEEDS_GPU();
    SUCCEEDS("PLANT=1 FERRY_FOREIGN=1 FERRY_SAVE=run.json $BUILD/tests/pairs");
    json_t *rows = json_object_get(load_json("run.json"), "transfers"), *row;
    size_t i, foreign = 0;
    json_array_foreach(rows, i, row)
    {
        EQUAL(number_in(row, "count"), 1);
        if (strcmp(string_in(row, "reason"), "foreign") == 0 && ++foreign)
            EQUAL(number_in(row, "line"), line_with("tests/programs/pairs.cu", "planted"));
    }
    EQUAL(json_array_size(rows), 5);
    EQUAL(foreign, 1);
}

static double bytes_moved(const char *kind)
{
    json_t *rows = json_object_get(load_json("run.json"), "transfers"), *row;
    size_t i;
    double bytes = 0;
    json_array_foreach(rows, i, row) bytes +=
        strcmp(string_in(row, "kind"), kind) == 0 ? (double)number_in(row, "bytes") : 0;
    return bytes;
}

TEST("the copies inside a program's own graph count at each launch, at the lines that were captured")
{
    NEEDS_GPU();
    SUCCEEDS("ferry run --save run.json -- $BUILD/tests/traffic graph");
    expect_planted("", "traffic.cu", 10);
    EQUAL(bytes_moved("to_device"), 10 * 4096);
}

TEST("managed memory's prefetches and migrations are counted")
{
    NEEDS_GPU();
    static const char *const modes[] = {"prefetch", "faults"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *report = SUCCEEDS("ferry run --save run.json -- $BUILD/tests/traffic %s", modes[i]).err;
        SKIP_UNLESS(!strstr(report, "does not report on this machine"), "this driver reports no migrations");
        double up = bytes_moved("to_device") / (10 * 16 << 20),
               down = bytes_moved("to_host") / (10 * 16 << 20);
        EXPECT(up > 0.9 && up < 1.1 && down > 0.9 && down < 1.1, "%g and %g of the bytes: %s", up, down,
               report);
        LACKS(report, "no problem found");
    }
}

TEST("a device fault is the first finding")
{
    NEEDS_GPU();
    const char *report = SUCCEEDS("ferry run -- $BUILD/tests/traffic fault").err;
    CONTAINS(report, "  1. A device fault\n");
    CONTAINS(report, "an illegal address (error 700)");
}

static void expect_scalar_reads(const char *library)
{
    SKIP_UNLESS(
        shell("python3 -c 'import importlib.util as u; assert u.find_spec(\"%s\")'", library).status == 0,
        "it is not installed");
    CONTAINS(
        SUCCEEDS("ferry run --save run.json -- python3 $SOURCE/tests/programs/array_loop.py %s", library).out,
        "the sum is 26000");
    expect_planted("step/norm", "array_loop.py", 25);
    CHECK(number_in(region_row(load_json("run.json"), "step"), "device_ns") > 0);
}

TEST("float(x) in a CuPy loop is counted exactly, at its Python line and in its range")
{
    NEEDS_GPU();
    expect_scalar_reads("cupy");
}

TEST(".item() in a PyTorch loop is too")
{
    NEEDS_GPU();
    expect_scalar_reads("torch");
}

TEST("under Nsight Systems, device times still work, and the report says that CUPTI is taken")
{
    NEEDS_GPU();
    SKIP_UNLESS(shell("command -v nsys").status == 0, "nsys is not on the path");
    SUCCEEDS("nsys profile -t cuda,nvtx -o seen -f true ferry run --device-time --foreign --save run.json -- "
             "$BUILD/examples/relax");
    CONTAINS(SUCCEEDS("nsys stats -r nvtx_sum seen.nsys-rep").out, "ferry.kernel.axpy");
    CHECK(number_in(region_row(load_json("run.json"), "step"), "device_ns") > 0);
    CONTAINS(read_file("run.json"), "another tool has it");
}
