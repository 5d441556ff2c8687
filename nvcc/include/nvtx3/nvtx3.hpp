/* The scoped ranges of NVTX's C++ interface, in the default domain. */
#ifndef FERRY_CUDA_NVTX_HPP
#define FERRY_CUDA_NVTX_HPP
#pragma GCC system_header

#include "nvToolsExt.h"

#include <memory>
#include <string>

namespace nvtx3
{

struct scoped_range {
    explicit scoped_range(const std::string &name)
    {
        nvtxRangePushA(name.c_str());
    }
    scoped_range(const scoped_range &) = delete;
    ~scoped_range()
    {
        nvtxRangePop();
    }
};

inline void mark(const std::string &name)
{
    nvtxMarkA(name.c_str());
}

} // namespace nvtx3

#define NVTX3_FUNC_RANGE() ::nvtx3::scoped_range ferry_function_range_(__func__)

#endif
