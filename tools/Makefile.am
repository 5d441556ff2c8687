bin_PROGRAMS += ferry
ferry_SOURCES = \
    tools/arguments.c tools/child.c tools/command.h tools/completion.c tools/csv.c tools/diff.c tools/diff_runs.c \
    tools/diff_runs.h tools/diff_transfers.c \
    tools/diff_transfers.h tools/exec.c tools/filter.c tools/help.c tools/html.c tools/json_read.c \
    tools/json_stream.c tools/json_stream.h tools/libomp_path.c tools/main.c tools/merge.c tools/read.c tools/read.h tools/report.c \
    tools/run.c tools/same_job.c tools/same_job.h tools/supervise.c tools/views.h tools/watch.c
# The command has its own copy of the readers and reports. It links libferry-profile to find the modules beside it.
ferry_LDADD = libprofile.la libferry-profile.la $(JANSSON_LIBS) -lm
ferry_LDFLAGS = -Wl,--exclude-libs,libprofile.a -Wl,-rpath,'$$ORIGIN/$(BIN_TO_LIB)'
BIN_TO_LIB = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')

nodist_man1_MANS = ferry.1
ferry.1: ferry$(EXEEXT)
	$(AM_V_GEN)./ferry --man >$@.new && mv $@.new $@
CLEANFILES += ferry.1

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = completion/ferry
completion/ferry: ferry$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./ferry completion >$@.new && mv $@.new $@
CLEANFILES += completion/ferry

PAGE = tools/page/report.html tools/page/report.css tools/page/report.js
tools/html.$(OBJEXT): $(PAGE)
EXTRA_DIST += $(PAGE)
