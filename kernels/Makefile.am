noinst_LTLIBRARIES = libkernels.la
libkernels_la_SOURCES = \
    kernels/common/bins.h kernels/common/body.h kernels/common/complex.h \
    kernels/common/call.h kernels/common/dense.h kernels/common/dtype.h kernels/common/element.h \
    kernels/common/elementwise.h kernels/common/fault.h kernels/common/indexing.h kernels/common/krylov.h \
    kernels/common/morton.h kernels/common/order.h kernels/common/population.h kernels/common/random.h \
    kernels/common/reduce.h kernels/common/sort.h kernels/common/sparse.h kernels/common/timestamp.h \
    kernels/common/user.h kernels/common/user_items.h kernels/common/user_parameters.h \
    kernels/common/fft.h kernels/host/fft.c kernels/host/fftw.c kernels/host/fftw.h \
    kernels/common/coefficients.h kernels/common/gmres.h kernels/common/grid.h kernels/common/spectral.h \
    kernels/common/scales.h \
    kernels/host/gmres.c kernels/host/grid.c \
    kernels/host/dense.c kernels/host/dispatch.c kernels/host/elementwise.c kernels/host/indexing.c \
    kernels/host/items.c kernels/host/kernels.h kernels/host/krylov.c kernels/host/population.c \
    kernels/host/reduce.c kernels/host/scales.c kernels/host/sort.c kernels/host/sparse.c kernels/host/threads.c kernels/host/traps.c \
    kernels/host/user.c kernels/host/user.h kernels/host/user_deposit.c kernels/host/user_reduce.c
# No fused multiply-add, so that every backend rounds alike. Integers wrap. Elements are read by size.
# A loop that calls the maths library cannot be vectorised, and clang need not say so.
libkernels_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -ffp-contract=off -fno-math-errno -fno-trapping-math -fwrapv \
    -fno-strict-aliasing -Wno-pass-failed

CUDA_KERNELS = \
    kernels/cuda/dense.c kernels/cuda/fft.c kernels/cuda/elementwise.cu kernels/cuda/indexing.cu kernels/cuda/items.cu \
    kernels/cuda/krylov.cu kernels/cuda/population.cu kernels/cuda/reduce.cu kernels/cuda/sort.cu \
    kernels/cuda/gmres.cu kernels/cuda/grid.cu kernels/cuda/sparse.cu kernels/cuda/timestamp.cu
CUDA_HEADERS_USED = \
    kernels/cuda/device.h kernels/cuda/launch.cuh kernels/cuda/prelude.cuh kernels/cuda/span.cuh \
    kernels/cuda/timestamp.cuh kernels/cuda/user_deposit.cuh kernels/cuda/user_loop.cuh kernels/cuda/user_plan.h \
    kernels/cuda/user_reduce.cuh

CUDA_COMPILE = $(NVCC) -std=c++17 -O2 --fmad=false -lineinfo -Xfatbin=-compress-all $(CUDA_ARCH_FLAGS) \
    -Xcompiler=-fvisibility=hidden $(PUBLIC_CPPFLAGS) -I$(srcdir)/kernels $(NVCCFLAGS)

SUFFIXES = .cu
.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) --quiet --tag=CC --mode=compile $(srcdir)/build-aux/nvcc-libtool $(CUDA_COMPILE) \
	    -MMD -MP -MT $@ -MF $(@:.lo=.d) -c -o $@ $<
-include $(wildcard kernels/cuda/*.d)
CLEANFILES += kernels/cuda/*.d
