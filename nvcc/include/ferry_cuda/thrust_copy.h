/* The copies of our device system for Thrust: within the device, between it and the host, and of single
 * items.
 */
#ifndef FERRY_CUDA_THRUST_COPY_H
#define FERRY_CUDA_THRUST_COPY_H
#pragma GCC system_header

#include "thrust_call.h"
#include "thrust_kernels.h"

#include <thrust/distance.h>
#include <thrust/type_traits/is_trivially_relocatable.h>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {
namespace ferry_cuda {

using ::ferry_cuda_::value_of;

/** Whether a copy can be one cudaMemcpy. */
template <class In, class Out> using is_plain_copy =
    std::integral_constant<bool, is_contiguous<In>::value && is_contiguous<Out>::value &&
                                 std::is_same<value_of<In>, value_of<Out>>::value && is_trivially_relocatable<value_of<In>>::value>;

template <class In, class Out> bool queue_memcpy(In, long long, Out, cudaStream_t, std::false_type) { return false; }
template <class In, class Out> bool queue_memcpy(In in, long long count, Out out, cudaStream_t stream, std::true_type)
{
    if (count > 0)
        check(cudaMemcpyAsync((void *)raw(out), (const void *)raw(in), count * sizeof(value_of<In>), cudaMemcpyDefault, stream));
    return true;
}

template <class In, class Out> Out copy_items(In first, long long count, Out out)
{
    for (; count > 0; --count, (void)++first, ++out)
        *out = *first;
    return out;
}

/* One that cannot be a cudaMemcpy has the traffic of `otherwise`. */
#define FERRY_CUDA_COPY_(name, otherwise) \
    template <class Policy, class In, class Size, class Out> Out name##_n(execution_policy<Policy> &policy, In first, Size size, Out out) \
    { \
        const long long count = size; \
        if (is_device_code()) { \
            for (long long i = 0; i < count; i++) \
                kernels::name##_item(first + i, out + i); \
            return out + count; \
        } \
        algorithm_call<Policy> call(policy, is_plain_copy<In, Out>::value ? #name : #otherwise, count); \
        if (!call.uses_memcpy() || !queue_memcpy(first, count, out, call.stream(), is_plain_copy<In, Out>())) \
            FERRY_CUDA_PARALLEL_(call, name, count, raw(first), raw(out)); \
        call.wait(); \
        return out + count; \
    } \
    template <class Policy, class In, class Out> Out name(execution_policy<Policy> &policy, In first, In last, Out out) \
    { return ferry_cuda::name##_n(policy, first, last - first, out); }
FERRY_CUDA_COPY_(copy, transform)
FERRY_CUDA_COPY_(uninitialized_copy, uninitialized_copy)

template <bool ToDevice, class In, class Out> Out cross(crossing<ToDevice> system, In first, long long count, Out out, std::true_type is_plain)
{
    queue_memcpy(first, count, out, system.stream, is_plain);
    check(ferry_cuda_library_wait_(system.stream));
    return out + count;
}

/** Room on the host for items that are not constructed. */
template <class T> struct host_room {
    std::vector<char> bytes;
    explicit host_room(long long count) : bytes(count * sizeof(T) + alignof(T)) {}
    T *data() { return (T *)(bytes.data() + (0 - (uintptr_t)bytes.data()) % alignof(T)); }
};

/* Other copies between host and device pass through an array on each side. */
template <class In, class Out> Out cross(crossing<true> system, In first, long long count, Out out, std::false_type)
{
    typedef value_of<In> T;
    detail::par_t policy = par.on(system.stream);
    host_room<T> on_host(count);
    temporary<T, detail::par_t> on_device(policy, count);
    for (long long i = 0; i < count; i++, ++first)
        ::new ((void *)(on_host.data() + i)) T(*first);
    cross(system, on_host.data(), count, on_device.data, std::true_type());
    return ferry_cuda::copy_n(policy, on_device.data, count, out);
}

template <class In, class Out> Out cross(crossing<false> system, In first, long long count, Out out, std::false_type)
{
    typedef value_of<In> T;
    detail::par_t policy = par.on(system.stream);
    host_room<T> on_host(count);
    temporary<T, detail::par_t> on_device(policy, count);
    ferry_cuda::uninitialized_copy_n(policy, first, count, on_device.data);
    cross(system, on_device.data, count, on_host.data(), std::true_type());
    return copy_items(on_host.data(), count, out);
}

template <bool ToDevice, class In, class Size, class Out> Out copy_n(crossing<ToDevice> system, In first, Size count, Out out)
{
    if (is_device_code() || count <= 0)
        return copy_items(first, count, out);
    return cross(system, first, count, out, is_plain_copy<In, Out>());
}

template <bool ToDevice, class In, class Out> Out copy(crossing<ToDevice> system, In first, In last, Out out)
{ return ferry_cuda::copy_n(system, first, thrust::distance(first, last), out); }

/* One item: `v[i] = x`, `v[i] = w[k]` and `x = v[i]`. */

template <bool ToHost, class To, class From> void assign_value(crossing<ToHost> &system, To to, From from)
{
    crossing<!ToHost> turned;
    turned.stream = system.stream;
    ferry_cuda::copy_n(turned, thrust::raw_pointer_cast(from), 1, thrust::raw_pointer_cast(to));
}

template <class Policy, class To, class From> void assign_value(execution_policy<Policy> &policy, To to, From from)
{
    if (is_device_code())
        *thrust::raw_pointer_cast(to) = *thrust::raw_pointer_cast(from);
    else
        ferry_cuda::copy_n(policy, thrust::raw_pointer_cast(from), 1, thrust::raw_pointer_cast(to));
}

template <class Policy, class Pointer> value_of<Pointer> get_value(execution_policy<Policy> &policy, Pointer from)
{
    typedef value_of<Pointer> T;
    if (is_device_code())
        return *thrust::raw_pointer_cast(from);
    alignas(T) char bytes[sizeof(T)];
    crossing<false> system;
    system.stream = settings_of(policy).stream;
    cross(system, thrust::raw_pointer_cast(from), 1, (T *)bytes, std::true_type());
    return *reinterpret_cast<T *>(bytes);
}

} // namespace ferry_cuda
} // namespace system
THRUST_NAMESPACE_END
/* clang-format on */

#endif
