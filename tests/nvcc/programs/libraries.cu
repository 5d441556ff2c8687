/* CUB's primitives and cuBLAS's routines, each in a range of its own. */
#include "check.cuh"

#include <cub/cub.cuh>
#include <cublas_v2.h>

#include <algorithm>
#include <numeric>

enum { THREADS = 96, ITEMS = 3, N = THREADS * ITEMS };

static const std::vector<int> input = tabulated<int>(N, [](int i) { return i * 7919 % 101 - 30; });

struct larger {
    __host__ __device__ int operator()(int a, int b) const
    {
        return a < b ? b : a;
    }
};

struct is_positive {
    __host__ __device__ bool operator()(int x) const
    {
        return x > 0;
    }
};

__global__ void collectives(const int *in, int *scanned, int *sorted, int *results)
{
    typedef cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_TRANSPOSE> Load;
    typedef cub::BlockReduce<int, THREADS> Reduce;
    typedef cub::BlockScan<int, THREADS> Scan;
    typedef cub::BlockRadixSort<int, THREADS, ITEMS> Sort;
    __shared__ union {
        Load::TempStorage load;
        Reduce::TempStorage reduce;
        Scan::TempStorage scan;
        Sort::TempStorage sort;
    } storage;
    __shared__ cub::WarpReduce<int>::TempStorage of_warps[3];
    __shared__ cub::WarpScan<int>::TempStorage of_scans[3];
    int items[ITEMS], sums[ITEMS], total, in_warp;
    Load(storage.load).Load(in, items);
    __syncthreads();
    int most = Reduce(storage.reduce).Reduce(items, larger());
    __syncthreads();
    int some = Reduce(storage.reduce).Sum(threadIdx.x, 50);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, sums, total);
    __syncthreads();
    Sort(storage.sort).Sort(items);
    cub::BlockStore<int, THREADS, ITEMS>().Store(scanned, sums);
    cub::BlockStore<int, THREADS, ITEMS>().Store(sorted, items);
    int of_warp = cub::WarpReduce<int>(of_warps[threadIdx.x / 32]).Sum(threadIdx.x);
    cub::WarpScan<int>(of_scans[threadIdx.x / 32]).ExclusiveSum(2, in_warp);
    if (threadIdx.x == 0)
        results[0] = most, results[1] = some, results[2] = total, results[3] = of_warp;
    if (threadIdx.x == 40)
        results[4] = in_warp;
}

#define DEVICE(function, ...)                                                      \
    CASE(#function, size_t bytes = 0; OK(cub::function(NULL, bytes, __VA_ARGS__)); \
         CHECK(bytes <= storage.count); OK(cub::function(storage.data, bytes, __VA_ARGS__)))

static void cub_primitives()
{
    std::vector<int> sorted = input, scanned(N), positive;
    std::sort(sorted.begin(), sorted.end());
    std::exclusive_scan(input.begin(), input.end(), scanned.begin(), 0);
    std::copy_if(input.begin(), input.end(), std::back_inserter(positive), is_positive());
    int total = std::accumulate(input.begin(), input.end(), 0);
    device_array<int> in(input), out(N), other(N), results(5), offsets(std::vector<int>{0, 1, N});
    device_array<char> storage(1 << 20);
    collectives<<<1, THREADS>>>(in.data, out.data, other.data, results.data);
    CHECK(out.read() == scanned && other.read() == sorted);
    CHECK(results.read() == std::vector<int>{sorted.back(), 49 * 25, total, 496, 16});
    DEVICE(DeviceReduce::Sum, in.data, results.data, int(N));
    DEVICE(DeviceReduce::Min, in.data, results.data + 1, int(N));
    DEVICE(DeviceSelect::If, in.data, out.data, results.data + 2, int(N), is_positive());
    DEVICE(DeviceSegmentedReduce::Sum, in.data, results.data + 3, 2, offsets.data, offsets.data + 1);
    CHECK(results.read() ==
          std::vector<int>{total, sorted[0], int(positive.size()), input[0], total - input[0]});
    CHECK(std::equal(positive.begin(), positive.end(), out.read().begin()));
    DEVICE(DeviceScan::ExclusiveSum, in.data, out.data, int(N));
    DEVICE(DeviceRadixSort::SortKeys, in.data, other.data, int(N));
    CHECK(out.read() == scanned && other.read() == sorted);
    DEVICE(DeviceRunLengthEncode::Encode, other.data, out.data, (int *)storage.data + (1 << 17), results.data,
           int(N));
    DEVICE(DeviceHistogram::HistogramEven, in.data, results.data + 1, 3, -99, 101, int(N));
    CHECK(results.read()[0] == 101 && results.read()[2] == int(positive.size()));
}

#define BLAS(function, ...) CASE(#function, CHECK(function(__VA_ARGS__) == CUBLAS_STATUS_SUCCESS))

static void blas()
{
    cublasHandle_t handle;
    device_array<double> x(4), y(std::vector<double>{1, 1, 1, 1}), product(4), on_device(1);
    device_array<float> singles(std::vector<float>{3, -4});
    double values[] = {1, -2, 2, 4}, back[4], two = 2, zero = 0, dot, norm, sum;
    float single_norm;
    int largest;
    BLAS(cublasCreate, &handle);
    BLAS(cublasSetVector, 4, sizeof(double), values, 1, x.data, 1);
    BLAS(cublasDdot, handle, 4, x.data, 1, y.data, 1, &dot);
    BLAS(cublasDnrm2, handle, 4, x.data, 1, &norm);
    BLAS(cublasDasum, handle, 2, x.data, 2, &sum);
    BLAS(cublasIdamax, handle, 4, x.data, 1, &largest);
    BLAS(cublasSnrm2, handle, 2, singles.data, 1, &single_norm);
    CHECK(dot == 5 && fabs(norm - 5) < 1e-14 && sum == 3 && largest == 4 && fabs(single_norm - 5) < 1e-6);
    BLAS(cublasDaxpy, handle, 4, &two, x.data, -1, y.data, 1);
    BLAS(cublasDscal, handle, 2, &two, y.data, 2);
    CHECK(y.read() == std::vector<double>{18, 5, -6, 3});
    BLAS(cublasDgemm, handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 2, &two, x.data, 2, y.data, 2, &zero,
         product.data, 2);
    BLAS(cublasGetMatrix, 2, 2, sizeof(double), product.data, 2, back, 2);
    CHECK(back[0] == 12 && back[1] == -120 && back[2] == 22 && back[3] == 4);
    BLAS(cublasDcopy, handle, 4, x.data, 1, product.data, 1);
    BLAS(cublasDswap, handle, 2, product.data, 1, product.data + 2, 1);
    BLAS(cublasDgemv, handle, CUBLAS_OP_T, 2, 2, &two, x.data, 2, y.data, 1, &two, product.data, 1);
    BLAS(cublasGetVector, 2, sizeof(double), product.data, 1, back, 2);
    CHECK(back[0] == 20 && back[2] == 120);
    double a = 3, b = -4, cosine, sine, shear[] = {0, 9, 2, 0.5, 9};
    device_array<double> plane(std::vector<double>{3, -4});
    BLAS(cublasDrotg, handle, &a, &b, &cosine, &sine);
    BLAS(cublasDrot, handle, 1, plane.data, 1, plane.data + 1, 1, &cosine, &sine);
    BLAS(cublasDrotm, handle, 1, plane.data, 1, plane.data + 1, 1, shear);
    std::vector<double> turned = plane.read();
    CHECK(fabs(a + 5) < 1e-14 && fabs(b + 1 / 0.6) < 1e-14 &&
          fabs(turned[0] + 5) + fabs(turned[1] + 10) < 1e-13);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    CASE("a dot product that stays", cublasDdot(handle, 4, x.data, 1, x.data, 1, on_device.data));
    CHECK(on_device.read()[0] == 25);
    BLAS(cublasDestroy, handle);
}

int main()
{
    cub_primitives();
    blas();
    return finish();
}
