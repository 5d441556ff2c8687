# Builds the test suite and its helper programs, and defines the check targets.
if HAVE_CUNIT
check_PROGRAMS = tests/suite tests/analysis
check_PROGRAMS += tests/savings
SUITES = tests/sim.even.suite tests/sim.odd.suite tests/host.suite tests/cuda.suite
TESTS = $(SUITES) tests/structure.sh tests/symbols.sh tests/install.sh tests/mpich.sh tests/links.sh
if HAVE_MPI
check_PROGRAMS += tests/ranks
endif
else
check-local:
	@echo "The tests need CUnit and Jansson: scripts/test installs them." >&2; exit 1
endif

tests_suite_SOURCES = \
    tests/array/checkpoint.c tests/array/copy.c tests/array/dump.c tests/array/mirror.c tests/array/view.c \
    tests/array/interop/dlpack.c tests/array/interop/raw_memory.c \
    tests/array/mpi/exchange.c \
    tests/array/ops/complex.c tests/array/ops/dense.c tests/array/ops/elementwise.c tests/array/ops/fft.c \
    tests/array/ops/indexing.c tests/array/ops/particles.c tests/array/ops/random.c tests/array/ops/reduction.c \
    tests/array/placement/plan.c \
    tests/array/solver/csr.c tests/array/solver/gmres.c tests/array/solver/matrix_market.c tests/array/solver/newton.c \
    tests/array/solver/poisson.c tests/array/solver/recovery.c tests/array/solver/solver.c tests/array/solver/units.c \
    tests/array/user_kernel/by_name.c tests/array/user_kernel/catalogue.c tests/array/user_kernel/checks.c \
    tests/array/user_kernel/deposits.c tests/array/user_kernel/grids.c tests/array/user_kernel/launch.c \
    tests/array/user_kernel/pair.c tests/array/user_kernel/reductions.c tests/array/user_kernel/sections.c \
    tests/base/ascii.c tests/base/float_traps.c tests/base/job.c tests/base/output.c \
    tests/formats/stored_files.c \
    tests/device/backend/cuda.c tests/device/backend/sim.c \
    tests/device/context/context.c tests/device/context/pool.c \
    tests/device/diagnose/stopwatch.c \
    tests/device/interop/cuda_compat.c \
    tests/device/queue/device_time.c tests/device/queue/graph.c \
    tests/examples/landau.c tests/examples/poisson.c tests/examples/shallow_water.c tests/examples/solve.c \
    tests/examples/two_stream.c \
    tests/nvcc/background.c tests/nvcc/growth.c tests/nvcc/streams.c \
    tests/nvcc/functions.c tests/nvcc/generated.c \
    tests/nvcc/both_ways.c tests/nvcc/checks.c tests/nvcc/command.c tests/nvcc/failures.c tests/nvcc/passes.c tests/nvcc/races.c \
    tests/nvcc/devices.c \
    tests/nvcc/frameworks.c \
    tests/nvcc/halves.c tests/nvcc/ptx.c tests/nvcc/textures.c \
    tests/nvcc/builds.c tests/nvcc/missing.c \
    tests/nvcc/libraries.c tests/nvcc/mpi.c \
    tests/nvcc/busy_machine.c tests/profile/check/unseen_loop.c \
    tests/nvcc/threads.c \
    tests/nvcc/denormals.c \
    tests/nvcc/stores.c \
    tests/nvcc/kernel_checks.c \
    tests/nvcc/order.c \
    tests/nvcc/tolerance.c \
    tests/nvcc/callees.c tests/nvcc/fibers.c \
    tests/nvcc/managed.c \
    tests/nvcc/maths_libraries.c \
    tests/profile/analysis/loops.c tests/profile/analysis/values.c tests/profile/analysis/waste.c \
    tests/profile/analysis/savings.c \
    tests/profile/callsite/callers.c \
    tests/profile/check/budget.c tests/profile/check/generated.c tests/profile/check/github.c \
    tests/profile/check/guard.c tests/profile/check/run_outputs.c tests/profile/check/whole_run.c \
    tests/profile/ledger/forked.c \
    tests/profile/observe/counts.c tests/profile/observe/kokkos.c tests/profile/observe/observer.c \
    tests/profile/observe/openmp.c tests/profile/observe/programs.c \
    tests/profile/process/exit.c tests/profile/process/faults.c tests/profile/process/limits.c \
    tests/profile/process/no_harm.c tests/profile/process/profile.c \
    tests/profile/region/disabled.c tests/profile/region/region.c tests/profile/region/tags.c \
    tests/profile/report/advice.c tests/profile/report/allocations.c \
    tests/profile/report/rules.c tests/profile/report/trace.c \
    tests/profile/check/loops.c tests/profile/check/recording.c tests/profile/check/new_lines.c \
    tests/profile/transfer/counter.c tests/profile/transfer/model.c \
    tests/support/cuda_programs.c tests/support/cuda_programs.h tests/support/fixtures.c tests/support/fixtures.h \
    tests/support/harness.c tests/support/harness.h tests/support/layouts.c tests/support/layouts.h \
    tests/support/matrices.c tests/support/matrices.h tests/support/profiles.c tests/support/profiles.h \
    tests/support/solvers.c tests/support/solvers.h tests/support/values.c tests/support/values.h \
    tests/tools/command.c tests/tools/diff.c tests/tools/json_stream.c tests/tools/report.c tests/tools/same_job.c
tests_suite_SOURCES += lib/array/placement/plan.c
tests_suite_CPPFLAGS = -include config.h $(PUBLIC_CPPFLAGS) -I$(srcdir)/tests -I$(srcdir)/lib -I$(srcdir)/kernels \
    $(CUNIT_CFLAGS) $(HWLOC_CFLAGS)
tests_suite_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_suite_LDADD = $(LDADD) $(CUNIT_LIBS) $(HWLOC_LIBS)
tests_suite_LDFLAGS = -no-install

tests_analysis_SOURCES = tests/programs/analysis.c
tests_analysis_LDADD = libprofile.la
tests_analysis_LDFLAGS = -no-install
EXTRA_tests_suite_DEPENDENCIES = tests/analysis$(EXEEXT)

tests_savings_SOURCES = tests/programs/savings.c
tests_savings_LDADD = libprofile.la
tests_savings_LDFLAGS = -no-install
EXTRA_tests_suite_DEPENDENCIES += tests/savings$(EXEEXT)

tests_ranks_SOURCES = tests/programs/ranks.c
tests_ranks_CPPFLAGS = $(examples_heat_CPPFLAGS)
tests_ranks_LDADD = $(examples_heat_LDADD)
tests_ranks_LDFLAGS = -no-install

# Only scripts/sanitize builds this. It links the library's objects, to reach the parsers.
EXTRA_PROGRAMS += tests/fuzzer
tests_fuzzer_SOURCES = tests/fuzz/parsers.c tools/csv.c tools/html.c tools/json_read.c tools/json_stream.c \
    tools/read.c tools/same_job.c $(NVCC_REWRITER)
tests_fuzzer_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/tools -I$(srcdir)/nvcc
tests_fuzzer_LDADD = $(libferry_la_OBJECTS) $(libferry_profile_la_OBJECTS) libdevice.la libkernels.la libprofile.la \
    $(HWLOC_LIBS) $(JANSSON_LIBS)
tests_fuzzer_LDFLAGS = $(OPENMP_CFLAGS) -Xcompiler -fsanitize=fuzzer
tests_fuzzer_DEPENDENCIES = libferry.la

# A fake CUPTI library with the real one's soname, so that the CUPTI event source is tested without a GPU.
check_LTLIBRARIES =
check_DATA =
if HAVE_CUPTI
check_DATA += tests/fake_program
endif
FAKE_COMPILE = $(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=c11 $(WARNING_CFLAGS) $(CFLAGS)
tests/fake_program: tests/programs/fake_program.c tests/programs/fake_cupti.c tests/programs/fake_cupti.h
	$(AM_V_GEN)$(MKDIR_P) tests/fake && $(FAKE_COMPILE) -shared -fPIC -Wl,-soname,$(CUPTI_LIBRARY) \
	    -o tests/fake/$(CUPTI_LIBRARY) $(srcdir)/tests/programs/fake_cupti.c -ldl
	$(AM_V_at)$(FAKE_COMPILE) -g -o $@ $(srcdir)/tests/programs/fake_program.c tests/fake/$(CUPTI_LIBRARY) -ldl \
	    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/fake'
CLEANFILES += tests/fake/*

# An NVTX tool that takes the place of Nsight and logs the calls that it receives.
if HAVE_NVTX
check_LTLIBRARIES += tests/nvtx-log.la
endif
tests_nvtx_log_la_SOURCES = tests/programs/nvtx_log.c
tests_nvtx_log_la_LDFLAGS = -module -avoid-version -rpath /nowhere

# Programs that nvcc compiles.
CUDA_PROGRAM = $(CUDA_COMPILE) -Xcompiler=-g -o $@ $(srcdir)/tests/programs/$(@F).cu
WITH_FERRY = -L.libs -lferry -lferry-profile -Xlinker -rpath='$(abs_builddir)/.libs:$(CUDA_LIBDIR)'
if HAVE_CUDA
check_DATA += tests/runtime_add tests/driver_add tests/traffic tests/watched
# nvcc cannot link a library that needs a sanitizer's runtime.
check_DATA += $(if $(findstring -fsanitize,$(CFLAGS)),,tests/pairs tests/watched_counted $(COMPAT_BUILDS))
endif
tests/runtime_add: tests/programs/runtime_add.cu
	$(AM_V_GEN)$(CUDA_PROGRAM)
tests/traffic: tests/programs/traffic.cu
	$(AM_V_GEN)$(CUDA_PROGRAM)
tests/driver_add: tests/programs/driver_add.cu
	$(AM_V_GEN)$(CUDA_PROGRAM) -L$(CUDA_LIBDIR)/stubs -lcuda -lnvrtc -Xlinker -rpath='$(CUDA_LIBDIR)'
tests/pairs: tests/programs/pairs.cu $(pkginclude_HEADERS) | libferry.la
	$(AM_V_GEN)$(CUDA_PROGRAM) $(WITH_FERRY)
# One source, with and without <ferry/cuda_compat.h>, for the legacy and the per-thread default stream.
COMPAT_BUILDS = tests/compat_plain tests/compat_plain_per_thread tests/compat_counted tests/compat_counted_per_thread \
    tests/compat_thrust tests/compat_copies tests/compat_copies_per_thread
COMPAT_COMPILE = $(CUDA_COMPILE) $(if $(findstring per_thread,$@),--default-stream per-thread)
COMPAT_INCLUDES = include/ferry/cuda_compat.h include/ferry/cuda_call.h
tests/compat_plain tests/compat_plain_per_thread: tests/programs/compat.cu
	$(AM_V_GEN)$(COMPAT_COMPILE) -o $@ $(srcdir)/tests/programs/compat.cu
tests/compat_counted tests/compat_counted_per_thread: tests/programs/compat.cu $(COMPAT_INCLUDES) | libferry.la
	$(AM_V_GEN)$(COMPAT_COMPILE) -g -include ferry/cuda_compat.h -o $@ $(srcdir)/tests/programs/compat.cu $(WITH_FERRY)
tests/compat_copies tests/compat_copies_per_thread: tests/programs/compat_copies.cu $(COMPAT_INCLUDES) | libferry.la
	$(AM_V_GEN)$(COMPAT_COMPILE) -g -include ferry/cuda_compat.h -o $@ $< $(WITH_FERRY)
tests/watched: tests/programs/watched.cu
	$(AM_V_GEN)$(CUDA_PROGRAM)
tests/watched_counted: tests/programs/watched.cu $(COMPAT_INCLUDES) | libferry.la
	$(AM_V_GEN)$(COMPAT_COMPILE) -g -include ferry/cuda_compat.h -o $@ $(srcdir)/tests/programs/watched.cu $(WITH_FERRY)
tests/compat_thrust: tests/programs/compat_thrust.cu $(COMPAT_INCLUDES) | libferry.la
	$(AM_V_GEN)$(COMPAT_COMPILE) -c -o $@.o $(srcdir)/tests/programs/compat_thrust.cu
	$(AM_V_at)$(CUDA_PROGRAM) -include ferry/cuda_compat.h $@.o $(WITH_FERRY)
EXTRA_DIST += tests/nvcc/programs tests/programs/compat.cu tests/programs/compat_copies.cu tests/programs/compat_thrust.cu
EXTRA_DIST += tests/programs/array_loop.py tests/programs/driver_add.cu tests/programs/fake_cupti.c \
    tests/programs/fake_cupti.h tests/programs/fake_program.c tests/programs/pairs.cu tests/programs/runtime_add.cu \
    tests/programs/offload.c tests/programs/traffic.cu tests/programs/starved.c tests/programs/without_pools.c
EXTRA_DIST += tests/programs/watched.cu
EXTRA_DIST += tests/profile/commits tests/profile/check/programs
CLEANFILES += $(check_DATA)

# One suite, run once for each backend. It skips a backend that has no device. The run on sim compiles many CUDA
# programs, so it comes in two halves, which can run at once.
TEST_EXTENSIONS = .suite .sh
SUITE_LOG_COMPILER = $(SHELL) -c 'IFS=.; set -- $$(basename "$$0"); FERRY_BACKEND=$$1 TEST_HALF=$$2 exec tests/suite'
AM_TESTS_ENVIRONMENT = unset GITHUB_ACTIONS; export SOURCE='$(abs_srcdir)' BUILD='$(abs_builddir)' CC='$(CC)' CFLAGS='$(CFLAGS)' MAKE='$(MAKE)' \
    CUDA_CPPFLAGS='$(CUDA_CPPFLAGS)' CUDA_LIBDIR='$(CUDA_LIBDIR)' COMMAND_OBJECTS='$(ferry_OBJECTS)' CUDA_OBJECTS='$(ferry_cuda_la_OBJECTS)' \
    MPI_OBJECTS='$(libferry_mpi_la_OBJECTS)' NVCC_OBJECTS='$(nvcc_ferry_nvcc_OBJECTS)' \
    CUDART_OBJECTS='$(nvcc_libruntime_la_OBJECTS)' \
    BASE_OBJECTS='$(libbase_la_OBJECTS)' \
    PROFILE_OBJECTS='$(libprofile_la_OBJECTS) $(libferry_profile_la_OBJECTS)' \
    DEVICE_OBJECTS='$(libdevice_la_OBJECTS) $(libkernels_la_OBJECTS)' ARRAY_OBJECTS='$(libferry_la_OBJECTS)';
$(SUITES):
# While libtool installs a library, it moves the built one aside, so no other test may be running.
tests/install.log: $(filter-out tests/install.log,$(TEST_LOGS))

EXTRA_DIST += tests/structure.sh tests/symbols.sh tests/install.sh tests/manual.sh tests/mpich.sh tests/snippets.sh tests/samples
EXTRA_DIST += tests/links.sh tests/run_snippet.sh

check-python: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/python.sh

# The compatibility check needs the git history and the package index, so `make check` leaves it out.
check-compatibility: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/compatibility/check.sh
.PHONY: check-python check-compatibility
EXTRA_DIST += tests/.clang-tidy tests/python.sh tests/bindings tests/compatibility
EXTRA_DIST += tests/nvcc/generator
EXTRA_DIST += tests/nvcc/stream_programs
