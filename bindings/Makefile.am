# Generates and installs the pkg-config files, the CMake package, the Fortran modules and the C++ header.

# Installed files name each other by relative paths, so that a prefix can be moved.
FILL_IN = $(AM_V_GEN)sed -e 's|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|' -e 's|@MPI_CPPFLAGS[@]|$(MPI_CPPFLAGS)|' \
    -e 's|@MPI_LIBS[@]|$(MPI_LIBS)|' -e 's|@SONAME_NUMBER[@]|$(SONAME_NUMBER)|' \
    -e "s|@lib_to_include[@]|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" \
    -e "s|@lib_to_bin[@]|$$(realpath -ms --relative-to='$(libdir)' '$(bindir)')|" \
    -e "s|@pkgconfig_to_lib[@]|$$(realpath -ms --relative-to='$(pkgconfigdir)' '$(libdir)')|" $< >$@
ferry.pc: bindings/pkg-config/ferry.pc.in Makefile
	$(FILL_IN)
ferry-profile.pc: bindings/pkg-config/ferry-profile.pc.in Makefile
	$(FILL_IN)
ferry-mpi.pc: bindings/pkg-config/ferry-mpi.pc.in Makefile
	$(FILL_IN)
FerryConfig.cmake: bindings/cmake/FerryConfig.cmake.in Makefile
	$(FILL_IN)
FerryConfigVersion.cmake: bindings/cmake/FerryConfigVersion.cmake.in Makefile
	$(FILL_IN)

cmakedir = $(libdir)/cmake/Ferry
cmake_DATA = FerryConfig.cmake FerryConfigVersion.cmake
CLEANFILES += $(cmake_DATA) ferry.pc ferry-profile.pc ferry-mpi.pc

# The Fortran modules are installed as source. A release tarball ships them and the C++ header already generated.
FORTRAN_MODULES = bindings/fortran/ferry.f90 bindings/fortran/ferry_mpi.f90
FORTRAN_GENERATOR = bindings/fortran/generate.py bindings/headers.py
WRITE_MODULE = $(AM_V_GEN)$(MKDIR_P) $(@D) && PYTHONPATH=$(srcdir)/bindings $(PYTHON) -B $(word 2,$^) $< \
    $(srcdir)/include/ferry >$@.new && mv $@.new $@
bindings/fortran/ferry.f90: bindings/fortran/ferry.f90.in $(FORTRAN_GENERATOR) $(pkginclude_HEADERS)
	$(WRITE_MODULE)
bindings/fortran/ferry_mpi.f90: bindings/fortran/ferry_mpi.f90.in $(FORTRAN_GENERATOR) $(pkginclude_HEADERS) include/ferry/mpi.h
	$(WRITE_MODULE)
bindings/cpp/ferry.hpp: bindings/cpp/ferry.hpp.in bindings/cpp/generate_header.py bindings/headers.py $(pkginclude_HEADERS)
	$(WRITE_MODULE)
if HAVE_FORTRAN
cppdir = $(pkgincludedir)
dist_cpp_DATA = bindings/cpp/ferry.hpp
fortrandir = $(pkgincludedir)
dist_fortran_DATA = $(FORTRAN_MODULES) bindings/fortran/fortran.inc
endif
MAINTAINERCLEANFILES = $(FORTRAN_MODULES) bindings/cpp/ferry.hpp

EXTRA_DIST += bindings/cmake bindings/pkg-config bindings/python pyproject.toml setup.py MANIFEST.in bindings/reference.py $(FORTRAN_GENERATOR) \
    bindings/fortran/ferry.f90.in bindings/fortran/ferry_mpi.f90.in
EXTRA_DIST += bindings/cpp/ferry.hpp.in bindings/cpp/generate_header.py
