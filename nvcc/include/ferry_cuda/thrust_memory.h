/* Where Thrust's vectors get their memory. */
#ifndef FERRY_CUDA_THRUST_MEMORY_H
#define FERRY_CUDA_THRUST_MEMORY_H
#pragma GCC system_header

#include "thrust_system.h"

#include <thrust/detail/pointer.h>
#include <thrust/mr/memory_resource.h>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {
namespace ferry_cuda {

struct memory_resource final : mr::memory_resource<thrust::pointer<void, tag>> {
    pointer do_allocate(std::size_t bytes, std::size_t = 0) override { tag device; return pointer(malloc(device, bytes)); }
    void do_deallocate(pointer memory, std::size_t, std::size_t) override { cudaFree(memory.get()); }
};

/* Thrust names these two, for the universal vectors that we do not have. */
struct universal_memory_resource;
struct universal_host_pinned_memory_resource;

} // namespace ferry_cuda
} // namespace system
THRUST_NAMESPACE_END
/* clang-format on */

#endif
