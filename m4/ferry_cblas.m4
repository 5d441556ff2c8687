# FERRY_CBLAS: optional, for gemv and gemm on the host and on sim. The library is loaded at run time.
AC_DEFUN([FERRY_CBLAS], [
AC_CHECK_HEADER([cblas.h],
  [AC_DEFINE([HAVE_CBLAS], [1], [The CBLAS header is there.]) cblas_state=yes],
  [cblas_state="no, so no gemv or gemm on host and sim: cblas.h was not found (libopenblas-dev)"])
FERRY_FEATURE([CBLAS], [$cblas_state])
])
