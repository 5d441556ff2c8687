# FERRY_NVTX: the NVTX3 headers, from the CUDA toolkit or the include path. Nothing is linked.
AC_DEFUN([FERRY_NVTX], [
AC_REQUIRE([FERRY_CUDA])
ferry_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
AC_CHECK_HEADER([nvtx3/nvToolsExt.h],
  [AC_DEFINE([HAVE_NVTX], [1], [The NVTX3 headers are there.]) nvtx_state=yes],
  [nvtx_state="no: nvtx3/nvToolsExt.h, part of the CUDA toolkit, was not found"])
CPPFLAGS=$ferry_saved_CPPFLAGS
AM_CONDITIONAL([HAVE_NVTX], [test "$nvtx_state" = yes])
FERRY_FEATURE([NVTX], [$nvtx_state])
])
