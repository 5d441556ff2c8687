# The layers that know no device, which the command shares.
noinst_LTLIBRARIES += libaccounts.la
libaccounts_la_SOURCES = \
    lib/backend/name.c lib/backend/name.h lib/base/clock.c lib/base/clock.h lib/base/error.c lib/base/error.h \
    lib/base/file.c lib/base/file.h lib/base/list.c lib/base/list.h lib/base/lock.h lib/base/map.c \
    lib/base/map.h lib/base/settings.c lib/base/settings.h lib/base/table.c lib/base/table.h lib/base/text.c \
    lib/base/text.h lib/ledger/budget.c lib/ledger/budget.h lib/ledger/budget_file.c lib/ledger/budget_file.h \
    lib/ledger/entry.c lib/ledger/entry.h lib/ledger/guard.c lib/ledger/guard.h lib/ledger/ledger.c \
    lib/ledger/ledger.h lib/ledger/print.c lib/ledger/print.h lib/ledger/site.c lib/ledger/site.h \
    lib/ledger/verdict.c lib/ledger/verdict.h lib/ledger/waste.c lib/ledger/waste.h lib/profile/nvtx.c \
    lib/profile/nvtx.h lib/profile/path.c lib/profile/path.h lib/profile/region.c lib/profile/region.h \
    lib/profile/registry.c lib/profile/registry.h lib/profile/selection.c lib/profile/selection.h \
    lib/profile/snapshot.c lib/profile/snapshot.h lib/profile/thread.c lib/profile/thread.h lib/profile/tree.c \
    lib/profile/tree.h lib/report/json.c lib/report/report.h lib/report/snapshot.c lib/report/text.c

lib_LTLIBRARIES = libferry.la
libferry_la_SOURCES = \
    lib/array/array.c lib/array/array.h lib/array/assertion.c lib/array/context.c lib/array/context.h \
    lib/array/copy.c lib/array/copy.h lib/array/dense.c lib/array/elementwise.c lib/array/gate.h \
    lib/array/gate_launch.c lib/array/gate_transfer.c lib/array/generate.c lib/array/graph.c \
    lib/array/indexing.c lib/array/map.c lib/array/map.h lib/array/mirror.c lib/array/operation.c \
    lib/array/operation.h lib/array/pointer.c lib/array/pointer.h lib/array/population.c lib/array/reduction.c \
    lib/array/shared.c lib/array/sort.c lib/array/sort.h lib/array/storage.c lib/array/storage.h \
    lib/array/timing.c lib/array/view.c lib/backend/backend.h lib/backend/host/host.c lib/backend/host/host.h \
    lib/backend/sim/arena.c lib/backend/sim/arena.h lib/backend/sim/sim.c lib/backend/sim/sim.h \
    lib/backend/table.c lib/backend/table.h lib/runtime/budget.c lib/runtime/budget.h lib/runtime/exit.c \
    lib/runtime/exit.h lib/runtime/info.c lib/runtime/start.c lib/solver/csr.c lib/solver/csr.h \
    lib/solver/matrix_market.c lib/solver/methods.c lib/solver/methods.h lib/solver/solver.c
libferry_la_LIBADD = libaccounts.la libkernels.la $(HWLOC_LIBS) -lm
# Never unloaded: threads' destructors and the exit handler point into it.
libferry_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
    -Wl,--version-script=$(srcdir)/lib/ferry.map
EXTRA_libferry_la_DEPENDENCIES = lib/ferry.map
EXTRA_DIST += lib/ferry.map

if HAVE_CUDA
pkglib_LTLIBRARIES = ferry-cuda.la
endif
ferry_cuda_la_SOURCES = \
    lib/backend/cuda/launch.c lib/backend/cuda/memory.c lib/backend/cuda/module.c lib/backend/cuda/module.h \
    lib/backend/cuda/transfer.c $(CUDA_KERNELS) $(CUDA_HEADERS_USED)
ferry_cuda_la_LIBADD = $(CUDA_LIBS) -lm
ferry_cuda_la_LDFLAGS = -module -avoid-version -Wl,--exclude-libs,ALL
