/* Tests user code with separate host and CUDA versions (FERRY_PAIR and ferry_run_routine), the report when
 * two versions disagree, and the fallback for host-only kernels. */
#include "support/fixtures.h"

static void reverse_on_host(double *out, const double *in, int32_t length)
{
    FERRY_REGION("inside the pair", "app");
    for (int32_t i = 0; i < length; i++)
        out[i] = in[length - 1 - i];
}

static const char reverse_source[] =
    "template <typename T> __global__ void reverse(T *out, const T *in, int length) {\n"
    "    extern __shared__ double staged[];\n"
    "    int thread = threadIdx.y * blockDim.x + threadIdx.x;\n"
    "    staged[thread] = in[thread];\n"
    "    __syncthreads();\n"
    "    out[thread] = staged[length - 1 - thread];\n"
    "}\n";

FERRY_PAIR(reverse, reverse_on_host, FERRY_CUDA_SOURCE(reverse<double>, reverse_source),
           FERRY_OUT(double, out), FERRY_IN(double, in), FERRY_VALUE(int32_t, length));

TEST("a pair runs its host function or its CUDA source, with its own blocks and shared memory")
{
    ferry_array *in = VECTOR(FERRY_F64, 1, 2, 3, 4), *out = zeros(FERRY_F64, SHAPE(4));
    ferry_items items = ferry_blocks(ctx, 1, 2, 64 << 10);
    items.block[1] = 2;
    OK(ferry_enable_tags("app"));
    OK(ferry_set_region_flags(FERRY_SYNC_END)); /* a wait inside the host function must not deadlock */
    OK(ferry_launch(reverse, items, out, in, 4));
    VALUES(out, 4, 3, 2, 1);
}

static void reverse_long(double *out, const double *in, int64_t length)
{
    reverse_on_host(out, in, (int32_t)length);
}

FERRY_PAIR(misdeclared, reverse_long, FERRY_CUDA_SOURCE(reverse<double>, reverse_source),
           FERRY_OUT(double, out), FERRY_IN(double, in), FERRY_VALUE(int64_t, length));
FERRY_PAIR(not_compiled, reverse_on_host, FERRY_CUDA_KERNEL(reverse_on_device), FERRY_OUT(double, out),
           FERRY_IN(double, in), FERRY_VALUE(int32_t, length));

TEST("a CUDA kernel that is missing, or has other parameters than its pair, is refused")
{
    SKIP_UNLESS(on_backend("cuda"), "only a GPU loads the CUDA half");
    ferry_array *x = zeros(FERRY_F64, SHAPE(4));
    FAILS(FERRY_ERR_ARGUMENT, "length of misdeclared has 8 bytes on the host, but 4",
          ferry_launch(misdeclared, ferry_each_row(x), x, x, 4));
    FAILS(FERRY_ERR_UNAVAILABLE, "pair.c with nvcc", ferry_launch(not_compiled, ferry_each_row(x), x, x, 4));
}

FERRY_KERNELS_BEGIN(two_faced);
#ifndef __CUDACC_RTC__
FERRY_KERNEL(longer_on_device, i, FERRY_OUT(double, y))
#else
FERRY_KERNEL(longer_on_device, i, FERRY_OUT(double, y), FERRY_VALUE(double, unused))
#endif
{
    y[i] = 0;
}
FERRY_KERNELS_END(two_faced);

TEST("a kernel that an #ifdef gives more parameters on the device is refused")
{
    SKIP_UNLESS(on_backend("cuda"), "only a GPU loads the CUDA half");
    ferry_array *y = zeros(FERRY_F64, SHAPE(4));
    FAILS(FERRY_ERR_ARGUMENT, "has more", ferry_launch(longer_on_device, ferry_each_row(y), y));
}

TEST("a kernel and a routine that nvcc compiled run through the gate")
{
    SKIP_UNLESS(is_built("tests/pairs"), "built without CUDA");
    outcome result = SUCCEEDS("ferry run --device-time --save run.json -- $BUILD/tests/pairs");
    CONTAINS(result.out, "the pair gives 6, the routine 24, the single body 25");
    EQUAL(calls_of(load_json("run.json"), "ferry.kernel.doubling"), 2);
}

/* Writes x only on every other call, so that two runs differ: in two elements by more than the test's
 * tolerance, and in a third by less. */
static void count_runs(double *x, double *other)
{
    static int runs;
    other[0] = NAN;
    if (runs++ % 2 == 0)
        x[1] = 1.5, x[4] = 9, x[5] = 1e-9;
}

FERRY_PAIR(unreliable, count_runs,
           FERRY_CUDA_SOURCE(unreliable,
                             "__global__ void unreliable(double *x, double *other) { other[0] = NAN; }"),
           FERRY_INOUT(double, x), FERRY_OUT(double, other));

TEST("a disagreement names the first and the worst element, within the tolerance")
{
    ferry_array *x = array_of(FERRY_F64, SHAPE(2, 3), (double[]){1, 1, 1, 1, 1, 0});
    ferry_agreement agreement = {sizeof agreement};
    ferry_agreement_options options = {sizeof options, .atol = 1e-6};
    FAILS(FERRY_ERR_MISMATCH, "differs from host: 2 elements differ. The first: x[0,1] is 1",
          ferry_check_agreement(&agreement, &options, unreliable, ferry_each(ctx, 1), x,
                                zeros(FERRY_F64, 0, NULL)));
    CONTAINS(ferry_last_error(), "The worst: x[1,1]");
    EQUAL(agreement.differing, 2);
    EQUAL(agreement.first.index, 1);
    EQUAL(agreement.worst.index, 4);
    EQUAL(fabs(agreement.worst.value - agreement.worst.reference), 8);
}

FERRY_KERNEL(outside, i, FERRY_INOUT(double, y), FERRY_IN(double, x))
{
    y[i] += x[i];
}

TEST("a host-only kernel on a device is an error, or with the fallback a ledger entry for each copy")
{
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 3), *y = VECTOR(FERRY_F64, 10, 20, 30);
    ferry_counter *counted = counter();
    if (!on_backend("host"))
        FAILS(FERRY_ERR_UNAVAILABLE, "is a host-only kernel", ferry_launch(outside, ferry_each_row(y), y, x));
    OK(ferry_allow_fallback(ctx, true));
    int line = __LINE__ + 1;
    OK(ferry_launch(outside, ferry_each_row(y), y, x));
    ferry_counter_stop(counted);
    VALUES(y, 11, 22, 33);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), on_backend("host") ? 0 : 3);
    for (size_t i = 0; i < ferry_counter_rows(counted); i++) {
        ferry_transfer_row row = row_at(counted, i);
        CHECK(row.reason == FERRY_REASON_FALLBACK && row.site.line == line);
        EQUAL(row.bytes, row.kind == FERRY_TO_HOST ? 48 : 24);
    }
}

typedef struct {
    double *data, by;
} scaling;

static void scale_on_host(void *arguments)
{
    const scaling *scale = arguments;
    scale->data[0] *= scale->by;
}

TEST("a host routine reaches sim's memory, in queue order, also in a graph")
{
    ferry_array *x = VECTOR(FERRY_F64, 1);
    scaling scale = {ferry_array_data(x), 3};
    if (on_backend("cuda")) {
        FAILS(FERRY_ERR_UNAVAILABLE, "has no CUDA routine",
              ferry_run_routine(ctx, "scale", scale_on_host, NULL, &scale, sizeof scale));
        return;
    }
    ferry_counter *counted = counter();
    ferry_graph *graph;
    OK(ferry_binary_scalar(x, FERRY_ADD, x, 1));
    OK(ferry_run_routine(ctx, "scale", scale_on_host, NULL, &scale, sizeof scale));
    OK(ferry_capture_begin(ctx));
    OK(ferry_run_routine(ctx, "scale", scale_on_host, NULL, &scale, sizeof scale));
    OK(ferry_capture_end(&graph, ctx));
    scale.by = 0;
    OK(ferry_replay(graph));
    ferry_graph_free(graph);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    VALUES(x, 18);
}

TEST("a shape that a GPU refuses is refused on every backend, and the largest that it takes runs")
{
    ferry_array *in = array_of(FERRY_F64, SHAPE(64), random_reals(64)), *out = zeros(FERRY_F64, SHAPE(64));
    ferry_items items = ferry_blocks(ctx, 1, 1, 512);
    items.block[2] = 128; /* the limits are those of the CUDA programming guide's table */
    FAILS(FERRY_ERR_ARGUMENT, "1 by 1 by 128 has more than 64 threads in z",
          ferry_launch(reverse, items, out, in, 1));
    items.block[2] = 64;
    OK(ferry_launch(reverse, items, out, in, 1));
    items.grid[2] = 65536;
    FAILS(FERRY_ERR_ARGUMENT, "larger than CUDA allows", ferry_launch(reverse, items, out, in, 1));
    FAILS(FERRY_ERR_ARGUMENT, "1048576 bytes of shared memory",
          ferry_launch(reverse, ferry_blocks(ctx, 1, 64, 1 << 20), out, in, 64));
    FAILS(FERRY_ERR_ARGUMENT, "at most 232448",
          ferry_launch(reverse, ferry_blocks(ctx, 1, 64, 232449), out, in, 64));
    if (!on_backend("cuda")) /* many GPUs have less */
        OK(ferry_launch(reverse, ferry_blocks(ctx, 1, 64, 232448), out, in, 64));
}

TEST("a pair whose input is its output reads a copy")
{
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 3, 4);
    OK(ferry_launch(reverse, ferry_blocks(ctx, 1, 4, 32), x, x, 4));
    VALUES(x, 4, 3, 2, 1);
    OK(ferry_check_agreement(NULL, NULL, reverse, ferry_blocks(ctx, 1, 1, 8), x, x, 1));
}
