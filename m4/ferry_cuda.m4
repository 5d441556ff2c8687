# FERRY_CUDA: find nvcc, the CUDA runtime and the cuBLAS header. No GPU or driver is needed to build.
# Sets NVCC, CUDA_CPPFLAGS, CUDA_LIBDIR, CUDA_LIBS, CUDA_ARCH_FLAGS and the conditional HAVE_CUDA.
AC_DEFUN([FERRY_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require the CUDA toolkit, in DIR if given; by default it is used if found])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
     [compute capabilities to build for, such as 80,90; the last also gets PTX. By default, those of
      70,80,90,100 that nvcc knows, and PTX for the oldest that it knows])],
  [], [with_cuda_arch=default])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [its flags])

cuda_missing=
AS_CASE([$with_cuda],
  [no], [cuda_missing="configured --without-cuda"],
  [yes|check], [AC_PATH_PROG([NVCC], [nvcc], [], [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])],
  [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
AS_IF([test -z "$cuda_missing$NVCC"], [cuda_missing="nvcc was not found"])
AS_IF([test -z "$cuda_missing"], [_FERRY_CUDA_TOOLKIT])
AS_IF([test -z "$cuda_missing"], [_FERRY_CUDA_ARCHITECTURES])

AS_IF([test -z "$cuda_missing"],
  [AC_DEFINE([HAVE_CUDA], [1], [The CUDA module is built.])
   AC_DEFINE_UNQUOTED([CUDA_LIBDIR], ["${CUDA_LIBDIR:-/usr/lib}"], [Where the toolkit's libraries are.])
   cuda_state="yes: $cuda_version, for $cuda_targets"],
  [test "$with_cuda" = no || test "$with_cuda" = check],
  [cuda_state="no: $cuda_missing" CUDA_CPPFLAGS= CUDA_LIBS=],
  [AC_MSG_ERROR([--with-cuda was given, but $cuda_missing])])
AM_CONDITIONAL([HAVE_CUDA], [test -z "$cuda_missing"])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBDIR])
AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_ARCH_FLAGS])
FERRY_FEATURE([CUDA], [$cuda_state])
])

# The runtime is linked statically, so the module needs only the driver. Debian's toolkit lives in /usr.
AC_DEFUN([_FERRY_CUDA_TOOLKIT], [
cuda_root=$(dirname "$(dirname "$(readlink -f "$(command -v "$NVCC")")")")
cuda_version=$("$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
for dir in "$cuda_root" "$cuda_root"/targets/*; do
  AS_IF([test -z "$CUDA_CPPFLAGS" && test "$dir" != /usr && test -f "$dir/include/cuda_runtime_api.h"],
        [CUDA_CPPFLAGS="-isystem $dir/include"])
  for lib in "$dir/lib64" "$dir/lib"; do
    AS_IF([test -z "$CUDA_LIBDIR" && test -f "$lib/libcudart_static.a"], [CUDA_LIBDIR=$lib])
  done
done
CUDA_LIBS="${CUDA_LIBDIR:+-L$CUDA_LIBDIR} -lcudart_static -lstdc++ -ldl -lrt -lpthread"
ferry_saved_CPPFLAGS=$CPPFLAGS ferry_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $LIBS"
AC_MSG_CHECKING([for the CUDA runtime, 11.8 or later, and cuBLAS])
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <cuda_runtime_api.h>
                     #include <cublas_v2.h>
                     _Static_assert(CUDART_VERSION >= 11080, "too old");]],
                   [[int count; return cudaGetDeviceCount(&count);]])],
  [AC_MSG_RESULT([$cuda_version])],
  [AC_MSG_RESULT([no])
   cuda_missing="the toolkit is older than 11.8, or lacks cudart or cuBLAS"])
CPPFLAGS=$ferry_saved_CPPFLAGS LIBS=$ferry_saved_LIBS
])

AC_DEFUN([_FERRY_CUDA_ARCHITECTURES], [
cuda_known=$("$NVCC" --list-gpu-arch | sed 's/compute_//' | sort -n)
AS_IF([test "$with_cuda_arch" = default],
  [cuda_codes=$(echo "$cuda_known" | grep -x -e 70 -e 80 -e 90 -e 100)
   cuda_ptx=$(echo "$cuda_known" | awk '$[]1 >= 70 { print; exit }')],
  [cuda_codes=$(echo "$with_cuda_arch" | sed 's/sm_//g; s/\.//g; s/,/ /g')
   cuda_ptx=${cuda_codes##* }])
for code in $cuda_codes; do
  echo "$cuda_known" | grep -qx "$code" ||
    AC_MSG_ERROR([--with-cuda-arch: nvcc $cuda_version does not know $code, only $(echo $cuda_known)])
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$code,code=sm_$code"
  cuda_targets="${cuda_targets}sm_$code, "
done
CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$cuda_ptx,code=compute_$cuda_ptx"
cuda_targets="${cuda_targets}PTX $cuda_ptx"
AC_MSG_CHECKING([whether nvcc works with the host's C++ compiler])
echo '__global__ void kernel() {}' >conftest.cu
AS_IF(["$NVCC" $NVCCFLAGS -std=c++17 -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   cuda_missing="nvcc cannot compile (see config.log; NVCCFLAGS=-ccbin=... picks its compiler)"])
rm -f conftest.cu conftest.o
])

# FERRY_TOOLKIT_FEATURE(NAME, HEADER): an optional part of the toolkit. Sets HAVE_NAME, also as a conditional.
AC_DEFUN([FERRY_TOOLKIT_FEATURE], [
ferry_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
toolkit_state="no: $cuda_missing"
AS_IF([test -z "$cuda_missing"],
  [AC_CHECK_HEADER([$2],
     [AC_DEFINE([HAVE_$1], [1], [The toolkit has $1.]) toolkit_state=yes],
     [toolkit_state="no: $2, part of the CUDA toolkit, was not found"])])
CPPFLAGS=$ferry_saved_CPPFLAGS
AM_CONDITIONAL([HAVE_$1], [test "$toolkit_state" = yes])
FERRY_FEATURE([$1], [$toolkit_state])
])
