# FERRY_JANSSON: optional, for the commands that read saved profiles. The library itself does not link it.
AC_DEFUN([FERRY_JANSSON], [
PKG_CHECK_MODULES([JANSSON], [jansson],
  [AC_DEFINE([HAVE_JANSSON], [1], [Jansson is there.]) jansson_state=yes],
  [jansson_state="no, so no 'ferry report' or 'ferry diff': it was not found (libjansson-dev)"])
FERRY_FEATURE([Jansson], [$jansson_state])
])
