bin_PROGRAMS += ferry
ferry_SOURCES = \
    tools/command.h tools/main.c tools/run.c tools/supervise.c
# The command reaches the runtime through the shared library, and has its own copy of the parsers.
ferry_LDADD = libferry.la libaccounts.la
ferry_LDFLAGS = -Wl,--exclude-libs,libaccounts.a
