/* After a header of Thrust: undo thrust_begin.h. */
#pragma GCC system_header

#pragma pop_macro("THRUST_DEVICE_SYSTEM")
#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC_VER_MAJOR__")
#pragma pop_macro("__CUDACC_VER_MINOR__")
#pragma pop_macro("__CUDACC_VER_BUILD__")
#pragma pop_macro("__CUDACC_RDC__")
#pragma pop_macro("FERRY_CUDA_INSIDE_THRUST_")

/* Thrust's CUDA system includes these, and programs rely on that. */
#if defined(FERRY_CUDA_THRUST_SYSTEM_H) && !defined(FERRY_CUDA_INSIDE_THRUST_) && \
    !defined(FERRY_CUDA_HAS_THRUST_BASICS_)
#define FERRY_CUDA_HAS_THRUST_BASICS_
#include <thrust/copy.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/functional.h>
#include <thrust/generate.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/memory.h>
#include <thrust/reduce.h>
#include <thrust/replace.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <atomic>
#include <cfloat>
#include <chrono>
#include <climits>
#endif
