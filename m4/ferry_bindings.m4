# FERRY_BINDINGS: Python writes the Fortran module, which a release tarball already has. Installed files find
# each other by relative paths, so that a prefix can be moved.
AC_DEFUN([FERRY_BINDINGS], [
AC_ARG_VAR([PYTHON], [the Python, 3.10 or later, that writes the Fortran module])
AC_CHECK_PROGS([PYTHON], [python3])
AS_IF([test -n "$PYTHON" && ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))'], [PYTHON=])
AS_IF([test -n "$PYTHON" || test -f "$srcdir/bindings/fortran/ferry.f90"], [fortran_state=yes],
      [fortran_state="no: writing its module needs Python 3.10"])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$fortran_state" = yes])
FERRY_FEATURE([Fortran], [$fortran_state])
])
