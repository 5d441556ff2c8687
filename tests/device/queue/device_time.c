/* Tests device timing: the device time of kernels, copies and graph replays is charged to the region that
 * queued them, with no ledger entry and no extra synchronisation. */
#include "support/fixtures.h"

static double device_figure(const char *path, const char *key)
{
    json_t *row = region_row(profile_now(), path);
    EXPECT(row, "there is no region %s", path);
    return number_in(row, key);
}

static void start_timing(void)
{
    OK(ferry_enable_tags("*"));
    OK(ferry_enable_device_time(true));
    OK(ferry_profile_reset());
}

TEST("device time goes to the region that queued the work, also after that has ended, and adds no entry")
{
    int64_t length = on_backend("cuda") ? 1 << 26 : 1 << 21;
    ferry_array *large = zeros(FERRY_F64, 1, &length), *small = zeros(FERRY_F64, SHAPE(8));
    OK(ferry_unary(large, FERRY_SIN, large));
    OK(ferry_unary(small, FERRY_SIN, small));
    OK(ferry_sync(ctx));
    start_timing();
    ferry_counter *counted = counter();
    uint64_t before = allocations();
    double start = seconds();
    for (int i = 0; i < 2; i++) {
        FERRY_REGION(i ? "light" : "heavy", "app");
        for (int k = 0; k < 4; k++)
            OK(ferry_unary(i ? small : large, FERRY_SIN, i ? small : large));
    }
    double heavy = device_figure("heavy", "device_ns"), light = device_figure("light", "device_ns");
    CHECK(light > 0 && heavy > light && heavy + light < 1e9 * (seconds() - start));
    EQUAL(device_figure("heavy/ferry.kernel.sin", "device_ns"), heavy);
    EQUAL(device_figure("heavy", "device_bytes"), 4L * 16 * length);
    EQUAL(device_figure("heavy", "launches"), 4);
    CHECK(device_figure("heavy", "peak_bytes") >= 8.0 * (double)length);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(allocations(), before);
    CHECK(number_in(profile_now(), "peak_bytes_per_second") > 1e6);
    CONTAINS(profile_text(FERRY_OUTPUT_SUMMARY), "GB/s  of peak");
}

SCENARIO(touch_without_waiting)
{
    static double value = 1;
    open_context();
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    double *pinned;
    OK(ferry_malloc_pinned((void **)&pinned, ctx, sizeof value));
    *pinned = 0;
    OK(ferry_fill(x, value));
    OK(ferry_to_host_async(pinned, x, sizeof value, ctx));
    for (int i = 0; i < 1500; i++)
        OK(ferry_fill(x, 2));
    EQUAL(*pinned, 0);
    OK(ferry_free(pinned));
}

TEST("taking device times runs none of sim's queue")
{
    SKIP_UNLESS(on_backend("sim"), "only sim's work never runs without a wait");
    CONTAINS(SUCCEEDS("FERRY_DEVICE_TIME=1 $SELF touch_without_waiting").err,
             "device is that of the work queued inside, on sim");
}

TEST("copies, sorts and empty launches have device times, through many batches and a closed stream")
{
    enum { LAUNCHES = 3000 };
    ferry_array *x = array_of(FERRY_F64, SHAPE(1000), random_reals(1000)), *y = zeros(FERRY_F64, SHAPE(1000)),
                *other;
    ferry_context *stream;
    start_timing();
    OK(ferry_open_stream(&stream, ctx));
    OK(ferry_zeros(&other, stream, FERRY_F64, SHAPE(4)));
    for (int i = 0; i < LAUNCHES; i++)
        OK(ferry_fill(other, i));
    ferry_release(other);
    ferry_close(stream);
    OK(ferry_sort_by_key(x, NULL, NULL, 0, 0));
    OK(ferry_copy(y, x));
    CHECK(values_of(y)[0] < -0.9);
    EQUAL(device_figure("ferry.kernel.fill", "launches"), LAUNCHES);
    CHECK(device_figure("ferry.kernel.sort_by_key", "device_ns") > 0);
    CHECK(device_figure("ferry.copy.to_host", "device_ns") > 0);
    EQUAL(device_figure("ferry.copy.device_copy", "device_bytes"), 16000);
}

TEST("each replay of a graph is charged to its regions, also if device times came on after the capture")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(4096)), *y = zeros(FERRY_F64, SHAPE(4096));
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    {
        FERRY_REGION("captured", "app");
        OK(ferry_binary_scalar(x, FERRY_ADD, x, 1));
        OK(ferry_copy(y, x));
    }
    OK(ferry_capture_end(&graph, ctx));
    OK(ferry_replay(graph));
    start_timing();
    for (int i = 0; i < 700; i++) {
        OK(ferry_replay(graph));
        OK(ferry_fill(y, 0));
    }
    OK(ferry_enable_device_time(false));
    OK(ferry_replay(graph));
    ferry_graph_free(graph);
    EQUAL(values_of(y)[5], 702);
    EQUAL(device_figure("captured", "launches"), 1400);
    EQUAL(device_figure("ferry.kernel.fill", "launches"), 700);
    CHECK(device_figure("captured/ferry.kernel.add", "device_ns") >= 700);
}

TEST("on a GPU, no rate is given that the timer cannot resolve, as for a solver's iterations after it has "
     "converged")
{
    SKIP_UNLESS(on_backend("cuda"), "it needs a GPU");
    SUCCEEDS("ferry run --device-time --save run.json -- $BUILD/examples/solve");
    json_t *rows = json_object_get(load_json("run.json"), "regions"), *row;
    size_t i, timed = 0;
    json_array_foreach(rows, i, row)
    {
        double ns = json_number_value(json_object_get(row, "device_ns")),
               bytes = json_number_value(json_object_get(row, "device_bytes"));
        timed += ns > 0;
        EXPECT(bytes <= 12000 * ns, "row %zu moved %g bytes in %g ns", i, bytes,
               ns); /* faster than any cache */
    }
    CHECK(timed > 0);
}

TEST("on a GPU, loading a kernel's code in its first launch is shown as set-up")
{
    SKIP_UNLESS(on_backend("cuda"), "it needs a GPU");
    SUCCEEDS("CUDA_MODULE_LOADING=LAZY ferry run --device-time --save run.json -- $BUILD/examples/landau");
    CONTAINS(read_file("run.json"), "\"ferry.setup.first_launches\"], \"tag\": \"ferry.setup\"");
}

TEST("without device times, a saved row has none")
{
    SUCCEEDS("ferry run --save run.json -- $BUILD/examples/relax");
    CHECK(!json_object_get(region_row(load_json("run.json"), "step"), "device_ns"));
}
