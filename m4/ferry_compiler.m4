# FERRY_COMPILER: C11, warnings (as errors with --enable-werror), and vector code chosen at run time.
AC_DEFUN([FERRY_COMPILER], [
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_CACHE_CHECK([whether $CC chooses vector instructions at run time], [ferry_cv_target_clones],
  [AC_LINK_IFELSE(
     [AC_LANG_PROGRAM([[__attribute__((target_clones("avx2", "default"))) static int zero(void) { return 0; }]],
                      [[return zero();]])],
     [ferry_cv_target_clones=yes], [ferry_cv_target_clones=no])])
AS_IF([test "$ferry_cv_target_clones" = yes],
      [AC_DEFINE([HAVE_TARGET_CLONES], [1], [Functions can be compiled for several instruction sets.])])
])

# FERRY_FEATURE(NAME, STATE): a line of configure's summary, and NAME_SUMMARY for `ferry info`.
AC_DEFUN([FERRY_FEATURE], [
ferry_summary="$ferry_summary$(printf '  %-10s %s' "$1" "$2")
"
AC_DEFINE_UNQUOTED(AS_TR_CPP([$1_SUMMARY]), ["$2"], [Whether $1 was found, and if not, why.])
])
