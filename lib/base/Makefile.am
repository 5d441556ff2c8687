# These files keep no state, so each library and program has a copy of its own.
noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
    lib/base/ascii.h lib/base/background_thread.h lib/base/dump_folder.c lib/base/dump_folder.h lib/base/embed.h \
    lib/base/export.h lib/base/file.c lib/base/file.h lib/base/float_traps.c lib/base/float_traps.h lib/base/hash_map.c \
    lib/base/hash_map.h lib/base/line_reader.c lib/base/line_reader.h lib/base/list.c lib/base/list.h lib/base/lock.h \
    lib/base/module.c lib/base/module.h lib/base/number.c lib/base/number.h lib/base/output.c \
    lib/base/output.h lib/base/path_pattern.c lib/base/path_pattern.h lib/base/setting_list.h lib/base/settings.c \
    lib/base/settings.h lib/base/text.c lib/base/text.h lib/base/text_table.c lib/base/text_table.h \
    lib/base/versioned_struct.c lib/base/versioned_struct.h
libbase_la_LIBADD = -lm

# These keep state that a process must have once, or serve only the profiler. They are part of libferry-profile.
PROFILER_BASE_FILES = \
    lib/base/backend_list.h lib/base/backends.c lib/base/backends.h lib/base/call_stack.c lib/base/call_stack.h \
    lib/base/clock.c lib/base/clock.h lib/base/error.c lib/base/error.h lib/base/escape.c lib/base/file_replace.c \
    lib/base/held_signals.c lib/base/held_signals.h lib/base/injection.c lib/base/injection.h lib/base/job.c \
    lib/base/job.h lib/base/json_writer.c lib/base/json_writer.h lib/base/library_names.c lib/base/library_names.h \
    lib/base/notes.c lib/base/notes.h lib/base/run_events.c lib/base/run_events.h lib/base/short_name.c \
    lib/base/short_name.h lib/base/site.c lib/base/site.h lib/base/status.c lib/base/openmp_team.c \
    lib/base/openmp_team.h
