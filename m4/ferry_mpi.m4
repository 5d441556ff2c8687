# FERRY_MPI: optional, for libferry-mpi. The flags come from MPI's compiler wrapper, unless they are given.
AC_DEFUN([FERRY_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi], [require MPI; by default it is used if found])], [], [with_mpi=check])
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is asked for its flags])
AC_ARG_VAR([MPI_CPPFLAGS], [MPI's preprocessor flags, in place of the wrapper's])
AC_ARG_VAR([MPI_LIBS], [MPI's linker flags, in place of the wrapper's])

mpi_state="no: configured --without-mpi"
AS_IF([test "$with_mpi" != no], [
  AC_CHECK_PROGS([MPICC], [mpicc])
  AS_IF([test -n "$MPICC" && test -z "$MPI_CPPFLAGS$MPI_LIBS"], [
    for word in $($MPICC -show 2>/dev/null); do
      AS_CASE([$word],
        [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem ${word@%:@-I}"],
        [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $word"])
    done])
  ferry_saved_CPPFLAGS=$CPPFLAGS ferry_saved_LIBS=$LIBS
  CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS" LIBS="$MPI_LIBS $LIBS"
  AC_MSG_CHECKING([for MPI 3])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <mpi.h>]], [[MPI_Comm c; return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &c);]])],
    [mpi_state=yes], [mpi_state="no, so no libferry-mpi: MPI 3 was not found (libopenmpi-dev)"])
  AC_MSG_RESULT([$mpi_state])
  CPPFLAGS=$ferry_saved_CPPFLAGS LIBS=$ferry_saved_LIBS])
AS_IF([test "$with_mpi" = yes && test "$mpi_state" != yes], [AC_MSG_ERROR([--with-mpi was given, but MPI 3 was not found])])
AM_CONDITIONAL([HAVE_MPI], [test "$mpi_state" = yes])
FERRY_FEATURE([MPI], [$mpi_state])
])
