/* GPU benchmarks of Ferry against direct CUDA calls: kernel launches, uploads and downloads, SpMV against
 * cuSPARSE, timed regions against CUDA events, and the overhead of CUPTI. */
#include "measure.h"
#include "user_kernels.h"

#include <cuda_runtime.h>
#include <cusparse.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>

static ferry_context *ctx;
static cudaStream_t stream;

static void check(int error)
{
    if (error) {
        fprintf(stderr, "a CUDA call failed with %d\n", error);
        exit(EXIT_FAILURE);
    }
}

static ferry_array *filled(int64_t length)
{
    ferry_array *array;
    FERRY_CHECK(ferry_zeros(&array, ctx, FERRY_F64, 1, &length));
    FERRY_CHECK(ferry_random(array, FERRY_UNIFORM, 1, 0, nullptr));
    return array;
}

static __global__ void add(double *out, const double *a, const double *b)
{
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

static __global__ void drift_by_hand(double *x, const double *v, double dt, int64_t length)
{
    if (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < length)
        x[i] += dt * v[i];
}

/* The arrays of the launch-overhead benchmarks. Each benchmark clears `out` first, so that its checksum
 * covers only its own work. */
constexpr int SMALL = 256;
static struct {
    ferry_array *in, *out;
    double *in_data, *out_data;
} small;

static void clear_small()
{
    tags_off();
    FERRY_CHECK(ferry_fill(small.out, 0));
}

static double sum_small()
{
    double values[SMALL];
    FERRY_CHECK(ferry_to_host(values, small.out, sizeof values));
    return std::accumulate(values, values + SMALL, 0.0);
}

static void small_add()
{
    FERRY_CHECK(ferry_add(small.out, small.in, small.in));
}

static void measure_launches()
{
    small.in = filled(SMALL);
    small.out = filled(SMALL);
    small.in_data = static_cast<double *>(ferry_array_data(small.in));
    small.out_data = static_cast<double *>(ferry_array_data(small.out));
    auto bare_add = [] { add<<<1, SMALL, 0, stream>>>(small.out_data, small.in_data, small.in_data); };
    auto bare_drift = [] {
        drift_by_hand<<<1, SMALL, 0, stream>>>(small.out_data, small.in_data, STEP, SMALL);
    };
    auto small_drift = [] {
        FERRY_CHECK(ferry_launch(drift, ferry_each_row(small.out), small.out, small.in, STEP));
    };
    auto tagged = [] {
        clear_small();
        tags_on();
    };
    auto timed = [] {
        clear_small();
        tags_on();
        FERRY_CHECK(ferry_enable_device_time(true));
    };
    MEASURE(ctx, {"small add by a bare launch", bare_add, 2000, clear_small, sum_small},
            {"small add", small_add, 2000, clear_small, sum_small},
            {"small add, tags on", small_add, 2000, tagged, sum_small},
            {"small add, device times", small_add, 2000, timed, sum_small},
            {"small user's kernel by a bare launch", bare_drift, 2000, clear_small, sum_small},
            {"small user's kernel", small_drift, 2000, clear_small, sum_small},
            {"small user's kernel, device times", small_drift, 2000, timed, sum_small});
}

/* The overhead of ferry_watch_foreign. CUPTI cannot be turned off again, so this benchmark runs last, with
 * its own baseline measured immediately before. */
static void measure_watching()
{
    MEASURE(ctx, {"small add, before watching", small_add, 10000, clear_small, sum_small});
    FERRY_CHECK(ferry_watch_foreign());
    MEASURE(ctx, {"small add, watching", small_add, 10000, clear_small, sum_small});
}

static __global__ void orbit_by_hand(double *x, double *v, double dt, int64_t length)
{
    if (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < length) {
        v[i] += dt * softened_force(x[i]);
        x[i] += dt * v[i];
    }
}

static void measure_user_kernels()
{
    constexpr int64_t LENGTH = 1 << 26;
    static ferry_array *x = filled(LENGTH), *v = filled(LENGTH);
    static auto *x_data = static_cast<double *>(ferry_array_data(x)),
                *v_data = static_cast<double *>(ferry_array_data(v));
    auto reset = [] {
        FERRY_CHECK(ferry_iota(x, 0, 1.0 / LENGTH));
        FERRY_CHECK(ferry_fill(v, 0.5));
    };
    auto sum = [] { return sampled_sum(x); };
    MEASURE(ctx,
            {"user's drift", [] { FERRY_CHECK(ferry_launch(drift, ferry_each_row(x), x, v, STEP)); }, 10,
             reset, sum},
            {"user's drift by hand",
             [] { drift_by_hand<<<LENGTH / 256, 256, 0, stream>>>(x_data, v_data, STEP, LENGTH); }, 10, reset,
             sum});
    MEASURE(ctx,
            {"user's orbit", [] { FERRY_CHECK(ferry_launch(orbit, ferry_each_row(x), x, v, STEP)); }, 10,
             reset, sum},
            {"user's orbit by hand",
             [] { orbit_by_hand<<<LENGTH / 256, 256, 0, stream>>>(x_data, v_data, STEP, LENGTH); }, 10, reset,
             sum});
}

constexpr size_t COPIED = 64 << 20, COPIED_BYTES = COPIED * sizeof(double);

static double sum_of_samples(const double *values)
{
    double sum = 0;
    for (size_t i = 0; i < COPIED; i += SAMPLE_STRIDE)
        sum += values[i];
    return sum;
}

/* Each benchmark first clears the elements of its destination that the checksum samples. */
static void measure_copies()
{
    static ferry_array *array = filled(COPIED);
    static double *pageable = static_cast<double *>(host_memory(COPIED_BYTES)), *pinned;
    static void *device = ferry_array_data(array);
    check(cudaMallocHost(&pinned, COPIED_BYTES));
    auto clear_host = [] {
        for (size_t i = 0; i < COPIED; i += SAMPLE_STRIDE)
            pageable[i] = pinned[i] = 0;
    };
    auto sum_host = [] { return sum_of_samples(pageable) + sum_of_samples(pinned); };
    MEASURE(ctx,
            {"download pinned", [] { check(cudaMemcpy(pinned, device, COPIED_BYTES, cudaMemcpyDefault)); }, 1,
             clear_host, sum_host},
            {"download by cudaMemcpy",
             [] { check(cudaMemcpy(pageable, device, COPIED_BYTES, cudaMemcpyDefault)); }, 1, clear_host,
             sum_host},
            {"download", [] { FERRY_CHECK(ferry_to_host(pageable, array, COPIED_BYTES)); }, 1, clear_host,
             sum_host});
    check(cudaMemcpy(pinned, device, COPIED_BYTES, cudaMemcpyDefault));
    check(cudaMemcpy(pageable, device, COPIED_BYTES, cudaMemcpyDefault));
    auto clear_device = [] { FERRY_CHECK(ferry_fill(array, 0)); };
    auto sum_device = [] { return sampled_sum(array); };
    MEASURE(ctx,
            {"upload pinned", [] { check(cudaMemcpy(device, pinned, COPIED_BYTES, cudaMemcpyDefault)); }, 1,
             clear_device, sum_device},
            {"upload by cudaMemcpy",
             [] { check(cudaMemcpy(device, pageable, COPIED_BYTES, cudaMemcpyDefault)); }, 1, clear_device,
             sum_device},
            {"upload", [] { FERRY_CHECK(ferry_to_device(array, pageable, COPIED_BYTES)); }, 1, clear_device,
             sum_device});
}

static void *on_device(const void *data, size_t bytes)
{
    void *copy;
    check(cudaMalloc(&copy, bytes));
    check(cudaMemcpy(copy, data, bytes, cudaMemcpyDefault));
    return copy;
}

static struct {
    ferry_csr *matrix;
    ferry_array *x, *y;
    cusparseHandle_t library;
    cusparseSpMatDescr_t theirs[2];
    cusparseDnVecDescr_t their_x, their_y;
    void *buffers[2];
} product;

template <typename Call, typename Last> static void call_cusparse(Call call, int k, Last last)
{
    static const double one = 1, zero = 0;
    check(call(product.library, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, product.theirs[k], product.their_x,
               &zero, product.their_y, CUDA_R_64F, k ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1,
               last));
}

static void measure_product(const std::string &name, ferry_csr_arrays arrays)
{
    FERRY_CHECK(ferry_csr_create(&product.matrix, ctx, &arrays));
    product.x = filled(arrays.rows);
    product.y = filled(arrays.rows);
    check(cusparseCreate(&product.library));
    check(cusparseSetStream(product.library, stream));
    check(cusparseCreateDnVec(&product.their_x, arrays.rows, ferry_array_data(product.x), CUDA_R_64F));
    check(cusparseCreateDnVec(&product.their_y, arrays.rows, ferry_array_data(product.y), CUDA_R_64F));
    for (int k = 0; k < 2; k++) {
        check(cusparseCreateCsr(&product.theirs[k], arrays.rows, arrays.rows, arrays.nonzeros,
                                on_device(arrays.row_offsets, 4 * (arrays.rows + 1)),
                                on_device(arrays.column_indices, 4 * arrays.nonzeros),
                                on_device(arrays.values, 8 * arrays.nonzeros), CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        size_t bytes;
        call_cusparse(cusparseSpMV_bufferSize, k, &bytes);
        check(cudaMalloc(&product.buffers[k], bytes));
#if CUDART_VERSION >= 12040
        call_cusparse(cusparseSpMV_preprocess, k, product.buffers[k]);
#endif
    }
    auto clear = [] { FERRY_CHECK(ferry_fill(product.y, 0)); };
    auto sum = [] { return sampled_sum(product.y); };
    std::string first = name + " by cuSPARSE 1", second = name + " by cuSPARSE 2";
    MEASURE(
        ctx,
        {name.c_str(), [] { FERRY_CHECK(ferry_spmv(product.y, product.matrix, product.x)); }, 20, clear, sum},
        {first.c_str(), [] { call_cusparse(cusparseSpMV, 0, product.buffers[0]); }, 20, clear, sum},
        {second.c_str(), [] { call_cusparse(cusparseSpMV, 1, product.buffers[1]); }, 20, clear, sum});
    free_arrays(arrays);
}

static __global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

/* Time a kernel of about 50 ms. A second kernel, queued before the timed region begins, must not be charged
 * to the region. */
static void measure_timed_region()
{
    constexpr int RUNS = 5;
    const char *names[] = {"long kernel", "long kernel by CUDA events", "long kernel, FERRY_NO_SYNC"};
    double times[3][RUNS];
    cudaEvent_t before, after;
    check(cudaEventCreate(&before));
    check(cudaEventCreate(&after));
    for (int run = 0; run < RUNS; run++) {
        ferry_timing synced, unsynced;
        spin<<<1, 1, 0, stream>>>(100000000);
        FERRY_CHECK(ferry_timed_region_begin(&synced, ctx, "synced", 0));
        check(cudaEventRecord(before, stream));
        FERRY_CHECK(ferry_timed_region_begin(&unsynced, ctx, "unsynced", FERRY_NO_SYNC));
        spin<<<1, 1, 0, stream>>>(100000000);
        FERRY_CHECK(ferry_timed_region_end(&unsynced));
        check(cudaEventRecord(after, stream));
        FERRY_CHECK(ferry_timed_region_end(&synced));
        float ms;
        check(cudaEventElapsedTime(&ms, before, after));
        times[0][run] = synced.elapsed;
        times[1][run] = ms * 1e-3;
        times[2][run] = unsynced.elapsed;
    }
    for (int k = 0; k < 3; k++) {
        std::sort(times[k], times[k] + RUNS);
        print_row(names[k], times[k][2], (times[k][3] - times[k][1]) / times[k][2], NAN);
    }
}

int main()
{
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    stream = static_cast<cudaStream_t>(ferry_stream(ctx));
    measure_launches();
    measure_copies();
    measure_product("stencil product", poisson_arrays(2048));
    measure_product("uneven product", uneven_arrays(1 << 21));
    measure_user_kernels();
    measure_timed_region();
    measure_watching();
}
