# The layers that know no device. The command links them too, and takes only the parsers and reports.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
    lib/base/affinity.h lib/base/ascii.h lib/base/backend_list.h lib/base/backends.c lib/base/backends.h \
    lib/base/background_thread.h lib/base/call_stack.c lib/base/call_stack.h lib/base/clock.c lib/base/clock.h \
    lib/base/dump_folder.c lib/base/dump_folder.h lib/base/embed.h lib/base/error.c lib/base/error.h lib/base/escape.c \
    lib/base/file.c lib/base/file.h lib/base/file_replace.c lib/base/float_traps.c lib/base/float_traps.h \
    lib/base/hash_map.c lib/base/hash_map.h lib/base/held_signals.c lib/base/held_signals.h lib/base/injection.c \
    lib/base/injection.h lib/base/job.c lib/base/job.h lib/base/json_writer.c lib/base/json_writer.h \
    lib/base/line_reader.c lib/base/line_reader.h lib/base/list.c lib/base/list.h lib/base/lock.h lib/base/module.c \
    lib/base/module.h lib/base/notes.c lib/base/notes.h lib/base/number.c lib/base/number.h lib/base/output.c \
    lib/base/output.h lib/base/path_pattern.c lib/base/path_pattern.h lib/base/run_events.c lib/base/run_events.h \
    lib/base/setting_list.h lib/base/settings.c lib/base/settings.h lib/base/short_name.c lib/base/short_name.h \
    lib/base/site.c lib/base/site.h lib/base/status.c lib/base/text.c lib/base/text.h lib/base/text_table.c \
    lib/base/text_table.h lib/base/versioned_struct.c lib/base/versioned_struct.h \
    lib/profile/analysis/cost.c lib/profile/analysis/cost.h lib/profile/analysis/lines.c lib/profile/analysis/lines.h \
    lib/profile/analysis/order.c lib/profile/analysis/order.h lib/profile/analysis/timeline.c \
    lib/profile/analysis/timeline.h lib/profile/analysis/waste.c lib/profile/analysis/waste.h \
    lib/profile/check/budget.c lib/profile/check/budget.h lib/profile/check/budget_check.c \
    lib/profile/check/budget_check.h lib/profile/check/budget_infer.c lib/profile/check/budget_read.c \
    lib/profile/check/budget_records.h lib/profile/check/budget_verdict.c lib/profile/check/budget_verdict.h \
    lib/profile/check/budget_write.c lib/profile/check/cadence.c lib/profile/check/cadence.h \
    lib/profile/check/dump_verdict.c lib/profile/check/dump_verdict.h lib/profile/check/github.c \
    lib/profile/check/github.h lib/profile/check/guard.c lib/profile/check/guard.h lib/profile/check/guard_rule.c \
    lib/profile/check/guard_rule.h lib/profile/check/rank_roll.c lib/profile/check/rank_roll.h \
    lib/profile/check/run_outputs.c lib/profile/check/run_outputs.h lib/profile/check/verdict.c \
    lib/profile/check/verdict.h \
    lib/profile/ledger/blind_spot.c lib/profile/ledger/blind_spot.h lib/profile/ledger/entry.c \
    lib/profile/ledger/entry.h lib/profile/ledger/forked.c lib/profile/ledger/forked.h lib/profile/ledger/journal.c \
    lib/profile/ledger/journal.h lib/profile/ledger/journal_regions.c lib/profile/ledger/journal_regions.h \
    lib/profile/ledger/journal_rows.c lib/profile/ledger/journal_rows.h lib/profile/ledger/outcome.c \
    lib/profile/ledger/outcome.h lib/profile/ledger/print.c lib/profile/ledger/print.h \
    lib/profile/ledger/program_error.c lib/profile/ledger/program_error.h lib/profile/ledger/state.c \
    lib/profile/ledger/state.h lib/profile/ledger/wrappers.c lib/profile/ledger/wrappers.h \
    lib/profile/region/call_tree.c lib/profile/region/call_tree.h lib/profile/region/live_paths.c \
    lib/profile/region/live_paths.h lib/profile/region/nvtx.c lib/profile/region/nvtx.h lib/profile/region/nvtx_ranges.c \
    lib/profile/region/path.c lib/profile/region/path.h lib/profile/region/registry.c lib/profile/region/registry.h \
    lib/profile/region/saved_paths.c lib/profile/region/saved_paths.h lib/profile/region/stack.c \
    lib/profile/region/stack.h lib/profile/region/tags.c lib/profile/region/tags.h lib/profile/region/thread.c \
    lib/profile/region/thread.h lib/profile/region/trace_buffer.c lib/profile/region/trace_buffer.h \
    lib/profile/report/activity.c lib/profile/report/activity.h lib/profile/report/finding_list.c \
    lib/profile/report/findings.c lib/profile/report/findings.h lib/profile/report/json.c lib/profile/report/origin.c \
    lib/profile/report/origin.h lib/profile/report/region_rows.c lib/profile/report/region_rows.h \
    lib/profile/report/report.h lib/profile/report/rules.c lib/profile/report/rules.h lib/profile/report/snapshot.c \
    lib/profile/report/snapshot.h lib/profile/report/text.c lib/profile/report/text_activities.c \
    lib/profile/report/text_regions.c lib/profile/report/text_transfers.c lib/profile/report/trace.c \
    lib/profile/report/trace.h lib/profile/report/trace_format.c lib/profile/report/trace_format.h \
    lib/profile/report/transfer_rules.c \
    lib/profile/transfer/counters.c lib/profile/transfer/counters.h

libcommon_la_LIBADD = -lm

lib_LTLIBRARIES = libferry.la
libferry_la_SOURCES = \
    lib/array/array.c lib/array/array.h lib/array/checkpoint.c lib/array/compare.c lib/array/compare.h lib/array/copy.c \
    lib/array/copy.h lib/array/dump.c lib/array/dump.h lib/array/elementwise.c lib/array/elementwise.h \
    lib/array/mirror.c lib/array/npy.c lib/array/npy.h lib/array/npy_type.c lib/array/npy_type.h lib/array/operation.c \
    lib/array/operation.h lib/array/packing.c lib/array/packing.h \
    lib/array/view.c \
    lib/array/interop/dlpack.c lib/array/interop/dlpack.h lib/array/interop/wrap.c lib/array/interop/staging.c \
    lib/array/interop/staging.h \
    lib/array/ops/dense.c lib/array/ops/elementwise.c lib/array/ops/fft.c lib/array/ops/fft.h lib/array/ops/generate.c \
    lib/array/ops/indexing.c lib/array/ops/population.c lib/array/ops/reduction.c lib/array/ops/sort.c \
    lib/array/ops/sort.h \
    lib/array/placement/placement.c lib/array/placement/placement.h lib/array/placement/plan.c \
    lib/array/placement/plan.h \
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
    lib/array/user_kernel/section.h lib/array/user_kernel/source_reader.c lib/array/user_kernel/source_reader.h \
    lib/device/backend/backend.h lib/device/backend/kernel_call.c lib/device/backend/load.c lib/device/backend/load.h \
    lib/device/backend/cuda/load.c lib/device/backend/cuda/nvrtc.c lib/device/backend/cuda/nvrtc.h \
    lib/device/backend/host/host.c lib/device/backend/host/host.h \
    lib/device/backend/sim/arena.c lib/device/backend/sim/arena.h lib/device/backend/sim/checked_kernel.c \
    lib/device/backend/sim/checked_kernel.h lib/device/backend/sim/guarded_copy.c lib/device/backend/sim/guarded_copy.h \
    lib/device/backend/sim/gaps.c lib/device/backend/sim/gaps.h lib/device/backend/sim/in_flight.c \
    lib/device/backend/sim/in_flight.h lib/device/backend/sim/mapping.c lib/device/backend/sim/mapping.h \
    lib/device/backend/sim/sim.c lib/device/backend/sim/sim.h lib/device/backend/sim/stray_access.c \
    lib/device/backend/sim/stray_access.h \
    lib/device/context/context.c lib/device/context/context.h lib/device/context/device.c lib/device/context/device.h \
    lib/device/context/fault.c lib/device/context/pool.c lib/device/context/pool.h lib/device/context/storage.c \
    lib/device/context/storage.h lib/device/context/workspace.c lib/device/context/workspace.h \
    lib/device/diagnose/assertion.c lib/device/diagnose/bandwidth.c \
    lib/device/diagnose/bandwidth.h lib/device/diagnose/stopwatch.c lib/device/diagnose/timed_region.c \
    lib/device/interop/cuda_account.c lib/device/interop/cuda_account.h lib/device/interop/cuda_call.c \
    lib/device/interop/cuda_emulate.c lib/device/interop/cuda_emulate.h \
    lib/device/memory/pointer.c lib/device/memory/pointer.h lib/device/memory/raw_memory.c \
    lib/device/memory/raw_memory.h lib/device/memory/shared_context.c lib/device/memory/shared_context.h \
    lib/device/queue/capture.c lib/device/queue/capture.h lib/device/queue/command.h lib/device/queue/device_time.c \
    lib/device/queue/device_time.h lib/device/queue/execute.c lib/device/queue/execute.h lib/device/queue/graph.c \
    lib/device/queue/graph.h lib/device/queue/replay.c lib/device/queue/submit.h lib/device/queue/submit_launch.c \
    lib/device/queue/submit_transfer.c lib/device/queue/sync.c \
    lib/device/simulator/host_access.c lib/device/simulator/host_access.h lib/device/simulator/interface.c \
    lib/device/simulator/interface.h lib/device/simulator/cudart.h \
    lib/profile/callsite/demangle.c lib/profile/callsite/demangle.h lib/profile/callsite/dwarf.c \
    lib/profile/callsite/dwarf.h lib/profile/callsite/python.c lib/profile/callsite/python.h \
    lib/profile/callsite/scopes.c lib/profile/callsite/scopes.h lib/profile/callsite/unwind.c \
    lib/profile/callsite/unwind.h \
    lib/profile/observe/activity_log.c lib/profile/observe/activity_log.h lib/profile/observe/kokkos.c \
    lib/profile/observe/kokkos.h lib/profile/observe/observer.c lib/profile/observe/observer.h \
    lib/profile/observe/openmp.c lib/profile/observe/openmp.h lib/profile/observe/openmp_site.c \
    lib/profile/observe/openmp_site.h lib/profile/observe/source.h lib/profile/observe/sources.c \
    lib/profile/observe/sources.h \
    lib/profile/observe/nvtx/injection.h lib/profile/observe/nvtx/ranges.c lib/profile/observe/nvtx/ranges.h \
    lib/profile/process/checks.c lib/profile/process/checks.h lib/profile/process/counter_report.c \
    lib/profile/process/exit.c lib/profile/process/exit.h lib/profile/process/hidden_handler.c \
    lib/profile/process/hidden_handler.h lib/profile/process/imports.c lib/profile/process/imports.h \
    lib/profile/process/info.c lib/profile/process/info.h lib/profile/process/interrupt.c \
    lib/profile/process/interrupt.h lib/profile/process/locks.c lib/profile/process/locks.h \
    lib/profile/process/private_api.c lib/profile/process/private_api.h lib/profile/process/profile.c \
    lib/profile/process/profile.h lib/profile/process/region_snapshot.c lib/profile/process/region_snapshot.h \
    lib/profile/process/start.c \
    lib/profile/transfer/call_origin.c lib/profile/transfer/call_origin.h lib/profile/transfer/transfer.c \
    lib/profile/transfer/transfer.h
CUPTI_FILES = \
    lib/profile/observe/cupti/callbacks.c lib/profile/observe/cupti/driver.c lib/profile/observe/cupti/failures.c \
    lib/profile/observe/cupti/graphs.c lib/profile/observe/cupti/library.c lib/profile/observe/cupti/library.h \
    lib/profile/observe/cupti/managed.c lib/profile/observe/cupti/records.c lib/profile/observe/cupti/source.c \
    lib/profile/observe/cupti/transfers.c \
    lib/profile/observe/nvtx/injection.c
if HAVE_CUPTI
libferry_la_SOURCES += $(CUPTI_FILES)
endif
libferry_la_LIBADD = libcommon.la libkernels.la $(HWLOC_LIBS) -lm
# Never unloaded: threads' destructors and the exit handler point into it.
libferry_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
    -Wl,--version-script=$(srcdir)/lib/ferry.map
EXTRA_libferry_la_DEPENDENCIES = lib/ferry.map
EXTRA_DIST += lib/ferry.map
lib/device/backend/cuda/nvrtc.lo: $(CUDA_HEADERS_USED) $(pkginclude_HEADERS) kernels/common/bins.h kernels/common/body.h \
    kernels/common/fault.h kernels/common/order.h kernels/common/user_items.h

pkglib_LTLIBRARIES = ferry-inject.la
ferry_inject_la_SOURCES = lib/profile/inject/inject.c
ferry_inject_la_LIBADD = libferry.la
ferry_inject_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete,-z,initfirst -Wl,-rpath,'$$ORIGIN:$$ORIGIN/..'

if HAVE_CUDA
pkglib_LTLIBRARIES += ferry-cuda.la
endif
CUDA_BACKEND_FILES = \
    lib/device/backend/cuda/driver.c lib/device/backend/cuda/driver.h lib/device/backend/cuda/error.c \
    lib/device/backend/cuda/launch.c lib/device/backend/cuda/memory.c lib/device/backend/cuda/module.c \
    lib/device/backend/cuda/module.h lib/device/backend/cuda/program.c lib/device/backend/cuda/transfer.c \
    lib/device/backend/cuda/user.c lib/device/backend/cuda/user_plan.c lib/device/backend/cuda/user_plan.h \
    lib/device/backend/cuda/wait.c
ferry_cuda_la_SOURCES = $(CUDA_BACKEND_FILES) $(CUDA_KERNELS) $(CUDA_HEADERS_USED)
ferry_cuda_la_LIBADD = $(CUDA_LIBS) -lm
ferry_cuda_la_LDFLAGS = -module -avoid-version -Wl,--exclude-libs,ALL

if HAVE_MPI
lib_LTLIBRARIES += libferry-mpi.la
pkgconfig_DATA += ferry-mpi.pc
mpiincludedir = $(pkgincludedir)
mpiinclude_HEADERS = include/ferry/mpi.h
endif
libferry_mpi_la_SOURCES = \
    lib/array/mpi/buffer.c lib/array/mpi/channel.c lib/array/mpi/common.c lib/array/mpi/common.h \
    lib/array/mpi/exchange.c lib/array/mpi/migration.c
libferry_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
libferry_mpi_la_LIBADD = libferry.la $(MPI_LIBS)
libferry_mpi_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-rpath,'$$ORIGIN' \
    -Wl,--version-script=$(srcdir)/lib/ferry-mpi.map
EXTRA_libferry_mpi_la_DEPENDENCIES = lib/ferry-mpi.map
EXTRA_DIST += lib/ferry-mpi.map

# These link the library, so it must be in place before they are installed.
INSTALL_MODULES = install-pkglibLTLIBRARIES
$(INSTALL_MODULES): install-libLTLIBRARIES
