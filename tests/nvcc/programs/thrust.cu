/* Thrust's vectors and algorithms, each in a range of its own, against the standard library's results. */
#include "check.cuh"

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

#include <algorithm>
#include <numeric>

#if THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CUDA
#error "a program must see Thrust's CUDA system"
#endif

enum { N = 10000 };

typedef thrust::device_vector<int> ints;
static const std::vector<int> input = tabulated<int>(N, [](int i) { return i * 7919 % 1000; });

struct is_odd {
    __host__ __device__ bool operator()(int x) const
    {
        return x % 2;
    }
};

struct square {
    __host__ __device__ double operator()(int x) const
    {
        return 1.0 * x * x;
    }
};

struct add_to_first {
    template <class Pair> __device__ void operator()(Pair pair) const
    {
        thrust::get<0>(pair) += thrust::get<1>(pair);
    }
};

static std::vector<int> read(const ints &values, size_t count = N)
{
    std::vector<int> host(count);
    OK(cudaMemcpy(host.data(), thrust::raw_pointer_cast(values.data()), count * sizeof(int),
                  cudaMemcpyDeviceToHost));
    return host;
}

#define ALL(range) range.begin(), range.end()

/** Run `thrust::call` on `v`, and `std::call` on a host vector `v`. Both begin as the input, and so does
 * `out`. */
#define AGREE(name, call, value)                                            \
    do {                                                                    \
        ints v = sorts ? sorted : input, out(2 * N);                        \
        long long got, expected;                                            \
        CASE(name, auto result = thrust::call; got = (value));              \
        std::vector<int> device_v = read(v), device_out = read(out, 2 * N); \
        {                                                                   \
            std::vector<int> v = sorts ? sorted : input, out(2 * N);        \
            auto result = std::call;                                        \
            expected = (value);                                             \
            CHECK(got == expected && device_out == out);                    \
            CHECK(!compares || device_v == v);                              \
        }                                                                   \
    } while (0)

static void like_the_standard_library()
{
    std::vector<int> sorted = input;
    std::sort(ALL(sorted));
    bool sorts = false, compares = true;
    AGREE("reduce", reduce(ALL(v)), result);
    AGREE("count", count(ALL(v), 19), result);
    AGREE("count_if", count_if(ALL(v), is_odd()), result);
    AGREE("inner_product", inner_product(ALL(v), v.begin(), 0LL), result);
    AGREE("max_element", max_element(ALL(v)), result - v.begin());
    AGREE("min_element", min_element(ALL(v)), result - v.begin());
    AGREE("minmax_element", minmax_element(ALL(v)), result.first - v.begin());
    AGREE("find", find(ALL(v), 500), result - v.begin());
    AGREE("find_if", find_if(ALL(v), is_odd()), result - v.begin());
    AGREE("any_of", any_of(ALL(v), is_odd()), result);
    AGREE("equal", equal(ALL(v), v.begin()), result);
    AGREE("is_sorted", is_sorted(ALL(v)), result);
    AGREE("copy", copy(ALL(v), out.begin()), result - out.begin());
    AGREE("copy_if", copy_if(ALL(v), out.begin(), is_odd()), result - out.begin());
    AGREE("remove_copy_if", remove_copy_if(ALL(v), out.begin(), is_odd()), result - out.begin());
    AGREE("transform", transform(ALL(v), out.begin(), square()), result - out.begin());
    AGREE("fill_n", fill_n(out.begin(), 9, 4), result - out.begin());
    AGREE("swap_ranges", swap_ranges(ALL(v), out.begin()), result - out.begin());
    AGREE("adjacent_difference", adjacent_difference(ALL(v), out.begin()), result - out.begin());
    AGREE("inclusive_scan", inclusive_scan(ALL(v), out.begin()), result - out.begin());
    AGREE("exclusive_scan", exclusive_scan(ALL(v), out.begin(), 3), result - out.begin());
    AGREE("stable_partition", stable_partition(ALL(v), is_odd()), result - v.begin());
    AGREE("partition_copy", partition_copy(ALL(v), out.begin(), out.begin() + N, is_odd()),
          result.first - out.begin());
    compares = false;
    AGREE("partition", partition(ALL(v), is_odd()), result - v.begin());
    AGREE("remove_if", remove_if(ALL(v), is_odd()), result - v.begin());
    AGREE("remove", remove(ALL(v), 19), result - v.begin());
    sorts = true;
    AGREE("unique", unique(ALL(v)), result - v.begin());
    AGREE("unique_copy", unique_copy(ALL(v), out.begin()), result - out.begin());
    AGREE("lower_bound", lower_bound(ALL(v), 500), result - v.begin());
    AGREE("binary_search", binary_search(ALL(v), 500), result);
    AGREE("merge", merge(ALL(v), ALL(v), out.begin()), result - out.begin());
    AGREE("set_union", set_union(ALL(v), ALL(v), out.begin()), result - out.begin());
    AGREE("set_intersection", set_intersection(ALL(v), ALL(v), out.begin()), result - out.begin());
}

static void vectors()
{
    thrust::host_vector<int> host(ALL(input));
    thrust::host_vector<double> wide;
    ints v, w;
    int item = 0;
    CASE("resize", v.resize(N, 3));
    CASE("upload", v = host);
    CASE("assign", w = v);
    CASE("write an item", v[5] = -5);
    CASE("copy an item", w[6] = v[5]);
    CASE("read an item", item = w[6]);
    CASE("download", host = w);
    CASE("download and convert", wide = w);
    CASE("upload and convert", thrust::copy(ALL(wide), v.begin()));
    CASE("push_back", v.push_back(8));
    CASE("construct and destroy", ints zeros(N));
    CASE("empty range", thrust::fill(v.begin(), v.begin(), 0); thrust::sort(v.begin(), v.begin());
         item += thrust::reduce(v.begin(), v.begin()));
    CHECK(item == -5 && host[6] == -5 && wide[7] == input[7] && read(v)[6] == -5 && v.size() == N + 1);
}

static void keys_and_iterators()
{
    std::vector<int> sorted = input;
    std::sort(ALL(sorted));
    ints keys = input, order(N), out(N), counts(N), again = input;
    thrust::counting_iterator<int> numbers(0);
    double squares = 0;
    CASE("sequence", thrust::sequence(ALL(order)));
    CASE("sort", thrust::sort(ALL(again)));
    CASE("sort_by_key", thrust::stable_sort_by_key(ALL(keys), order.begin()));
    CHECK(read(keys) == sorted && read(again) == sorted);
    again = input;
    CASE("gather", thrust::gather(ALL(order), again.begin(), out.begin()));
    CASE("sort by a comparison",
         thrust::sort(ALL(again), [] __host__ __device__(int a, int b) { return a > b; }));
    CASE("reverse", thrust::reverse(ALL(again)));
    CHECK(read(out) == sorted && read(again) == sorted);
    CASE("reduce_by_key",
         thrust::reduce_by_key(ALL(keys), thrust::make_constant_iterator(1), out.begin(), counts.begin()));
    CHECK(read(counts, 1000) == std::vector<int>(1000, 10));
    CASE("lower_bounds", thrust::lower_bound(ALL(keys), numbers, numbers + 1000, out.begin()));
    CASE("for_each", thrust::for_each_n(thrust::make_zip_iterator(thrust::make_tuple(out.begin(), numbers)),
                                        1000, add_to_first()));
    CASE("replace", thrust::replace(ALL(out), 11, -1));
    CHECK(read(out, 1000) == tabulated<int>(1000, [](int i) { return i == 1 ? -1 : 11 * i; }));
    CASE("scan_by_key",
         thrust::exclusive_scan_by_key(ALL(keys), thrust::make_constant_iterator(1), out.begin()));
    CHECK(read(out) == tabulated<int>(N, [](int i) { return i % 10; }));
    CASE("transform_scan",
         thrust::transform_inclusive_scan(ALL(keys), out.begin(), is_odd(), thrust::plus<int>()));
    CASE("transform_reduce",
         squares = thrust::transform_reduce(ALL(keys), square(), 0.0, thrust::plus<double>()));
    CASE("unique_by_key",
         CHECK(thrust::unique_by_key(ALL(keys), order.begin()).first - keys.begin() == 1000));
    CHECK(squares == 10.0 * 999 * 1000 * 1999 / 6);
    int *raw = thrust::raw_pointer_cast(out.data());
    CASE("raw pointers", thrust::fill(thrust::device, raw, raw + N, 1));
    CASE("par_nosync",
         thrust::transform(thrust::cuda::par_nosync.on(0), raw, raw + N, raw, thrust::negate<int>()));
    CASE("many floats", CHECK(thrust::reduce(thrust::device, thrust::make_constant_iterator(1.0f),
                                             thrust::make_constant_iterator(1.0f) + (1 << 25)) == 1 << 25));
    CHECK(read(out) == std::vector<int>(N, -1));
}

int main()
{
    like_the_standard_library();
    vectors();
    keys_and_iterators();
    return finish();
}
