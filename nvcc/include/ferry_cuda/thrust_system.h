/* Our device system for Thrust. An algorithm is Thrust's sequential one, run as device code, followed by the
 * copies and waits that its CUDA version makes. Those were counted on a GPU, with Thrust 3.0. */
#ifndef FERRY_CUDA_THRUST_SYSTEM_H
#define FERRY_CUDA_THRUST_SYSTEM_H
#pragma GCC system_header

#include "pairwise.h"
#include "thrust_error.h"
#include "thrust_policy.h"

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/detail/seq.h>
#include <thrust/distance.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <exception>
#include <initializer_list>
#include <memory>
#include <vector>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {
namespace ferry_cuda {

inline bool is_device_code() { return ferry_cuda_this_block_.is_running; }

template <class Policy> void *malloc(execution_policy<Policy> &, std::size_t bytes)
{
    void *memory = nullptr;
    if (is_device_code())
        return ::operator new(bytes);
    if (cudaMalloc(&memory, bytes) != cudaSuccess)
        throw (cudaGetLastError(), std::bad_alloc());
    return memory;
}

template <class Policy, class Pointer> void free(execution_policy<Policy> &, Pointer memory)
{ is_device_code() ? ::operator delete(thrust::raw_pointer_cast(memory)) : check(cudaFree(thrust::raw_pointer_cast(memory))); }

/** Run a function now, as a kernel of this name. */
template <class Work> void run_now(const char *name, cudaStream_t stream, Work work)
{
    struct call { Work &work; std::exception_ptr thrown; } made{work, nullptr};
    check(ferry_cuda_run_serial_(name, [](void *asked) {
        try { ((call *)asked)->work(); } catch (...) { ((call *)asked)->thrown = std::current_exception(); }
    }, &made, 0, stream));
    if (made.thrown)
        std::rethrow_exception(made.thrown);
}

/** What a CUDA algorithm does on the host after its kernels. Each download is followed by a wait. */
enum host_step {
    sync_unless_nosync, /* a wait that par_nosync leaves out */
    sync_stream,
    free_temporary,     /* which waits, unless the policy has an allocator of its own */
    download_int32,
    download_int64,
    download_result,
    download_item,      /* with its index */
    download_two_items,
};
typedef std::initializer_list<host_step> host_steps;

inline std::size_t downloaded_bytes(host_step step, std::size_t result_bytes, std::size_t item_bytes)
{
    std::size_t indexed_bytes = (item_bytes + 7) / 8 * 8 + 8;
    switch (step) {
    case download_int32: return 4;
    case download_int64: return 8;
    case download_result: return result_bytes;
    case download_item: return indexed_bytes;
    case download_two_items: return 2 * indexed_bytes;
    default: return 0;
    }
}

inline void run_host_step(host_step step, detail::par_t policy, std::size_t bytes)
{
    char *temporary = nullptr;
    if (step == free_temporary && policy.frees) {
        check(cudaMalloc(&temporary, 1));
        check(cudaFree(temporary));
    }
    if (step == free_temporary || (step == sync_unless_nosync && !policy.always_waits))
        return;
    std::vector<char> on_host(bytes);
    if (bytes) {
        check(cudaMallocAsync(&temporary, bytes, policy.stream));
        check(cudaMemcpyAsync(on_host.data(), temporary, bytes, cudaMemcpyDefault, policy.stream));
    }
    check(cudaStreamSynchronize(policy.stream));
    check(cudaFreeAsync(temporary, policy.stream));
}

template <class Iterator> using value_of = typename std::remove_cv<typename std::iterator_traits<Iterator>::value_type>::type;

/* An algorithm's first two arguments are a range, or its start and its length. */
template <class Iterator, class... More> long long length_of(Iterator first, Iterator last, More...) { return last - first; }
template <class Iterator, class Size, class... More, class = typename std::enable_if<std::is_integral<Size>::value>::type>
long long length_of(Iterator, Size count, More...) { return count; }

/** The result of a function that may have none. */
template <class T> struct result_of {
    std::unique_ptr<T> value;
    template <class Work> void compute(Work &work) { value.reset(new T(work())); }
    T take() { return *value; }
    enum { bytes = sizeof(T) };
};
template <> struct result_of<void> {
    template <class Work> void compute(Work &work) { work(); }
    void take() {}
    enum { bytes = 0 };
};

template <class Work> auto run_algorithm(const char *name, host_steps steps, detail::par_t policy, long long length, std::size_t item_bytes, Work work)
{
    if (is_device_code())
        return work();
    result_of<decltype(work())> result;
    run_now(name, policy.stream, [&] { result.compute(work); });
    if (length > 0)
        for (host_step step : steps)
            run_host_step(step, policy, downloaded_bytes(step, result.bytes, item_bytes));
    return result.take();
}

/* The call finds Thrust's own function by its arguments, since that may not be declared yet. */
#define FERRY_CUDA_ALGORITHM_WITH_(name, length, item_bytes, ...) \
    template <class Policy, class First, class... Argument> auto name(execution_policy<Policy> &policy, First first, Argument... arguments) \
    { \
        return run_algorithm("thrust::" #name, {__VA_ARGS__}, settings_of(static_cast<Policy &>(policy)), length, item_bytes, \
                             [&] { return name(thrust::seq, first, arguments...); }); \
    }
#define FERRY_CUDA_ALGORITHM_(name, ...) FERRY_CUDA_ALGORITHM_WITH_(name, length_of(first, arguments...), sizeof(value_of<First>), __VA_ARGS__)
#define FERRY_CUDA_KERNEL_(name) FERRY_CUDA_ALGORITHM_(name, sync_unless_nosync)

/* Those that are not here are built by Thrust from these, as they are on a GPU. */
FERRY_CUDA_KERNEL_(for_each) FERRY_CUDA_KERNEL_(for_each_n) FERRY_CUDA_KERNEL_(fill) FERRY_CUDA_KERNEL_(fill_n)
FERRY_CUDA_KERNEL_(transform) FERRY_CUDA_KERNEL_(transform_if) FERRY_CUDA_KERNEL_(tabulate) FERRY_CUDA_KERNEL_(swap_ranges)
FERRY_CUDA_ALGORITHM_(adjacent_difference, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(inclusive_scan, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(exclusive_scan, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(inclusive_scan_by_key, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(exclusive_scan_by_key, sync_unless_nosync, free_temporary)
/* A sort takes its steps even for an empty range. */
FERRY_CUDA_ALGORITHM_WITH_(stable_sort, 1, 0, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_WITH_(stable_sort_by_key, 1, 0, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(merge, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(merge_by_key, sync_unless_nosync, free_temporary)
FERRY_CUDA_ALGORITHM_(min_element, sync_stream, download_item, free_temporary)
FERRY_CUDA_ALGORITHM_(max_element, sync_stream, download_item, free_temporary)
FERRY_CUDA_ALGORITHM_(minmax_element, sync_stream, download_two_items, free_temporary)
FERRY_CUDA_ALGORITHM_WITH_(find_if, length_of(first, arguments...), sizeof(bool), sync_stream, download_item, free_temporary)
FERRY_CUDA_ALGORITHM_(copy_if, sync_stream, download_int64, free_temporary)
FERRY_CUDA_ALGORITHM_(remove_if, sync_stream, download_int64, free_temporary)
FERRY_CUDA_ALGORITHM_(unique, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(unique_copy, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(unique_by_key, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(unique_by_key_copy, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(partition, sync_unless_nosync, sync_stream, download_int32, free_temporary, free_temporary)
FERRY_CUDA_ALGORITHM_(stable_partition, sync_unless_nosync, sync_stream, download_int32, free_temporary, free_temporary, sync_unless_nosync)
FERRY_CUDA_ALGORITHM_(stable_partition_copy, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(reduce_by_key, sync_stream, download_int32, free_temporary)
FERRY_CUDA_ALGORITHM_(set_union, sync_stream, download_int64, free_temporary)
FERRY_CUDA_ALGORITHM_(set_intersection, sync_stream, download_int64, free_temporary)
FERRY_CUDA_ALGORITHM_(set_difference, sync_stream, download_int64, free_temporary)
FERRY_CUDA_ALGORITHM_(set_symmetric_difference, sync_stream, download_int64, free_temporary)

template <class Policy, class In, class T, class Combine> T reduce(execution_policy<Policy> &policy, In first, In last, T start, Combine combine)
{
    return run_algorithm("thrust::reduce", {sync_stream, download_result, free_temporary}, settings_of(static_cast<Policy &>(policy)), 1, 0, [&]() -> T {
        auto item = [&](long long i) -> T { return value_of<In>(first[i]); };
        if (first == last)
            return start;
        T sum = ferry_cuda_::reduce_pairwise<T>(0, last - first, item, combine);
        return combine(start, sum);
    });
}

/** Whether a copy is one cudaMemcpy. */
template <class In, class Out> using is_plain_copy =
    std::integral_constant<bool, is_contiguous_iterator<In>::value && is_contiguous_iterator<Out>::value &&
                                 std::is_same<value_of<In>, value_of<Out>>::value && std::is_trivially_copyable<value_of<In>>::value>;

template <class In, class Out> Out copy_items(In first, long long count, Out out)
{
    for (; count > 0; --count, (void)++first, ++out)
        *out = *first;
    return out;
}

inline void copy_bytes(void *to, const void *from, std::size_t bytes, cudaStream_t stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    check(cudaStreamSynchronize(stream));
}

template <class System, class In, class Out> Out copy_by(System system, In first, long long count, Out out, std::true_type)
{
    copy_bytes(thrust::raw_pointer_cast(&*out), thrust::raw_pointer_cast(&*first), count * sizeof(value_of<In>), system.stream);
    return out + count;
}

template <class In, class Out> Out copy_by(detail::par_t policy, In first, long long count, Out out, std::false_type)
{ return run_algorithm("thrust::copy", {sync_unless_nosync}, policy, count, 0, [&] { return copy_items(first, count, out); }); }

/* Other copies between host and device pass through an array on each side. */
template <bool ToDevice, class In, class Out> Out copy_by(crossing<ToDevice> system, In first, long long count, Out out, std::false_type)
{
    typedef value_of<In> T;
    tag device;
    std::vector<char> bytes(count * sizeof(T) + alignof(T));
    T *on_host = (T *)(bytes.data() + (0 - (uintptr_t)bytes.data()) % alignof(T)), *on_device = (T *)malloc(device, count * sizeof(T));
    auto gather = [&](T *to) { for (long long i = 0; i < count; i++, ++first) new (to + i) T(*first); };
    if (ToDevice) {
        gather(on_host);
        copy_bytes(on_device, on_host, count * sizeof(T), system.stream);
        out = copy_by(par.on(system.stream), on_device, count, out, std::false_type());
    } else {
        run_algorithm("thrust::copy", {sync_unless_nosync}, par.on(system.stream), count, 0, [&] { gather(on_device); });
        copy_bytes(on_host, on_device, count * sizeof(T), system.stream);
        out = copy_items(on_host, count, out);
    }
    free(device, on_device);
    return out;
}

template <class System, class In, class Out> Out copy_in(System system, In first, long long count, Out out)
{ return is_device_code() || count <= 0 ? copy_items(first, count, out) : copy_by(system, first, count, out, is_plain_copy<In, Out>()); }

template <bool ToDevice, class In, class Size, class Out> Out copy_n(crossing<ToDevice> system, In first, Size count, Out out)
{ return copy_in(system, first, count, out); }
template <class Policy, class In, class Size, class Out> Out copy_n(execution_policy<Policy> &policy, In first, Size count, Out out)
{ return copy_in(settings_of(static_cast<Policy &>(policy)), first, count, out); }
template <bool ToDevice, class In, class Out> Out copy(crossing<ToDevice> system, In first, In last, Out out)
{ return copy_in(system, first, thrust::distance(first, last), out); }
template <class Policy, class In, class Out> Out copy(execution_policy<Policy> &policy, In first, In last, Out out)
{ return copy_in(settings_of(static_cast<Policy &>(policy)), first, last - first, out); }

/* One element: `v[i] = x`, `v[i] = w[k]` and `x = v[i]`. */
template <class System, class To, class From> void assign_in(System system, To to, From from)
{
    if (is_device_code())
        *thrust::raw_pointer_cast(to) = *thrust::raw_pointer_cast(from);
    else
        copy_by(system, thrust::raw_pointer_cast(from), 1, thrust::raw_pointer_cast(to),
                is_plain_copy<decltype(thrust::raw_pointer_cast(from)), decltype(thrust::raw_pointer_cast(to))>());
}
template <bool ToHost, class To, class From> void assign_value(crossing<ToHost> &system, To to, From from)
{ crossing<!ToHost> turned; turned.stream = system.stream, assign_in(turned, to, from); }
template <class Policy, class To, class From> void assign_value(execution_policy<Policy> &policy, To to, From from)
{ assign_in(settings_of(static_cast<Policy &>(policy)), to, from); }

template <class Policy, class Pointer> value_of<Pointer> get_value(execution_policy<Policy> &policy, Pointer from)
{
    typedef value_of<Pointer> T;
    if (is_device_code())
        return *thrust::raw_pointer_cast(from);
    alignas(T) char bytes[sizeof(T)];
    copy_bytes(bytes, thrust::raw_pointer_cast(from), sizeof(T), settings_of(static_cast<Policy &>(policy)).stream);
    return *reinterpret_cast<T *>(bytes);
}

template <class Policy, class A, class B> void iter_swap(execution_policy<Policy> &policy, A a, B b)
{
    run_algorithm("thrust::iter_swap", {sync_unless_nosync}, settings_of(static_cast<Policy &>(policy)), 1, 0,
                  [&] { std::swap(*thrust::raw_pointer_cast(a), *thrust::raw_pointer_cast(b)); });
}

} // namespace ferry_cuda
} // namespace system
THRUST_NAMESPACE_END
/* clang-format on */

#endif
