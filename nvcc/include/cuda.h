/* The driver's header. Most programs include it only out of habit, so it has the version, and refuses the
 * rest. */
#ifndef FERRY_CUDA_DRIVER_H
#define FERRY_CUDA_DRIVER_H
#pragma GCC system_header

#include "cuda_runtime.h"

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION CUDART_VERSION

#ifdef __CUDACC__
#pragma ferry refuse cuInit the driver API
#pragma ferry refuse cuCtx the driver API
#pragma ferry refuse cuModule the driver API
#pragma ferry refuse cuMemAlloc the driver API
#endif

#endif
