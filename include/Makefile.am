pkginclude_HEADERS = \
    include/ferry/array.h include/ferry/assertion.h include/ferry/atomic.h include/ferry/context.h \
    include/ferry/complex.h include/ferry/cuda_call.h \
    include/ferry/checkpoint.h include/ferry/cuda_compat.h include/ferry/dense.h include/ferry/dlpack.h include/ferry/dump.h \
    include/ferry/each.h include/ferry/elementwise.h include/ferry/ferry.h include/ferry/fft.h include/ferry/graph.h \
    include/ferry/guard.h include/ferry/indexing.h include/ferry/kernel.h include/ferry/launch.h \
    include/ferry/kernel_deposit.h include/ferry/kernel_loop.h include/ferry/kernel_parameters.h \
    include/ferry/dlpack_versioned.h include/ferry/kernel_reduce.h include/ferry/kernel_view.h include/ferry/reduction_kinds.h \
    include/ferry/ledger.h include/ferry/memory.h include/ferry/mirror.h include/ferry/nvtx.h \
    include/ferry/particles.h include/ferry/philox.h include/ferry/poisson.h include/ferry/profile.h include/ferry/profiler.h include/ferry/random.h \
    include/ferry/reduction.h include/ferry/region.h include/ferry/solver.h include/ferry/sparse.h \
    include/ferry/status.h include/ferry/stopwatch.h include/ferry/timing.h include/ferry/view.h
