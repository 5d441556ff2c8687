# libferry-profile, and the module through which other runtimes load it. They need no kernels, OpenMP or hwloc.

# The command links this archive too, and takes from it only the readers, verdicts and reports.
noinst_LTLIBRARIES += libprofile.la
libprofile_la_SOURCES = $(PROFILER_BASE_FILES) \
    lib/profile/analysis/cost.c lib/profile/analysis/cost.h lib/profile/analysis/lines.c lib/profile/analysis/lines.h \
    lib/profile/analysis/order.c lib/profile/analysis/order.h lib/profile/analysis/timeline.c \
    lib/profile/analysis/timeline.h lib/profile/analysis/waste.c lib/profile/analysis/waste.h \
    lib/profile/analysis/overheads.c lib/profile/analysis/overheads.h \
    lib/profile/ledger/live_blocks.c lib/profile/ledger/live_blocks.h \
    lib/profile/analysis/savings.c lib/profile/analysis/savings.h \
    lib/profile/callsite/demangle.c lib/profile/callsite/demangle.h lib/profile/callsite/dwarf.c \
    lib/profile/callsite/dwarf.h lib/profile/callsite/python.c lib/profile/callsite/python.h \
    lib/profile/callsite/scopes.c lib/profile/callsite/scopes.h lib/profile/callsite/unwind.c \
    lib/profile/callsite/unwind.h \
    lib/profile/check/budget.c lib/profile/check/budget.h lib/profile/check/budget_check.c \
    lib/profile/check/budget_check.h lib/profile/check/budget_excess.c lib/profile/check/budget_excess.h \
    lib/profile/check/balance.c lib/profile/check/balance.h lib/profile/check/blame.c lib/profile/check/blame.h \
    lib/profile/check/budget_previous.c lib/profile/check/budget_print.c lib/profile/check/budget_read.c \
    lib/profile/check/budget_record.c lib/profile/check/budget_record.h lib/profile/check/budget_records.h \
    lib/profile/check/budget_write.c lib/profile/check/budget_write.h lib/profile/check/call_path.c \
    lib/profile/check/call_path.h lib/profile/check/loop_length.c lib/profile/check/loop_match.c \
    lib/profile/check/loop_verdict.c lib/profile/check/loop_verdict.h lib/profile/check/path_match.c \
    lib/profile/check/run_lines.c lib/profile/check/run_lines.h lib/profile/loops/source_files.c \
    lib/profile/loops/source_files.h lib/profile/check/culprits.c lib/profile/check/culprits.h \
    lib/profile/check/budget_read_limit.c lib/profile/check/budget_reader.h lib/profile/check/loop_balance.c lib/profile/check/loop_balance.h \
    lib/profile/loops/cycles.c lib/profile/loops/helpers.c lib/profile/loops/loops.c lib/profile/loops/loops.h \
    lib/profile/loops/layout.c lib/profile/loops/marker.c lib/profile/loops/parts.h lib/profile/loops/places.c lib/profile/loops/rates.c \
    lib/profile/ledger/history.c lib/profile/ledger/history.h lib/profile/transfer/call_history.c \
    lib/profile/transfer/call_history.h lib/profile/callsite/symbols.c lib/profile/callsite/symbols.h \
    lib/profile/check/condition.c lib/profile/check/condition.h \
    lib/profile/check/dump_verdict.c lib/profile/check/dump_verdict.h lib/profile/check/github.c \
    lib/profile/check/github.h lib/profile/check/guard.c lib/profile/check/guard.h lib/profile/check/guard_rule.c \
    lib/profile/check/guard_rule.h lib/profile/check/job_vote.c lib/profile/check/job_vote.h \
    lib/profile/check/run_outputs.c lib/profile/check/run_outputs.h lib/profile/check/run_verdict.c \
    lib/profile/check/run_verdict.h \
    lib/profile/ledger/blind_spot.c lib/profile/ledger/blind_spot.h lib/profile/ledger/check_journals.c \
    lib/profile/ledger/check_journals.h lib/profile/ledger/entry.c lib/profile/ledger/entry.h \
    lib/profile/ledger/forked.c lib/profile/ledger/forked.h lib/profile/ledger/journal.c lib/profile/ledger/journal.h \
    lib/profile/ledger/journal_regions.c lib/profile/ledger/journal_regions.h lib/profile/ledger/journal_rows.c \
    lib/profile/ledger/journal_rows.h lib/profile/ledger/print.c lib/profile/ledger/print.h \
    lib/profile/ledger/program_error.c lib/profile/ledger/program_error.h lib/profile/ledger/state.c \
    lib/profile/ledger/state.h lib/profile/ledger/wrappers.c lib/profile/ledger/wrappers.h \
    lib/profile/region/call_tree.c lib/profile/region/call_tree.h lib/profile/region/live_paths.c \
    lib/profile/region/live_paths.h lib/profile/region/nvtx.c lib/profile/region/nvtx.h lib/profile/region/nvtx_ranges.c \
    lib/profile/region/path.c lib/profile/region/path.h lib/profile/region/registry.c lib/profile/region/registry.h \
    lib/profile/region/saved_paths.c lib/profile/region/saved_paths.h lib/profile/region/stack.c \
    lib/profile/region/stack.h lib/profile/region/tags.c lib/profile/region/tags.h lib/profile/region/thread.c \
    lib/profile/region/thread.h lib/profile/region/trace_buffer.c lib/profile/region/trace_buffer.h \
    lib/profile/report/advice.c lib/profile/report/transfer_line.h \
    lib/profile/report/activity.c lib/profile/report/activity.h lib/profile/report/finding_list.c \
    lib/profile/report/findings.c lib/profile/report/findings.h lib/profile/report/json.c lib/profile/report/origin.c \
    lib/profile/report/origin.h lib/profile/report/region_rows.c lib/profile/report/region_rows.h \
    lib/profile/report/report.h lib/profile/report/rules.c lib/profile/report/rules.h lib/profile/report/snapshot.c \
    lib/profile/report/snapshot.h lib/profile/report/step_estimate.c lib/profile/report/text.c \
    lib/profile/report/text_activities.c lib/profile/report/text_regions.c lib/profile/report/text_transfers.c \
    lib/profile/report/trace.c lib/profile/report/trace.h lib/profile/report/trace_format.c \
    lib/profile/report/trace_format.h lib/profile/report/transfer_rules.c \
    lib/profile/transfer/allocations.c lib/profile/transfer/allocations.h \
    lib/profile/transfer/call_origin.c lib/profile/transfer/call_origin.h lib/profile/transfer/counters.c \
    lib/profile/transfer/counters.h lib/profile/transfer/transfer.c lib/profile/transfer/transfer.h
libprofile_la_LIBADD = libbase.la

lib_LTLIBRARIES = libferry-profile.la
libferry_profile_la_SOURCES = \
    lib/profile/observe/activity_log.c lib/profile/observe/activity_log.h lib/profile/observe/inject_interface.h \
    lib/profile/observe/kokkos.c lib/profile/observe/observer.c lib/profile/observe/observer.h \
    lib/profile/observe/openmp.c lib/profile/observe/openmp.h lib/profile/observe/sources.c \
    lib/profile/observe/sources.h lib/profile/observe/thrust_version.c lib/profile/observe/thrust_version.h \
    lib/profile/observe/nvtx/ranges.c lib/profile/observe/nvtx/ranges.h \
    lib/profile/process/counter_report.c lib/profile/process/exit.c lib/profile/process/exit.h \
    lib/profile/process/hidden_handler.c lib/profile/process/hidden_handler.h lib/profile/process/imports.c \
    lib/profile/process/imports.h lib/profile/process/interrupt.c lib/profile/process/interrupt.h \
    lib/profile/process/parts.c lib/profile/process/parts.h lib/profile/process/profile.c lib/profile/process/profile.h \
    lib/profile/process/region_snapshot.c lib/profile/process/region_snapshot.h lib/profile/process/run_checks.c \
    lib/profile/process/run_checks.h lib/profile/process/start.c lib/profile/process/start.h
if HAVE_CUPTI
libferry_profile_la_SOURCES += \
    lib/profile/observe/cupti/allocations.c lib/profile/observe/cupti/calibration.c \
    lib/profile/observe/cupti/callbacks.c lib/profile/observe/cupti/driver.c lib/profile/observe/cupti/failures.c \
    lib/profile/observe/cupti/graphs.c lib/profile/observe/cupti/library.c lib/profile/observe/cupti/library.h \
    lib/profile/observe/cupti/managed.c lib/profile/observe/cupti/records.c lib/profile/observe/cupti/source.c \
    lib/profile/observe/cupti/transfers.c \
    lib/profile/observe/nvtx/injection.c
endif
libferry_profile_la_LIBADD = libprofile.la
libferry_profile_la_LDFLAGS = $(LIBRARY_LDFLAGS)

pkglib_LTLIBRARIES = ferry-inject.la
ferry_inject_la_SOURCES = lib/profile/inject/inject.c
ferry_inject_la_LIBADD = libferry-profile.la
ferry_inject_la_LDFLAGS = -module -avoid-version -Wl,-z,nodelete,-z,now -Wl,-rpath,'$$ORIGIN:$$ORIGIN/..'
