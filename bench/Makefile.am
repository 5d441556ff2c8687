EXTRA_PROGRAMS = bench/profiler bench/ledger bench/arrays
BENCHMARKS = $(EXTRA_PROGRAMS)
MEASURE = bench/measure.c bench/measure.h

bench_profiler_SOURCES = bench/profiler.c $(MEASURE)
bench_profiler_LDFLAGS = -no-install
bench_arrays_SOURCES = bench/arrays.c $(MEASURE)
bench_arrays_LDFLAGS = -no-install
bench_ledger_SOURCES = bench/ledger.c $(MEASURE)
bench_ledger_LDADD = libaccounts.la libferry.la -lm
bench_ledger_LDFLAGS = -no-install -Wl,--exclude-libs,libaccounts.a

if HAVE_CUDA
BENCHMARKS += bench/device
endif
bench/device: bench/device.cu bench/measure.$(OBJEXT) libferry.la
	$(AM_V_GEN)$(CUDA_COMPILE) -o $@ $(srcdir)/bench/device.cu bench/measure.$(OBJEXT) -L.libs -lferry -lcusparse \
	    -Xlinker -rpath='$(abs_builddir)/.libs:$(CUDA_LIBDIR)'

bench-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(BENCHMARKS)
bench: bench-programs
	$(srcdir)/bench/run.py . $(PARTS)
.PHONY: bench bench-programs

EXTRA_DIST += bench/device.cu bench/run.py bench/peers.py
CLEANFILES += $(BENCHMARKS)
