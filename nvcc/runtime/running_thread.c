/* The variables that say which of a kernel's threads one of the host's is running. */
#include "checks/checks.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
__thread uint3 threadIdx, blockIdx, blockDim, gridDim;
__thread ferry_cuda_block_ ferry_cuda_this_block_;
__thread ferry_cuda_thread_ ferry_cuda_this_thread_;
// NOLINTEND(bugprone-reserved-identifier)

_Thread_local checker *running_checker;
