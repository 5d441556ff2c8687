# FERRY_NVCC: the optional ferry-nvcc, whose runtime can switch stacks on two kinds of processor. The command reads
# objects with libelf.
AC_DEFUN([FERRY_NVCC], [
AC_ARG_ENABLE([nvcc], [AS_HELP_STRING([--disable-nvcc], [leave out ferry-nvcc, which runs CUDA source without a GPU])])
AS_IF([test "$enable_nvcc" = no], [nvcc_state="no: configured --disable-nvcc"], [
  AS_CASE([$host_cpu], [x86_64|aarch64], [nvcc_state=yes], [nvcc_state="no: it needs x86-64 or AArch64"])
  AC_CHECK_HEADER([gelf.h], [], [nvcc_state="no: libelf was not found (libelf-dev)"])])
AS_IF([test "$enable_nvcc" = yes && test "$nvcc_state" != yes], [AC_MSG_ERROR([ferry-nvcc: $nvcc_state])])
AM_CONDITIONAL([HAVE_FERRY_NVCC], [test "$nvcc_state" = yes])
FERRY_FEATURE([ferry-nvcc], [$nvcc_state])
])
