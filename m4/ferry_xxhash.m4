# FERRY_XXHASH: optional, for --find-waste. Only its header is used.
AC_DEFUN([FERRY_XXHASH], [
AC_CHECK_DECL([XXH3_128bits],
  [AC_DEFINE([HAVE_XXHASH], [1], [xxHash 0.8 or later is there.]) xxhash_state=yes],
  [xxhash_state="no, so no --find-waste: xxhash.h was not found (libxxhash-dev)"],
  [[#include <xxhash.h>]])
FERRY_FEATURE([xxHash], [$xxhash_state])
])
