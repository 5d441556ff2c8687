# FERRY_OPENMP: required, for the host's threads and vector loops.
AC_DEFUN([FERRY_OPENMP], [
AC_OPENMP
AS_IF([test -z "$OPENMP_CFLAGS"], [AC_MSG_ERROR([Ferry needs OpenMP; with clang, install libomp-dev])])
])
