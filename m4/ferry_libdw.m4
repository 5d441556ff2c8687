# FERRY_LIBDW: optional, for the files and lines of foreign copies. The library loads on first use.
AC_DEFUN([FERRY_LIBDW], [
AC_CHECK_HEADER([elfutils/libdwfl.h],
  [AC_DEFINE([HAVE_LIBDW], [1], [The headers of libdw are there.]) libdw_state=yes],
  [libdw_state="no, so foreign copies have no lines: elfutils/libdwfl.h was not found (libdw-dev)"])
FERRY_FEATURE([libdw], [$libdw_state])
])
