AC_PREREQ([2.69])
AC_INIT([Ferry], [0.2.0], [], [ferry])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Libtool's current:revision:age; the soname has current - age. Raise both when functions are added. For any other
# change of the ABI, raise current and set age to 0.
AC_SUBST([LIBRARY_VERSION], [1:0:0])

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
