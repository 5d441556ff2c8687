ACLOCAL_AMFLAGS = -I m4

PUBLIC_CPPFLAGS = -I$(srcdir)/include
AM_CPPFLAGS = -include config.h $(PUBLIC_CPPFLAGS) -I$(srcdir)/lib -I$(srcdir)/kernels $(CUDA_CPPFLAGS) $(HWLOC_CFLAGS) \
    $(JANSSON_CFLAGS) -DSOURCE_FOLDER='"$(srcdir)"'
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) -fvisibility=hidden

pkgconfig_DATA = ferry.pc ferry-profile.pc
bin_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST = CITATION.cff CONTRIBUTING.md LICENSE NEWS.md README.md docs scripts build-aux/nvcc-libtool .clang-format .clang-tidy
CLEANFILES =

include include/Makefile.am
include kernels/Makefile.am
include lib/Makefile.am
include tools/Makefile.am
include nvcc/Makefile.am
include bindings/Makefile.am
include examples/Makefile.am
include tests/Makefile.am
include bench/Makefile.am

dist-hook:
	find $(distdir) \( -name __pycache__ -o -name '*.egg-info' \) -prune -exec rm -rf {} +
	cd $(distdir)/bindings/python/ferry && rm -rf bin include lib _c.py *.so

format:
	cd $(srcdir) && scripts/lint --fix
lint: all
	cd $(srcdir) && scripts/lint $(abs_builddir)
.PHONY: format lint
