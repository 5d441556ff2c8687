if HAVE_CUNIT
check_PROGRAMS = tests/suite
TESTS = tests/host.suite tests/sim.suite tests/cuda.suite tests/structure.sh tests/install.sh
else
check-local:
	@echo "The tests need CUnit and Jansson: scripts/test installs them." >&2; exit 1
endif

tests_suite_SOURCES = \
    tests/array/context.c tests/array/copy.c tests/array/dense.c tests/array/elementwise.c tests/array/graph.c \
    tests/array/indexing.c tests/array/particles.c tests/array/pointer.c tests/array/random.c \
    tests/array/reduction.c tests/array/view.c tests/examples/solve.c tests/ledger/budget.c \
    tests/ledger/counter.c tests/ledger/guard.c tests/ledger/model.c tests/ledger/waste.c \
    tests/profile/disabled.c tests/profile/region.c tests/profile/selection.c tests/runtime/exit.c \
    tests/solver/csr.c tests/solver/matrix_market.c tests/solver/solver.c tests/support/fixtures.c \
    tests/support/fixtures.h tests/support/harness.c tests/support/harness.h tests/support/layouts.c \
    tests/support/layouts.h tests/support/matrices.c tests/support/matrices.h tests/tools/command.c
tests_suite_CPPFLAGS = -include config.h $(PUBLIC_CPPFLAGS) -I$(srcdir)/tests $(CUNIT_CFLAGS)
tests_suite_LDADD = libferry.la $(CUNIT_LIBS) -lm
tests_suite_LDFLAGS = -no-install

# Stands in for Nsight: it logs the NVTX calls that it receives.
if HAVE_NVTX
check_LTLIBRARIES = tests/nvtx-log.la
endif
tests_nvtx_log_la_SOURCES = tests/programs/nvtx_log.c
tests_nvtx_log_la_LDFLAGS = -module -avoid-version -rpath /nowhere

# One suite, run once for each backend. It skips a backend that has no device.
TEST_EXTENSIONS = .suite .sh
SUITE_LOG_COMPILER = $(SHELL) -c 'FERRY_BACKEND=$$(basename "$$0" .suite) exec tests/suite'
AM_TESTS_ENVIRONMENT = export SOURCE='$(abs_srcdir)' BUILD='$(abs_builddir)' CC='$(CC)' CFLAGS='$(CFLAGS)' MAKE='$(MAKE)' \
    CUDA_CPPFLAGS='$(CUDA_CPPFLAGS)';
tests/host.suite tests/sim.suite tests/cuda.suite:

EXTRA_DIST += tests/structure.sh tests/install.sh tests/samples
