# Builds the example programs. They see only the public headers, and run from the build tree.
noinst_PROGRAMS += examples/solve examples/relax examples/relax-planted examples/plain-cuda
EXTRA_DIST += examples/jacobi.cu examples/relax.budget examples/step.c
LDADD = libferry.la libferry-profile.la -lm

examples_solve_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_solve_LDFLAGS = -no-install

examples_relax_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_relax_LDFLAGS = -no-install

examples_relax_planted_SOURCES = examples/relax.c
examples_relax_planted_CPPFLAGS = $(PUBLIC_CPPFLAGS) -DPLANTED_DOWNLOAD
examples_relax_planted_LDFLAGS = -no-install

examples_plain_cuda_SOURCES = examples/plain_cuda.c
examples_plain_cuda_CPPFLAGS = $(PUBLIC_CPPFLAGS) -DFERRY_NO_CUDA_HEADERS
examples_plain_cuda_LDFLAGS = -no-install

# The flags that docs/arrays/kernels.md gives for a program with kernels.
KERNEL_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(OPENMP_CFLAGS) -fno-math-errno -fno-trapping-math -falign-loops=64

noinst_PROGRAMS += examples/landau
EXTRA_DIST += examples/landau.budget
examples_landau_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_landau_CFLAGS = $(KERNEL_CFLAGS)
examples_landau_LDFLAGS = -no-install

noinst_PROGRAMS += examples/shallow_water
examples_shallow_water_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_shallow_water_CFLAGS = $(KERNEL_CFLAGS)
examples_shallow_water_LDFLAGS = -no-install

noinst_PROGRAMS += examples/poisson
examples_poisson_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_poisson_CFLAGS = $(KERNEL_CFLAGS)
examples_poisson_LDFLAGS = -no-install

noinst_PROGRAMS += examples/two_stream
examples_two_stream_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_two_stream_CFLAGS = $(KERNEL_CFLAGS)
examples_two_stream_LDFLAGS = -no-install

if HAVE_MPI
noinst_PROGRAMS += examples/heat
endif
examples_heat_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(MPI_CPPFLAGS)
examples_heat_CFLAGS = $(KERNEL_CFLAGS)
examples_heat_LDADD = libferry-mpi.la $(LDADD) $(MPI_LIBS)
examples_heat_LDFLAGS = -no-install
