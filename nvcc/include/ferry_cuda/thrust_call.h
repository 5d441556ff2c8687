/* What every algorithm of our device system for Thrust does around its kernel: it takes temporary memory from
 * the policy, and makes the waits and the download of the version that sim imitates. */
#ifndef FERRY_CUDA_THRUST_CALL_H
#define FERRY_CUDA_THRUST_CALL_H
#pragma GCC system_header

#include "thrust_error.h"
#include "thrust_policy.h"
#include "thrust_traffic.h"

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <vector>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {
namespace ferry_cuda {

inline bool is_device_code() { return ferry_cuda_this_block_.is_running; }
inline int imitated_version() { return ferry_cuda_thrust_version_(THRUST_VERSION); }

/** Since Thrust 3.0, par_nosync takes its memory in the order of its stream, and so frees it with no wait. */
inline bool uses_pool(settings policy) { return policy.is_nosync && imitated_version() >= 300; }

template <class Policy> void *malloc(execution_policy<Policy> &policy, std::size_t bytes)
{
    if (is_device_code())
        return ::operator new(bytes);
    void *memory = nullptr;
    settings given = settings_of(policy);
    if ((uses_pool(given) ? cudaMallocAsync(&memory, bytes, given.stream) : cudaMalloc(&memory, bytes)) != cudaSuccess)
        throw (cudaGetLastError(), std::bad_alloc());
    return memory;
}

template <class Policy, class Pointer> void free(execution_policy<Policy> &policy, Pointer pointer)
{
    void *memory = (void *)thrust::raw_pointer_cast(pointer);
    if (is_device_code())
        ::operator delete(memory);
    else if (uses_pool(settings_of(policy)))
        check(cudaFreeAsync(memory, settings_of(policy).stream));
    else
        check(cudaFree(memory));
}

/* Thrust's function of this name may not be declared yet, so a call finds it by its arguments. */
template <class T> void get_temporary_buffer();

/** Device memory from the policy, or from the program's allocator in it. */
template <class T, class Policy> class temporary {
    const thrust::detail::execution_policy_base<Policy> &policy;
    std::ptrdiff_t bytes;

  public:
    T *data = nullptr;
    temporary(execution_policy<Policy> &from, long long count, bool is_needed = true) : policy(from), bytes((count > 0 ? count : 1) * sizeof(T))
    {
        if (is_needed && !(data = (T *)thrust::raw_pointer_cast(get_temporary_buffer<char>(policy, bytes).first)))
            throw std::bad_alloc();
    }
    temporary(const temporary &) = delete;
    ~temporary()
    {
        try {
            if (data)
                return_temporary_buffer(policy, decltype(get_temporary_buffer<char>(policy, 0).first)((char *)data), bytes);
        } catch (const system_error &) { /* the device has failed, and the next call says so */
        }
    }
};

/** One call of an algorithm on `count` items. */
template <class Policy> class algorithm_call {
    enum { SPARE_BYTES = 256 };
    ferry_cuda_thrust_traffic_ traffic;
    settings given;
    temporary<char, Policy> first, second;

  public:
    algorithm_call(execution_policy<Policy> &policy, const char *algorithm, long long count, std::size_t item_bytes = 0)
        : traffic(ferry_cuda_find_thrust_traffic_(THRUST_VERSION, algorithm, count, item_bytes)), given(settings_of(policy)),
          first(policy, SPARE_BYTES + traffic.download, traffic.temporaries > 0), second(policy, SPARE_BYTES, traffic.temporaries > 1) {}

    cudaStream_t stream() const { return given.stream; }
    std::size_t odd_key_bytes() const { return traffic.odd_key_bytes; }
    bool uses_memcpy() const { return traffic.uses_memcpy; }

    /** Where the kernel puts a result that is to be downloaded. */
    template <class T = long long> T *result() const { return (T *)first.data; }

    void wait() const
    {
        for (int i = 0; i < traffic.waits + (given.is_nosync ? 0 : traffic.optional_waits); i++)
            check(ferry_cuda_library_wait_(given.stream));
    }

    /** Wait, and get the result. The bytes that are not downloaded are zeros: the high ones of a count, or all for no items. */
    template <class T = long long> T download() const
    {
        std::vector<char> bytes(traffic.download + sizeof(T));
        wait();
        if (traffic.download > 0) {
            check(cudaMemcpyAsync(bytes.data(), first.data, traffic.download, cudaMemcpyDefault, given.stream));
            check(ferry_cuda_library_wait_(given.stream));
        }
        alignas(T) char value[sizeof(T)];
        __builtin_memcpy(value, bytes.data(), sizeof(T));
        return *reinterpret_cast<T *>(value);
    }
};

/** A plain pointer in place of a contiguous iterator, so that a kernel runs as a plain loop does. */
template <class Iterator> auto unwrap_if(Iterator items, std::true_type) -> decltype(thrust::raw_pointer_cast(&*items)) { return thrust::raw_pointer_cast(&*items); }
template <class Iterator> Iterator unwrap_if(Iterator items, std::false_type) { return items; }
template <class Iterator> using is_contiguous = std::integral_constant<bool, is_contiguous_iterator<Iterator>::value>;
template <class Iterator> auto raw(Iterator items) -> decltype(unwrap_if(items, is_contiguous<Iterator>())) { return unwrap_if(items, is_contiguous<Iterator>()); }
template <class T> T *raw(T *items) { return items; }

#ifdef FERRY_CUDA_THRUST_HAS_KERNELS_
#define FERRY_CUDA_LAUNCH_(call, blocks, kernel, ...) (kernel<<<blocks, 1, 0, call.stream()>>>(__VA_ARGS__), check(cudaGetLastError()))
#else
template <class... Argument> void needs_cuda_source(Argument...)
{ static_assert(sizeof...(Argument) == 0, "as with nvcc, Thrust runs this on the device only in a CUDA source: name the file .cu, or use -x cu"); }
#define FERRY_CUDA_LAUNCH_(call, blocks, kernel, ...) needs_cuda_source(call.stream(), __VA_ARGS__)
#endif

/* Launch a kernel on `count` items, unless there are none: on one thread, or on one for each run of them. */
#define FERRY_CUDA_SERIAL_(call, kernel, count, ...) \
    ((count) > 0 ? FERRY_CUDA_LAUNCH_(call, 1, kernels::kernel, count, __VA_ARGS__) : void())
#define FERRY_CUDA_PARALLEL_(call, kernel, count, ...) \
    ((count) > 0 ? FERRY_CUDA_LAUNCH_(call, ((count) - 1) / kernels::RUN + 1, kernels::kernel, count, __VA_ARGS__) : void())

/* A kernel that calls an algorithm gets the sequential one, as on a GPU. That too is found by its arguments. */
#ifdef FERRY_CUDA_THRUST_IN_DEVICE_PASS_
#define FERRY_CUDA_UNLESS_IN_KERNEL_(name, ...) \
    if (is_device_code()) \
    return name(thrust::seq, __VA_ARGS__)
#else
#define FERRY_CUDA_UNLESS_IN_KERNEL_(name, ...) (void)0
#endif

} // namespace ferry_cuda
} // namespace system
THRUST_NAMESPACE_END
/* clang-format on */

#endif
