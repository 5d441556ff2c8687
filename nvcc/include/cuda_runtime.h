/* What ferry-nvcc includes before a CUDA source: the runtime, its C++ overloads, and the device's functions.
 */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__
#pragma GCC system_header

#include "cuda_runtime_api.h"

#ifdef __cplusplus
#include "ferry_cuda/overloads.h"
#include "ferry_cuda/texture_fetch.h"

#include <utility>
#endif

#ifdef __CUDACC__
#include "ferry_cuda/libm.h"

/* nvcc's own headers bring these, and programs rely on that. */
#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>

#include "ferry_cuda/atomics.h"
#include "ferry_cuda/intrinsics.h"
#include "ferry_cuda/launch.h"
#include "ferry_cuda/maths.h"
#include "ferry_cuda/ordered_atomics.h"
#include "ferry_cuda/spaces.h"
#include "ferry_cuda/warp.h"
#ifdef __CUDA_ARCH__
#include "ferry_cuda/ptx.h"
#endif
#endif

#endif
