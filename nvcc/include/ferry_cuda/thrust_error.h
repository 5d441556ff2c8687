/* thrust::cuda_category, with which programs throw CUDA's errors. */
#ifndef FERRY_CUDA_THRUST_ERROR_H
#define FERRY_CUDA_THRUST_ERROR_H
#pragma GCC system_header

#include <thrust/system/error_code.h>
#include <thrust/system/system_error.h>

/* clang-format off */
THRUST_NAMESPACE_BEGIN
namespace system {

inline const error_category &cuda_category()
{
    static const struct category : error_category {
        category() {}
        const char *name() const override { return "cuda"; }
        std::string message(int error) const override
        { return std::string(cudaGetErrorName(cudaError_t(error))) + ": " + cudaGetErrorString(cudaError_t(error)); }
    } the_category;
    return the_category;
}

namespace ferry_cuda {
inline void check(cudaError_t error)
{
    if (error != cudaSuccess)
        throw system_error((cudaGetLastError(), error), cuda_category());
}
} // namespace ferry_cuda

} // namespace system
using system::cuda_category;
THRUST_NAMESPACE_END
/* clang-format on */

#endif
