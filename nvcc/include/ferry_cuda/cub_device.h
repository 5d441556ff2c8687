/* CUB's device-wide primitives. Each is queued on its stream as one serial kernel, and as on a GPU it neither
 * copies nor waits. */
#ifndef FERRY_CUDA_CUB_DEVICE_H
#define FERRY_CUDA_CUB_DEVICE_H
#pragma GCC system_header

#include "cub_block.h"
#include "pairwise.h"

/* clang-format off */
namespace cub {

template <class T> struct DoubleBuffer {
    T *d_buffers[2];
    int selector;
    DoubleBuffer(T *current = nullptr, T *other = nullptr) : d_buffers{current, other}, selector(0) {}
    T *Current() { return d_buffers[selector]; }
    T *Alternate() { return d_buffers[selector ^ 1]; }
};

/** Without storage, a call only says how much it needs. */
template <class Work> cudaError_t queue_(const char *name, void *storage, size_t &bytes, cudaStream_t stream, Work work)
{
    if (!storage)
        return bytes = 256, cudaSuccess;
    return ferry_cuda_run_serial_(name, [](void *queued) { (*(Work *)queued)(); }, &work, sizeof work, stream);
}

template <class Iterator> using value_ = typename std::remove_cv<typename std::iterator_traits<Iterator>::value_type>::type;
/** The output's type, unless it has none. */
template <class In, class Out> using result_ = typename std::conditional<std::is_void<value_<Out>>::value, value_<In>, value_<Out>>::type;

template <class In, class Combine, class T> T reduce_(In in, long long first, long long end, Combine combine, T start)
{
    typedef typename std::decay<decltype(combine(start, std::declval<value_<In>>()))>::type Sum;
    auto item = [&](long long i) -> Sum { return value_<In>(in[i]); };
    return first < end ? combine(start, ferry_cuda_::reduce_pairwise<Sum>(first, end, item, combine)) : start;
}

#define FERRY_CUDA_STORAGE_ void *storage, size_t &bytes
#define FERRY_CUDA_QUEUE_(name, ...) return queue_("cub::" name, storage, bytes, stream, [=]() mutable { __VA_ARGS__; })

struct DeviceReduce {
    template <class In, class Out, class Combine, class T>
    static cudaError_t Reduce(FERRY_CUDA_STORAGE_, In in, Out out, long long count, Combine combine, T start, cudaStream_t stream = 0)
    { FERRY_CUDA_QUEUE_("DeviceReduce", *out = reduce_(in, 0, count, combine, start)); }
#define FERRY_CUDA_REDUCTION_(name, start) \
    template <class In, class Out> static cudaError_t name(FERRY_CUDA_STORAGE_, In in, Out out, long long count, cudaStream_t stream = 0) \
    { return Reduce(storage, bytes, in, out, count, cub::name(), start, stream); }
    FERRY_CUDA_REDUCTION_(Sum, (result_<In, Out>()))
    FERRY_CUDA_REDUCTION_(Min, (std::numeric_limits<value_<In>>::max)())
    FERRY_CUDA_REDUCTION_(Max, std::numeric_limits<value_<In>>::lowest())
#define FERRY_CUDA_EXTREME_(name, find) \
    template <class In, class Out> static cudaError_t name(FERRY_CUDA_STORAGE_, In in, Out out, int count, cudaStream_t stream = 0) \
    { FERRY_CUDA_QUEUE_("DeviceReduce", int at = std::find(in, in + count) - in; *out = value_<Out>{count ? at : 1, count ? value_<In>(in[at]) : value_<In>()}); }
    FERRY_CUDA_EXTREME_(ArgMin, min_element) FERRY_CUDA_EXTREME_(ArgMax, max_element)
};

struct DeviceSegmentedReduce {
    template <class In, class Out, class First, class End, class Combine, class T>
    static cudaError_t Reduce(FERRY_CUDA_STORAGE_, In in, Out out, int count, First firsts, End ends, Combine combine, T start, cudaStream_t stream = 0)
    { FERRY_CUDA_QUEUE_("DeviceSegmentedReduce", for (int i = 0; i < count; i++) out[i] = reduce_(in, firsts[i], ends[i], combine, start)); }
#define FERRY_CUDA_SEGMENTED_(name, start) \
    template <class In, class Out, class First, class End> \
    static cudaError_t name(FERRY_CUDA_STORAGE_, In in, Out out, int count, First firsts, End ends, cudaStream_t stream = 0) \
    { return Reduce(storage, bytes, in, out, count, firsts, ends, cub::name(), start, stream); }
    FERRY_CUDA_SEGMENTED_(Sum, (result_<In, Out>()))
    FERRY_CUDA_SEGMENTED_(Min, (std::numeric_limits<value_<In>>::max)())
    FERRY_CUDA_SEGMENTED_(Max, std::numeric_limits<value_<In>>::lowest())
};

struct DeviceScan {
    template <class In, class Out, class Combine, class T>
    static cudaError_t ExclusiveScan(FERRY_CUDA_STORAGE_, In in, Out out, Combine combine, T sum, long long count, cudaStream_t stream = 0)
    { FERRY_CUDA_QUEUE_("DeviceScan", for (long long i = 0; i < count; i++) { value_<In> item = in[i]; out[i] = sum; sum = combine(sum, item); }); }
    template <class In, class Out, class Combine>
    static cudaError_t InclusiveScan(FERRY_CUDA_STORAGE_, In in, Out out, Combine combine, long long count, cudaStream_t stream = 0)
    { FERRY_CUDA_QUEUE_("DeviceScan", value_<In> sum{}; for (long long i = 0; i < count; i++) out[i] = sum = i ? combine(sum, value_<In>(in[i])) : value_<In>(in[i])); }
    template <class In, class Out> static cudaError_t ExclusiveSum(FERRY_CUDA_STORAGE_, In in, Out out, long long count, cudaStream_t stream = 0)
    { return ExclusiveScan(storage, bytes, in, out, Sum(), decltype(value_<In>() + value_<In>())(), count, stream); }
    template <class In, class Out> static cudaError_t InclusiveSum(FERRY_CUDA_STORAGE_, In in, Out out, long long count, cudaStream_t stream = 0)
    { return InclusiveScan(storage, bytes, in, out, Sum(), count, stream); }
    template <class Data> static cudaError_t ExclusiveSum(FERRY_CUDA_STORAGE_, Data data, long long count, cudaStream_t stream = 0)
    { return ExclusiveSum(storage, bytes, data, data, count, stream); }
    template <class Data> static cudaError_t InclusiveSum(FERRY_CUDA_STORAGE_, Data data, long long count, cudaStream_t stream = 0)
    { return InclusiveSum(storage, bytes, data, data, count, stream); }
};

/** A partition puts the items that are not chosen at the end, last first. */
template <bool KeepsRest> struct selection_ {
#define FERRY_CUDA_SELECT_(is_chosen) \
    FERRY_CUDA_QUEUE_("DeviceSelect", long long kept = 0; for (long long i = 0; i < count; i++) { \
        value_<In> item = in[i]; \
        if (is_chosen) out[kept++] = item; else if (KeepsRest) out[count - 1 - (i - kept)] = item; } *chosen = kept)
    template <class In, class Flags, class Out, class Count>
    static cudaError_t Flagged(FERRY_CUDA_STORAGE_, In in, Flags flags, Out out, Count chosen, long long count, cudaStream_t stream = 0)
    { FERRY_CUDA_SELECT_(flags[i]); }
    template <class In, class Out, class Count, class Test>
    static cudaError_t If(FERRY_CUDA_STORAGE_, In in, Out out, Count chosen, long long count, Test test, cudaStream_t stream = 0)
    { FERRY_CUDA_SELECT_(test(item)); }
    template <class In, class Out, class Count>
    static cudaError_t Unique(FERRY_CUDA_STORAGE_, In in, Out out, Count chosen, long long count, cudaStream_t stream = 0)
    { FERRY_CUDA_SELECT_(i == 0 || !(item == in[i - 1])); }
};
typedef selection_<false> DeviceSelect;
typedef selection_<true> DevicePartition;

struct DeviceRunLengthEncode {
    template <class In, class Out, class Lengths, class Count>
    static cudaError_t Encode(FERRY_CUDA_STORAGE_, In in, Out out, Lengths lengths, Count runs, long long count, cudaStream_t stream = 0)
    {
        FERRY_CUDA_QUEUE_("DeviceRunLengthEncode", long long run = 0; for (long long i = 0, first = 0; i < count; i++)
            if (i + 1 == count || !(in[i + 1] == in[i])) out[run] = in[i], lengths[run++] = i + 1 - first, first = i + 1;
            *runs = run);
    }
};

struct DeviceHistogram {
    template <class In, class Counter, class Level>
    static cudaError_t HistogramEven(FERRY_CUDA_STORAGE_, In in, Counter *bins, int levels, Level low, Level high, long long count, cudaStream_t stream = 0)
    {
        FERRY_CUDA_QUEUE_("DeviceHistogram", std::fill(bins, bins + levels - 1, 0); for (long long i = 0; i < count; i++)
            if (in[i] >= low && in[i] < high) bins[int((double(in[i]) - low) * (levels - 1) / (double(high) - low))]++);
    }
};

struct DeviceRadixSort {
#define FERRY_CUDA_BITS_ long long count, int first_bit = 0, int end_bit = 8 * sizeof(K), cudaStream_t stream = 0
#define FERRY_CUDA_RADIX_SORTS_(order, descends) \
    template <class K, class V> static cudaError_t SortPairs##order(FERRY_CUDA_STORAGE_, const K *keys, K *sorted, const V *values, V *moved, FERRY_CUDA_BITS_) \
    { FERRY_CUDA_QUEUE_("DeviceRadixSort", sort(keys, sorted, values, moved, count, {first_bit, end_bit, descends})); } \
    template <class K> static cudaError_t SortKeys##order(FERRY_CUDA_STORAGE_, const K *keys, K *sorted, FERRY_CUDA_BITS_) \
    { return SortPairs##order(storage, bytes, keys, sorted, keys, sorted, count, first_bit, end_bit, stream); } \
    template <class K, class V> static cudaError_t SortPairs##order(FERRY_CUDA_STORAGE_, DoubleBuffer<K> &keys, DoubleBuffer<V> &values, FERRY_CUDA_BITS_) \
    { return SortPairs##order(storage, bytes, keys.Current(), keys.Current(), values.Current(), values.Current(), count, first_bit, end_bit, stream); } \
    template <class K> static cudaError_t SortKeys##order(FERRY_CUDA_STORAGE_, DoubleBuffer<K> &keys, FERRY_CUDA_BITS_) \
    { return SortPairs##order(storage, bytes, keys, keys, count, first_bit, end_bit, stream); }
    FERRY_CUDA_RADIX_SORTS_(, false) FERRY_CUDA_RADIX_SORTS_(Descending, true)

  private:
    template <class K, class V> static void sort(const K *keys, K *sorted, const V *values, V *moved, long long count, radix_order_ order)
    {
        std::vector<KeyValuePair<K, V>> pairs;
        for (long long i = 0; i < count; i++)
            pairs.push_back({keys[i], values[i]});
        std::stable_sort(pairs.begin(), pairs.end(), order);
        for (long long i = 0; i < count; i++)
            sorted[i] = pairs[i].key, moved[i] = pairs[i].value;
    }
};

/** Its blocks go back to the pool with no wait, as a cache's do. */
struct CachingDeviceAllocator {
    CachingDeviceAllocator(bool = false, bool = false) {}
    cudaError_t DeviceAllocate(void **out, size_t bytes, cudaStream_t stream = 0) { return cudaMallocAsync(out, bytes, stream); }
    cudaError_t DeviceFree(void *pointer) { return cudaFreeAsync(pointer, 0); }
};

} // namespace cub
/* clang-format on */

#endif
