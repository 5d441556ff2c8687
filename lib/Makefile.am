# The layers that know no device. The command links them too, and takes only the parsers and reports.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
    lib/backend/backend_list.h lib/backend/registry.c lib/backend/registry.h \
    lib/base/affinity.h lib/base/ascii.h lib/base/background_thread.h lib/base/call_stack.c lib/base/call_stack.h \
    lib/base/clock.c lib/base/clock.h lib/base/embed.h lib/base/error.c lib/base/error.h lib/base/escape.c \
    lib/base/file.c lib/base/file.h lib/base/float_traps.c lib/base/float_traps.h lib/base/hash_map.c \
    lib/base/hash_map.h lib/base/injection.c lib/base/injection.h lib/base/job.c lib/base/job.h \
    lib/base/json_writer.c lib/base/json_writer.h lib/base/line_reader.c lib/base/line_reader.h lib/base/list.c \
    lib/base/list.h lib/base/lock.h lib/base/module.c lib/base/module.h lib/base/notes.c lib/base/notes.h \
    lib/base/number.c lib/base/number.h lib/base/path_pattern.c lib/base/path_pattern.h lib/base/run_events.c \
    lib/base/run_events.h lib/base/setting_list.h lib/base/settings.c lib/base/settings.h lib/base/short_name.c lib/base/short_name.h lib/base/site.c \
    lib/base/site.h lib/base/status.c lib/base/text.c lib/base/text.h lib/base/text_table.c lib/base/text_table.h \
    lib/base/versioned_struct.c lib/base/versioned_struct.h \
    lib/base/file_replace.c lib/base/held_signals.c lib/base/held_signals.h lib/base/output.c lib/base/output.h \
    lib/base/dump_folder.c lib/base/dump_folder.h lib/ledger/dump_verdict.c lib/ledger/dump_verdict.h \
    lib/ledger/journal_regions.c lib/ledger/journal_regions.h lib/ledger/run_outputs.c lib/ledger/run_outputs.h \
    lib/ledger/blind_spot.c lib/ledger/blind_spot.h lib/ledger/budget.c lib/ledger/budget.h \
    lib/ledger/budget_check.c lib/ledger/budget_check.h lib/ledger/budget_infer.c lib/ledger/budget_read.c \
    lib/ledger/budget_records.h lib/ledger/budget_verdict.c lib/ledger/budget_verdict.h lib/ledger/budget_write.c \
    lib/ledger/cadence.c lib/ledger/cadence.h lib/ledger/entry.c lib/ledger/entry.h lib/ledger/forked.c \
    lib/ledger/forked.h lib/ledger/guard.c lib/ledger/guard.h lib/ledger/guard_rule.c lib/ledger/guard_rule.h \
    lib/ledger/journal.c lib/ledger/journal.h lib/ledger/journal_rows.c lib/ledger/journal_rows.h \
    lib/ledger/ledger.c lib/ledger/ledger.h lib/ledger/lines.c lib/ledger/lines.h lib/ledger/order.c lib/ledger/order.h \
    lib/ledger/timeline.c lib/ledger/timeline.h lib/ledger/outcome.c lib/ledger/outcome.h lib/ledger/print.c \
    lib/ledger/print.h lib/ledger/rank_roll.c lib/ledger/rank_roll.h lib/ledger/state.c lib/ledger/state.h \
    lib/ledger/verdict.c lib/ledger/verdict.h lib/ledger/waste.c lib/ledger/waste.h lib/ledger/wrappers.c \
    lib/ledger/wrappers.h lib/ledger/github.c lib/ledger/github.h \
    lib/ledger/program_error.c lib/ledger/program_error.h \
    lib/region/call_tree.c lib/region/call_tree.h lib/region/live_paths.c lib/region/live_paths.h lib/region/nvtx.c \
    lib/region/nvtx.h lib/region/nvtx_ranges.c lib/region/path.c lib/region/path.h lib/region/registry.c \
    lib/region/registry.h lib/region/saved_paths.c lib/region/saved_paths.h lib/region/stack.c lib/region/stack.h \
    lib/region/tags.c lib/region/tags.h lib/region/thread.c lib/region/thread.h lib/region/trace_buffer.c \
    lib/region/trace_buffer.h \
    lib/report/activity.c lib/report/activity.h lib/report/findings.c lib/report/findings.h lib/report/json.c \
    lib/report/origin.c lib/report/origin.h lib/report/region_rows.c lib/report/region_rows.h lib/report/report.h \
    lib/report/finding_list.c lib/report/rules.c lib/report/rules.h lib/report/transfer_rules.c \
    lib/report/text_transfers.c lib/ledger/cost.c lib/ledger/cost.h \
    lib/report/snapshot.c lib/report/snapshot.h lib/report/text.c lib/report/text_activities.c \
    lib/report/text_regions.c lib/report/trace.c lib/report/trace.h lib/report/trace_format.c \
    lib/report/trace_format.h

libcommon_la_LIBADD = -lm

lib_LTLIBRARIES = libferry.la
libferry_la_SOURCES = \
    lib/array/array.c lib/array/array.h lib/array/compare.c lib/array/compare.h lib/array/copy.c lib/array/copy.h \
    lib/array/elementwise.c lib/array/elementwise.h lib/array/mirror.c lib/array/operation.c lib/array/operation.h \
    lib/array/checkpoint.c lib/array/npy.c lib/array/npy.h lib/array/npy_type.c lib/array/npy_type.h \
    lib/array/packing.c lib/array/packing.h lib/array/pointer.c lib/array/pointer.h lib/array/view.c \
    lib/backend/backend.h lib/backend/kernel_call.c lib/backend/load.c lib/backend/load.h lib/backend/program.h \
    lib/backend/cuda/load.c lib/backend/cuda/nvrtc.c lib/backend/cuda/nvrtc.h \
    lib/backend/host/host.c lib/backend/host/host.h \
    lib/backend/sim/arena.c lib/backend/sim/arena.h lib/backend/sim/gaps.c lib/backend/sim/gaps.h \
    lib/backend/sim/in_flight.c lib/backend/sim/in_flight.h lib/backend/sim/mapping.c lib/backend/sim/mapping.h \
    lib/backend/sim/checked_kernel.c lib/backend/sim/checked_kernel.h lib/backend/sim/fence.c lib/backend/sim/fence.h \
    lib/backend/sim/sim.c lib/backend/sim/sim.h lib/backend/sim/stray_access.c lib/backend/sim/stray_access.h \
    lib/callsite/demangle.c lib/callsite/demangle.h lib/callsite/dwarf.c lib/callsite/dwarf.h lib/callsite/python.c \
    lib/callsite/python.h lib/callsite/scopes.c lib/callsite/scopes.h \
    lib/callsite/unwind.c lib/callsite/unwind.h \
    lib/device/context.c lib/device/context.h lib/device/device.c lib/device/device.h lib/device/fault.c \
    lib/device/pool.c lib/device/pool.h lib/device/storage.c lib/device/storage.h lib/device/workspace.c lib/device/workspace.h \
    lib/diagnose/assertion.c lib/diagnose/assertion.h lib/diagnose/bandwidth.c lib/diagnose/bandwidth.h lib/diagnose/dump.c \
    lib/diagnose/dump.h lib/diagnose/host_access.c lib/diagnose/host_access.h \
    lib/diagnose/stopwatch.c lib/diagnose/timed_region.c \
    lib/interop/cuda_account.c lib/interop/cuda_account.h lib/interop/cuda_call.c lib/interop/cuda_emulate.c \
    lib/interop/cuda_emulate.h lib/interop/cuda_graph.c lib/interop/cuda_graph.h lib/interop/cuda_simulator.c \
    lib/interop/cuda_simulator.h lib/interop/dlpack.c \
    lib/interop/dlpack.h lib/interop/raw_memory.c lib/interop/shared_context.c lib/interop/shared_context.h \
    lib/interop/simulated.c lib/interop/simulated.h lib/interop/staging.c lib/interop/staging.h \
    lib/observe/activity_log.c lib/observe/activity_log.h lib/observe/observer.c lib/observe/observer.h \
    lib/observe/kokkos.c lib/observe/kokkos.h lib/observe/openmp.c lib/observe/openmp.h \
    lib/observe/openmp_site.c lib/observe/openmp_site.h \
    lib/observe/source.h lib/observe/sources.c lib/observe/sources.h \
    lib/observe/nvtx/injection.h lib/observe/nvtx/ranges.c lib/observe/nvtx/ranges.h \
    lib/ops/dense.c lib/ops/elementwise.c lib/ops/generate.c lib/ops/indexing.c lib/ops/population.c \
    lib/ops/fft.c lib/ops/fft.h lib/ops/reduction.c lib/ops/sort.c lib/ops/sort.h \
    lib/placement/placement.c lib/placement/placement.h lib/placement/plan.c lib/placement/plan.h \
    lib/process/checks.c lib/process/checks.h lib/process/counter_report.c lib/process/exit.c lib/process/exit.h \
    lib/process/imports.c lib/process/imports.h \
    lib/process/hidden_handler.c lib/process/hidden_handler.h lib/process/info.c lib/process/info.h \
    lib/process/interrupt.c lib/process/interrupt.h lib/process/locks.c lib/process/locks.h \
    lib/process/private_api.c lib/process/private_api.h lib/process/profile.c lib/process/profile.h \
    lib/process/region_snapshot.c lib/process/region_snapshot.h lib/process/start.c \
    lib/queue/capture.c lib/queue/capture.h lib/queue/command.h lib/queue/device_time.c lib/queue/device_time.h \
    lib/queue/execute.c lib/queue/execute.h lib/queue/graph.c lib/queue/graph.h lib/queue/record.h \
    lib/queue/replay.c lib/queue/submit.h lib/queue/submit_launch.c lib/queue/submit_transfer.c lib/queue/sync.c \
    lib/solver/bicgstab.c lib/solver/calls.c lib/solver/cg.c lib/solver/csr.c lib/solver/csr.h lib/solver/failure.c \
    lib/solver/gmres.c lib/solver/grid.c lib/solver/grid.h lib/solver/iteration.c lib/solver/iteration.h \
    lib/solver/krylov.c lib/solver/krylov.h lib/solver/matrix_market.c lib/solver/multigrid.c lib/solver/multigrid.h \
    lib/solver/newton.c lib/solver/poisson.c lib/solver/solver.c lib/solver/solver.h lib/solver/spectral.c \
    lib/solver/newton.h lib/solver/newton_scales.c lib/solver/residual.c lib/solver/residual.h \
    lib/solver/scales.c lib/solver/scales.h lib/solver/spectral.h \
    lib/user_kernel/agreement.c lib/user_kernel/cache.c lib/user_kernel/cache.h lib/user_kernel/catalogue.c \
    lib/user_kernel/catalogue.h lib/user_kernel/compile.c lib/user_kernel/compile.h lib/user_kernel/copied_launch.c \
    lib/user_kernel/enqueue.c lib/user_kernel/fallback.c lib/user_kernel/launch.c lib/user_kernel/launch.h \
    lib/user_kernel/by_name.c lib/user_kernel/items.c lib/user_kernel/routine.c lib/user_kernel/headers.c \
    lib/user_kernel/headers.h lib/user_kernel/section.c lib/user_kernel/section.h lib/user_kernel/source_reader.c \
    lib/user_kernel/source_reader.h
CUPTI_FILES = \
    lib/observe/cupti/callbacks.c lib/observe/cupti/driver.c lib/observe/cupti/failures.c lib/observe/cupti/graphs.c lib/observe/cupti/managed.c \
    lib/observe/cupti/library.c lib/observe/cupti/library.h \
    lib/observe/cupti/records.c lib/observe/cupti/source.c lib/observe/cupti/transfers.c \
    lib/observe/nvtx/injection.c
if HAVE_CUPTI
libferry_la_SOURCES += $(CUPTI_FILES)
endif
libferry_la_LIBADD = libcommon.la libkernels.la $(HWLOC_LIBS) -lm
# Never unloaded: threads' destructors and the exit handler point into it.
libferry_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-z,nodelete -Wl,-Bsymbolic-functions \
    -Wl,--version-script=$(srcdir)/lib/ferry.map
EXTRA_libferry_la_DEPENDENCIES = lib/ferry.map
EXTRA_DIST += lib/ferry.map
lib/backend/cuda/nvrtc.lo: $(CUDA_HEADERS_USED) $(pkginclude_HEADERS) kernels/common/bins.h kernels/common/body.h \
    kernels/common/fault.h kernels/common/order.h kernels/common/user_items.h

pkglib_LTLIBRARIES = ferry-inject.la
ferry_inject_la_SOURCES = lib/inject/inject.c
ferry_inject_la_LIBADD = libferry.la
ferry_inject_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete,-z,initfirst -Wl,-rpath,'$$ORIGIN:$$ORIGIN/..'

if HAVE_CUDA
pkglib_LTLIBRARIES += ferry-cuda.la
endif
CUDA_BACKEND_FILES = \
    lib/backend/cuda/driver.c lib/backend/cuda/driver.h lib/backend/cuda/error.c lib/backend/cuda/launch.c \
    lib/backend/cuda/memory.c lib/backend/cuda/module.c lib/backend/cuda/module.h lib/backend/cuda/program.c \
    lib/backend/cuda/transfer.c lib/backend/cuda/user.c lib/backend/cuda/user_plan.c \
    lib/backend/cuda/user_plan.h lib/backend/cuda/wait.c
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
    lib/mpi/buffer.c lib/mpi/channel.c lib/mpi/common.c lib/mpi/common.h lib/mpi/exchange.c lib/mpi/migration.c
libferry_mpi_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
libferry_mpi_la_LIBADD = libferry.la $(MPI_LIBS)
libferry_mpi_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined -Wl,-rpath,'$$ORIGIN' \
    -Wl,--version-script=$(srcdir)/lib/ferry-mpi.map
EXTRA_libferry_mpi_la_DEPENDENCIES = lib/ferry-mpi.map
EXTRA_DIST += lib/ferry-mpi.map

# These link the library, so it must be in place before they are installed.
INSTALL_MODULES = install-pkglibLTLIBRARIES
$(INSTALL_MODULES): install-libLTLIBRARIES
