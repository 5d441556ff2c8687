# FERRY_NVRTC: the header of the toolkit's run-time compiler, for users' kernels. The library loads on first use.
AC_DEFUN([FERRY_NVRTC], [
AC_REQUIRE([FERRY_CUDA])
FERRY_TOOLKIT_FEATURE([NVRTC], [nvrtc.h])
AS_CASE([$cuda_version], [11.*], [nvrtc_major=11.2], [nvrtc_major=${cuda_version%%.*}])
AC_DEFINE_UNQUOTED([NVRTC_LIBRARY], ["libnvrtc.so.$nvrtc_major"], [The file name of NVRTC.])
])
