# libferry, which is the arrays over the devices, and libferry-mpi.
lib_LTLIBRARIES += libferry.la
libferry_la_SOURCES = \
    lib/array/array.c lib/array/array.h lib/array/checkpoint.c lib/array/compare.c lib/array/compare.h lib/array/copy.c \
    lib/array/copy.h lib/array/dump.c lib/array/dump.h lib/array/elementwise.c lib/array/elementwise.h \
    lib/array/mirror.c lib/array/npy.c lib/array/npy.h lib/array/npy_type.c lib/array/npy_type.h lib/array/operation.c \
    lib/array/operation.h lib/array/packing.c lib/array/packing.h lib/array/view.c \
    lib/array/interop/comm_region.c lib/array/interop/dlpack.c lib/array/interop/mpi_interface.h \
    lib/array/interop/staging.c lib/array/interop/wrap.c \
    lib/array/ops/dense.c lib/array/ops/elementwise.c lib/array/ops/fft.c lib/array/ops/fft.h lib/array/ops/generate.c \
    lib/array/ops/indexing.c lib/array/ops/population.c lib/array/ops/reduction.c lib/array/ops/sort.c \
    lib/array/ops/sort.h \
    lib/array/placement/placement.c lib/array/placement/placement.h lib/array/placement/plan.c \
    lib/array/placement/plan.h \
    lib/array/process/info.c lib/array/process/info.h lib/array/process/start.c \
    lib/array/solver/bicgstab.c lib/array/solver/calls.c lib/array/solver/cg.c lib/array/solver/csr.c \
    lib/array/solver/csr.h lib/array/solver/failure.c lib/array/solver/gmres.c lib/array/solver/grid.c \
    lib/array/solver/grid.h lib/array/solver/iteration.c lib/array/solver/iteration.h lib/array/solver/krylov.c \
    lib/array/solver/krylov.h lib/array/solver/matrix_market.c lib/array/solver/multigrid.c lib/array/solver/multigrid.h \
    lib/array/solver/newton.c lib/array/solver/newton.h lib/array/solver/newton_scales.c lib/array/solver/poisson.c \
    lib/array/solver/residual.c lib/array/solver/residual.h lib/array/solver/scales.c lib/array/solver/scales.h \
    lib/array/solver/solver.c lib/array/solver/solver.h lib/array/solver/spectral.c lib/array/solver/spectral.h \
    lib/array/user_kernel/agreement.c lib/array/user_kernel/by_name.c lib/array/user_kernel/cache.c \
    lib/array/user_kernel/cache.h lib/array/user_kernel/catalogue.c lib/array/user_kernel/catalogue.h \
    lib/array/user_kernel/compile.c lib/array/user_kernel/compile.h lib/array/user_kernel/copied_launch.c \
    lib/array/user_kernel/enqueue.c lib/array/user_kernel/fallback.c lib/array/user_kernel/headers.c \
    lib/array/user_kernel/headers.h lib/array/user_kernel/items.c lib/array/user_kernel/launch.c \
    lib/array/user_kernel/launch.h lib/array/user_kernel/routine.c lib/array/user_kernel/section.c \
    lib/array/user_kernel/section.h lib/array/user_kernel/source_reader.c lib/array/user_kernel/source_reader.h
libferry_la_LIBADD = libdevice.la libkernels.la libbase.la libferry-profile.la $(HWLOC_LIBS) -lm
libferry_la_LDFLAGS = $(LIBRARY_LDFLAGS) $(OPENMP_CFLAGS)
$(libferry_la_OBJECTS) $(libdevice_la_OBJECTS): AM_CFLAGS += $(OPENMP_CFLAGS)

# So that -lferry gives the profiler too, libferry.so is a linker script in place of libtool's symbolic link.
# $(1) goes before the names of the two libraries.
write_linker_script = echo '/* GNU ld script */ INPUT($(1)libferry.so.$(SONAME_NUMBER) $(1)libferry-profile.so)' \
    >libferry.so.new && mv libferry.so.new libferry.so
linker-script.stamp: libferry.la
	$(AM_V_GEN)(cd .libs && $(call write_linker_script,$(abs_builddir)/.libs/)) && touch $@
all-local: linker-script.stamp
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && $(call write_linker_script,)
CLEANFILES += linker-script.stamp

if HAVE_MPI
lib_LTLIBRARIES += libferry-mpi.la
pkgconfig_DATA += ferry-mpi.pc
mpiincludedir = $(pkgincludedir)
mpiinclude_HEADERS = include/ferry/mpi.h
endif
libferry_mpi_la_SOURCES = \
    lib/array/mpi/buffer.c lib/array/mpi/channel.c lib/array/mpi/common.c lib/array/mpi/common.h \
    lib/array/mpi/exchange.c lib/array/mpi/migration.c \
    lib/base/list.c
libferry_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
libferry_mpi_la_LIBADD = libferry.la libferry-profile.la $(MPI_LIBS)
libferry_mpi_la_LDFLAGS = $(LIBRARY_LDFLAGS)
