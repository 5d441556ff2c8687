# FERRY_CUNIT: the tests need CUnit, and Jansson as an independent reader of what Ferry writes.
AC_DEFUN([FERRY_CUNIT], [
PKG_CHECK_MODULES([CUNIT], [cunit jansson], [have_cunit=yes], [have_cunit=no])
AM_CONDITIONAL([HAVE_CUNIT], [test "$have_cunit" = yes])
AS_IF([test "$have_cunit" = yes], [tests_state=yes],
      [tests_state="no: CUnit or Jansson not found (libcunit1-dev, libjansson-dev)"])
FERRY_FEATURE([tests], [$tests_state])
])
