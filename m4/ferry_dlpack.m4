# FERRY_DLPACK: optional, for sharing arrays with other libraries. It is only a header.
AC_DEFUN([FERRY_DLPACK], [
AC_CHECK_DECL([kDLCUDAManaged],
  [AC_DEFINE([HAVE_DLPACK], [1], [The DLPack header is there.]) dlpack_state=yes],
  [dlpack_state="no: dlpack/dlpack.h, 0.6 or later, was not found (libdlpack-dev)"],
  [[#include <dlpack/dlpack.h>]])
FERRY_FEATURE([DLPack], [$dlpack_state])
])
