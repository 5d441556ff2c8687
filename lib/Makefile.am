# The libraries. Each part lists its own files.

# A library is never unloaded, since threads' destructors and the exit handler point into it. It finds the ones below it
# in its own folder, and binds to them at once, so that a library of another release is refused as it loads.
LIBRARY_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-z,nodelete,-z,now -Wl,-Bsymbolic-functions \
    -Wl,-rpath,'$$ORIGIN' -Wl,--version-script=$(srcdir)/lib/exports.map
EXTRA_DIST += lib/exports.map

include lib/base/Makefile.am
include lib/profile/Makefile.am
include lib/device/Makefile.am
include lib/array/Makefile.am

# The modules link a library, so it must be in place before they are installed.
INSTALL_MODULES = install-pkglibLTLIBRARIES
$(INSTALL_MODULES): install-libLTLIBRARIES
