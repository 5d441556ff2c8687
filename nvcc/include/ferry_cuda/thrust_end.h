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
