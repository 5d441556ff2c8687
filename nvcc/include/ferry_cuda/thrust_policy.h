/* The execution policies of our device system for Thrust, under the names of its CUDA system. */
#ifndef FERRY_CUDA_THRUST_POLICY_H
#define FERRY_CUDA_THRUST_POLICY_H
#pragma GCC system_header

#include <thrust/detail/config.h>
#include <thrust/detail/execution_policy.h>
#include <thrust/system/cpp/detail/execution_policy.h>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {
namespace ferry_cuda {

struct tag;
template <class Derived> struct execution_policy;
template <> struct execution_policy<tag> : thrust::execution_policy<tag> { typedef tag tag_type; };
struct tag : execution_policy<tag> {};
template <class Derived> struct execution_policy : thrust::execution_policy<Derived> {
    typedef tag tag_type;
    operator tag() const { return tag(); }
};

namespace detail {

struct par_t : execution_policy<par_t> {
    cudaStream_t stream;
    bool always_waits;
    bool frees; /* an allocator of the program's is taken for a cache, which does not */
    constexpr par_t(cudaStream_t on = 0, bool waits = true, bool has_no_cache = true) : stream(on), always_waits(waits), frees(has_no_cache) {}
    par_t on(cudaStream_t other) const { return par_t(other, always_waits, frees); }
    template <class Allocator> par_t operator()(Allocator &&) const { return par_t(stream, always_waits, false); }
};

} // namespace detail

static constexpr detail::par_t par{}, par_nosync{0, false};

inline detail::par_t settings_of(const detail::par_t &policy) { return policy; }
template <class Policy> detail::par_t settings_of(const Policy &) { return par; }

/** The system of a copy between the host and the device. */
template <bool ToDevice> struct crossing : thrust::execution_policy<crossing<ToDevice>> { cudaStream_t stream; };

template <class Host, class Device> crossing<true> select_system(const cpp::execution_policy<Host> &, const execution_policy<Device> &device)
{ crossing<true> made; return made.stream = settings_of(static_cast<const Device &>(device)).stream, made; }
template <class Device, class Host> crossing<false> select_system(const execution_policy<Device> &device, const cpp::execution_policy<Host> &)
{ crossing<false> made; return made.stream = settings_of(static_cast<const Device &>(device)).stream, made; }

} // namespace ferry_cuda

namespace cuda {
using ferry_cuda::execution_policy;
using ferry_cuda::par;
using ferry_cuda::par_nosync;
using ferry_cuda::tag;
} // namespace cuda
} // namespace system

namespace cuda {
using namespace system::cuda;
}
THRUST_NAMESPACE_END
/* clang-format on */

#endif
