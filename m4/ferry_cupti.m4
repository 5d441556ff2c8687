# FERRY_CUPTI: the headers of the toolkit's profiling interface. The library loads on first use.
AC_DEFUN([FERRY_CUPTI], [
AC_REQUIRE([FERRY_CUDA])
AS_IF([test -f "$cuda_root/extras/CUPTI/include/cupti.h"],
      [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $cuda_root/extras/CUPTI/include"])
FERRY_TOOLKIT_FEATURE([CUPTI], [cupti.h])
AS_CASE([$cuda_version], [11.*], [cupti_major=$cuda_version], [cupti_major=${cuda_version%%.*}])
AC_SUBST([CUPTI_LIBRARY], [libcupti.so.$cupti_major])
AC_DEFINE_UNQUOTED([CUPTI_LIBRARY], ["$CUPTI_LIBRARY"], [The file name of CUPTI.])
])
