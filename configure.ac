AC_PREREQ([2.69])
AC_INIT([Ferry], [0.2.0], [], [ferry])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# The libraries are libferry.so.N and the like. A release that changes their ABI raises N, and keeps no shim.
AC_SUBST([SONAME_NUMBER], [1])
AC_SUBST([LIBRARY_VERSION], [$SONAME_NUMBER:0:0])
AC_DEFINE_UNQUOTED([RUNTIME_SONAME], ["libferry.so.$SONAME_NUMBER"], [The file that `ferry info' loads.])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static dlopen])
AS_IF([test "$enable_shared" != yes],
      [AC_MSG_ERROR([Ferry is a shared library, so that a process has one runtime])])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is needed to build configure])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

FERRY_COMPILER
FERRY_OPENMP
FERRY_HWLOC
FERRY_CUDA
FERRY_NVTX
FERRY_NVRTC
FERRY_CUPTI
FERRY_LIBDW
FERRY_JANSSON
FERRY_MPI
FERRY_DLPACK
FERRY_BINDINGS
FERRY_CBLAS
FERRY_XXHASH
FERRY_NVCC
FERRY_CUNIT

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_ECHO(["
Ferry $PACKAGE_VERSION
  prefix     $prefix
  compiler   $CC $CFLAGS
  OpenMP     $OPENMP_CFLAGS
  hwloc      $hwloc_version
$ferry_summary"])
