noinst_PROGRAMS += examples/solve
examples_solve_SOURCES = examples/solve.c
examples_solve_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_solve_LDADD = libferry.la -lm
examples_solve_LDFLAGS = -no-install
