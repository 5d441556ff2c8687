# The benchmark programs. `make bench` builds them and runs bench/run.py; a plain `make` leaves them out.
EXTRA_PROGRAMS += $(HOST_BENCHMARKS)
HOST_BENCHMARKS = bench/profiler bench/ledger bench/arrays bench/fields bench/grids bench/kernels bench/regions bench/sim
BENCHMARKS = $(HOST_BENCHMARKS)
MEASURE = bench/measure.c bench/measure.h

bench_profiler_SOURCES = bench/profiler.c $(MEASURE)
bench_profiler_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
bench_profiler_LDFLAGS = -no-install
bench_arrays_SOURCES = bench/arrays.c $(MEASURE)
bench_arrays_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
bench_arrays_LDFLAGS = -no-install
bench_fields_SOURCES = bench/fields.c bench/grid_kernels.h $(MEASURE)
bench_fields_CFLAGS = $(KERNEL_CFLAGS)
bench_fields_LDFLAGS = -no-install
bench_grids_SOURCES = bench/grids.c bench/grid_kernels.h $(MEASURE)
bench_grids_CFLAGS = $(KERNEL_CFLAGS)
bench_grids_LDFLAGS = -no-install
bench_kernels_SOURCES = bench/kernels.c bench/user_kernels.h $(MEASURE)
bench_kernels_CFLAGS = $(KERNEL_CFLAGS)
bench_kernels_LDFLAGS = -no-install
bench_regions_SOURCES = bench/regions.c
bench_regions_LDFLAGS = -no-install
bench_sim_SOURCES = bench/sim.c
bench_sim_LDFLAGS = -no-install
bench_ledger_SOURCES = bench/ledger.c $(MEASURE)
bench_ledger_LDADD = libprofile.la $(LDADD)
bench_ledger_LDFLAGS = -no-install -Wl,--exclude-libs,libprofile.a

if HAVE_CUDA
BENCHMARKS += $(GPU_BENCHMARKS) bench/launches bench/mistakes
endif
GPU_BENCHMARKS = bench/cub_sort bench/device bench/device_grids bench/landau_by_hand bench/two_stream_by_hand
bench/mistakes: bench/mistake_programs.cuh
bench/launches bench/mistakes: %: %.cu
	$(AM_V_GEN)$(CUDA_COMPILE) -Xcompiler=-g,-fno-optimize-sibling-calls -o $@ $<
$(GPU_BENCHMARKS): %: %.cu bench/grid_kernels.h bench/user_kernels.h bench/measure.$(OBJEXT) libferry.la
	$(AM_V_GEN)$(subst --fmad=false,,$(CUDA_COMPILE)) -o $@ $< bench/measure.$(OBJEXT) -lcufft -lcusparse $(WITH_FERRY)

if HAVE_FERRY_NVCC
BENCHMARKS += bench/cuda_source
endif
bench/cuda_source: bench/cuda_source.cu bench/measure.$(OBJEXT) sim-toolkit/bin/nvcc
	$(AM_V_GEN)./ferry-nvcc -O3 -Xcompiler $(OPENMP_CFLAGS) $(PUBLIC_CPPFLAGS) -o $@ $(srcdir)/bench/cuda_source.cu \
	    bench/measure.$(OBJEXT) -L.libs -lferry -lferry-profile -Xlinker -rpath='$(abs_builddir)/.libs'

# Both sides are built at -O3, as Fortran codes usually are.
if HAVE_FORTRAN
BENCHMARKS += $(if $(shell command -v gfortran),bench/heat)
endif
bench/heat: bench/heat.f90 bench/heat_kernel.c bindings/fortran/ferry.f90 libferry.la
	$(AM_V_GEN)$(CC) -O3 $(KERNEL_CFLAGS) $(PUBLIC_CPPFLAGS) -c -o $@_kernel.o $(srcdir)/bench/heat_kernel.c
	$(AM_V_at)gfortran -g -O3 -fopenmp -Jbench -o $@ $(filter %/ferry.f90,$^) $< $@_kernel.o -L.libs -lferry -lferry-profile \
	    -Wl,-rpath,'$(abs_builddir)/.libs'
EXTRA_DIST += bench/heat.f90 bench/heat_kernel.c
CLEANFILES += bench/ferry.mod

bench-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(BENCHMARKS)
bench: bench-programs
	$(srcdir)/bench/run.py . $(PARTS)
.PHONY: bench bench-programs

EXTRA_DIST += bench/cuda_source.cu bench/device.cu bench/run.py bench/peers.py bench/nsys.py bench/python.py bench/scale.py
EXTRA_DIST += bench/mistake_programs.cuh bench/cub_sort.cu bench/device_grids.cu bench/jax_peers.py bench/landau_by_hand.cu
EXTRA_DIST += bench/launches.cu bench/mistakes.cu bench/savings.py bench/field_peers.py bench/two_stream_by_hand.cu
CLEANFILES += $(BENCHMARKS)
