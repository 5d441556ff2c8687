# FERRY_HWLOC: required, for the machine's topology.
AC_DEFUN([FERRY_HWLOC], [
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1], [], [AC_MSG_ERROR([Ferry needs hwloc 2.1 or later (libhwloc-dev)])])
hwloc_version=$($PKG_CONFIG --modversion hwloc)
])
