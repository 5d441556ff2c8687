# ferry-nvcc, and the folder that stands in for a CUDA toolkit: sim-toolkit/ here, and in pkglibdir when installed.
NVCC_REWRITER = \
    nvcc/rewrite/declaration.c nvcc/rewrite/declaration.h nvcc/rewrite/device_code.c nvcc/rewrite/edit.c \
    nvcc/rewrite/edit.h nvcc/rewrite/launches.c nvcc/rewrite/kernels.c nvcc/rewrite/operators.c \
    nvcc/rewrite/captures.c nvcc/rewrite/device_functions.c nvcc/rewrite/rewrite.c \
    nvcc/rewrite/rewrite.h nvcc/rewrite/tokens.c nvcc/rewrite/tokens.h nvcc/rewrite/variables.c
NVCC_REWRITER += \
    nvcc/rewrite/effects.c nvcc/rewrite/effects.h nvcc/rewrite/lockstep.c nvcc/rewrite/statement.c \
    nvcc/rewrite/statement.h
NVCC_REWRITER += \
    nvcc/rewrite/assembly.c nvcc/rewrite/assembly.h nvcc/rewrite/lambdas.c nvcc/rewrite/ptx.c nvcc/rewrite/ptx.h \
    nvcc/rewrite/ptx_instructions.c nvcc/rewrite/ptx_instructions.h nvcc/rewrite/switches.c
NVCC_REWRITER += nvcc/rewrite/vector_casts.c
nvcc_ferry_nvcc_SOURCES = \
    nvcc/driver/build.h nvcc/driver/compile.c nvcc/driver/link.c nvcc/driver/main.c nvcc/driver/options.c \
    nvcc/driver/options.h nvcc/driver/process.c nvcc/driver/device_flags.c nvcc/driver/join.c \
    nvcc/driver/object.c nvcc/driver/object.h nvcc/driver/pairing.c nvcc/driver/pairing.h
nvcc_ferry_nvcc_SOURCES += nvcc/driver/dependencies.c nvcc/driver/search_paths.c nvcc/driver/managed_pages.c
nvcc_ferry_nvcc_SOURCES += $(NVCC_REWRITER) nvcc/driver/float_modes.c
nvcc_ferry_nvcc_SOURCES += nvcc/driver/instrument.c nvcc/driver/plain_copy.c nvcc/driver/plain_copy.h
nvcc_ferry_nvcc_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/nvcc
nvcc_ferry_nvcc_LDADD = libprofile.la -lelf

nvcc_libruntime_la_SOURCES = \
    nvcc/runtime/block.c nvcc/runtime/block.h nvcc/runtime/copy.c nvcc/runtime/device.c \
    nvcc/runtime/error.c nvcc/runtime/event.c nvcc/runtime/fiber.c nvcc/runtime/fiber.h nvcc/runtime/graph.c \
    nvcc/runtime/graph.h nvcc/runtime/graph_exec.c nvcc/runtime/graph_exec.h nvcc/runtime/grid.c nvcc/runtime/grid.h \
    nvcc/runtime/launch.c nvcc/runtime/managed.c nvcc/runtime/managed.h nvcc/runtime/memory.c nvcc/runtime/nvtx.c \
    nvcc/runtime/capture_rules.c nvcc/runtime/capture_rules.h \
    nvcc/runtime/capture.c nvcc/runtime/capture.h nvcc/runtime/graph_memory.c nvcc/runtime/graph_memory.h \
    nvcc/runtime/handle.c nvcc/runtime/handle.h nvcc/runtime/host_function.c nvcc/runtime/host_function.h \
    nvcc/runtime/per_thread.c nvcc/runtime/stream_memory.c nvcc/runtime/stream_memory.h \
    nvcc/runtime/module.c nvcc/runtime/module.h nvcc/runtime/occupancy.c nvcc/runtime/occupancy.h \
    nvcc/runtime/undefined.c nvcc/runtime/undefined.h nvcc/runtime/shared_address.c \
    nvcc/runtime/other_runtime.c nvcc/runtime/other_runtime.h \
    nvcc/runtime/device.h nvcc/runtime/peer.c nvcc/runtime/peer.h nvcc/runtime/pool.c nvcc/runtime/pool.h \
    nvcc/runtime/properties.c nvcc/runtime/reset.c \
    nvcc/runtime/output.c nvcc/runtime/output.h nvcc/runtime/runtime.h nvcc/runtime/start.c nvcc/runtime/stream.c \
    nvcc/runtime/stream.h nvcc/runtime/system_calls.c nvcc/runtime/system_calls.h nvcc/runtime/work.c \
    nvcc/runtime/mpi.c nvcc/runtime/mpi.h nvcc/runtime/peer_memory.c nvcc/runtime/peer_memory.h \
    nvcc/runtime/work.h
nvcc_libruntime_la_SOURCES += nvcc/runtime/mpi_buffers.c nvcc/runtime/mpi_buffers.h nvcc/runtime/mpi_calls.c \
    nvcc/runtime/mpi_calls.h nvcc/runtime/mpi_requests.c nvcc/runtime/mpi_requests.h nvcc/runtime/timers.c \
    nvcc/runtime/timers.h
nvcc_libruntime_la_SOURCES += nvcc/runtime/team.c nvcc/runtime/team.h
nvcc_libruntime_la_SOURCES += nvcc/runtime/warp.c nvcc/runtime/warp.h
nvcc_libruntime_la_SOURCES += nvcc/runtime/float_modes.c nvcc/runtime/bessel.c
nvcc_libruntime_la_SOURCES += nvcc/runtime/lane_stores.c nvcc/runtime/lane_stores.h
nvcc_libruntime_la_SOURCES += nvcc/runtime/managed_layout.c nvcc/runtime/managed_layout.h nvcc/runtime/managed_variables.c
nvcc_libruntime_la_SOURCES += \
    nvcc/libraries/blas.c nvcc/libraries/blas.h nvcc/libraries/cublas.c nvcc/libraries/cublas_copy.c \
    nvcc/libraries/cufft.c nvcc/libraries/curand.c nvcc/libraries/curand_maths.c nvcc/libraries/cusparse.c \
    nvcc/libraries/cusparse_descriptors.c nvcc/libraries/element.h nvcc/libraries/fft.c nvcc/libraries/fft.h \
    nvcc/libraries/sparse.c nvcc/libraries/sparse.h nvcc/libraries/thrust.c \
    nvcc/libraries/traffic.c nvcc/libraries/traffic.h
nvcc_libruntime_la_SOURCES += \
    nvcc/runtime/array.c nvcc/runtime/array.h nvcc/runtime/array_copy.c \
    nvcc/runtime/texture.c nvcc/runtime/texture.h nvcc/runtime/texture_fetch.c
nvcc_libruntime_la_SOURCES += \
    nvcc/checks/access.c nvcc/checks/access.h nvcc/checks/bounds.c nvcc/checks/bounds.h nvcc/checks/callbacks.c \
    nvcc/checks/checker.h nvcc/checks/checks.h nvcc/checks/happens_before.c nvcc/checks/happens_before.h \
    nvcc/checks/heap.c nvcc/checks/heap.h nvcc/checks/launch_checks.c nvcc/checks/pinned.c nvcc/checks/pinned.h \
    nvcc/checks/race_report.c nvcc/checks/races.c nvcc/checks/races.h nvcc/checks/report.c nvcc/checks/report.h \
    nvcc/checks/sampling.c nvcc/checks/sampling.h nvcc/checks/shadow.c nvcc/checks/shadow.h nvcc/checks/turns.c \
    nvcc/runtime/running_thread.c nvcc/checks/turns.h nvcc/checks/unwritten.c nvcc/checks/unwritten.h
nvcc_libruntime_la_SOURCES += nvcc/libraries/blas_operands.c nvcc/libraries/blas_operands.h
nvcc_libruntime_la_CPPFLAGS = -I$(srcdir)/nvcc -I$(srcdir)/nvcc/include $(AM_CPPFLAGS)
nvcc_libruntime_la_SOURCES += nvcc/runtime/advice.c nvcc/runtime/advice.h nvcc/runtime/context.c nvcc/runtime/driver.c
# CUDA's parameters are called device, stream, event and extent, as some of libferry's types are.
nvcc_libruntime_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -Wno-shadow

NVCC_HEADERS_USED = \
    nvcc/include/cooperative_groups.h nvcc/include/cuComplex.h nvcc/include/cublas_v2.h nvcc/include/cuda.h \
    nvcc/include/cuda_runtime.h nvcc/include/cuda_runtime_api.h nvcc/include/driver_types.h \
    nvcc/include/math_constants.h nvcc/include/mpi-ext.h nvcc/include/vector_types.h \
    nvcc/include/ferry_cuda/atomics.h nvcc/include/ferry_cuda/cub_block.h nvcc/include/ferry_cuda/cub_device.h \
    nvcc/include/ferry_cuda/errors.h nvcc/include/ferry_cuda/intrinsics.h nvcc/include/ferry_cuda/launch.h \
    nvcc/include/ferry_cuda/maths.h nvcc/include/ferry_cuda/overloads.h nvcc/include/ferry_cuda/pairwise.h \
    nvcc/include/ferry_cuda/fiber_switch.h nvcc/include/ferry_cuda/lockstep.h nvcc/include/ferry_cuda/waits.h \
    nvcc/include/ferry_cuda/own_names.h nvcc/include/ferry_cuda/module.h nvcc/include/ferry_cuda/operators.h \
    nvcc/include/ferry_cuda/x86_conversion.s nvcc/include/ferry_cuda/x86_division.s \
    nvcc/include/ferry_cuda/per_thread.h \
    nvcc/include/ferry_cuda/denormals.h nvcc/include/ferry_cuda/libm.h nvcc/include/ferry_cuda/simd.h \
    nvcc/include/ferry_cuda/qualifiers.h nvcc/include/ferry_cuda/threads.h nvcc/include/ferry_cuda/thrust_begin.h \
    nvcc/include/ferry_cuda/cub_kernels.h nvcc/include/ferry_cuda/cub_warp.h nvcc/include/ferry_cuda/radix_sort.h \
    nvcc/include/ferry_cuda/thrust_end.h nvcc/include/ferry_cuda/thrust_error.h \
    nvcc/include/ferry_cuda/thrust_memory.h nvcc/include/ferry_cuda/thrust_policy.h \
    nvcc/include/ferry_cuda/thrust_call.h nvcc/include/ferry_cuda/thrust_copy.h nvcc/include/ferry_cuda/thrust_kernels.h \
    nvcc/include/ferry_cuda/thrust_sort.h nvcc/include/ferry_cuda/thrust_traffic.h \
    nvcc/include/ferry_cuda/thrust_system.h nvcc/include/ferry_cuda/warp.h \
    nvcc/include/nvtx3/nvToolsExt.h nvcc/include/nvtx3/nvtx3.hpp
NVCC_HEADERS_USED += \
    nvcc/include/cufft.h nvcc/include/curand.h nvcc/include/curand_kernel.h nvcc/include/cusparse.h \
    nvcc/include/library_types.h nvcc/include/ferry_cuda/random.h \
    nvcc/include/cuda_bf16.h nvcc/include/cuda_fp16.h nvcc/include/ferry_cuda/half_format.h nvcc/include/ferry_cuda/half_fusion.h \
    nvcc/include/ferry_cuda/half_type.h nvcc/include/ferry_cuda/ptx.h nvcc/include/ferry_cuda/spaces.h \
    nvcc/include/ferry_cuda/texture_fetch.h nvcc/include/ferry_cuda/textures.h nvcc/include/ferry_cuda/ordered_atomics.h
NVCC_HEADERS_USED += \
    nvcc/include/ferry_cuda/cub_iterators.h nvcc/include/ferry_cuda/cub_tile.h nvcc/include/ferry_cuda/cub_utilities.h \
    nvcc/include/ferry_cuda/thrust_vectors.h nvcc/include/ferry_cuda/libcudacxx.h nvcc/include/ferry_cuda/wide_tiles.h
EXTRA_DIST += $(NVCC_HEADERS_USED) nvcc/assemble-toolkit
NVCC_HEADERS_USED += \
    nvcc/include/mma.h nvcc/include/ferry_cuda/attributes.h nvcc/include/ferry_cuda/driver_api_types.h \
    nvcc/include/ferry_cuda/missing.h nvcc/include/ferry_cuda/variants.h nvcc/missing.awk nvcc/missing.txt

if HAVE_FERRY_NVCC
noinst_PROGRAMS += nvcc/ferry-nvcc
noinst_LTLIBRARIES += nvcc/libruntime.la
noinst_DATA = sim-toolkit/bin/nvcc

# A linker script that gives each function its second name: see ferry_cuda/own_names.h.
nvcc/own-names.ld: nvcc/libruntime.la
	$(AM_V_GEN)$(NM) nvcc/.libs/libruntime.a | sed -En 's/.* T ((cuda|cublas|cufft|curand|cusparse|nvtx)[A-Z][A-Za-z0-9_]*)$$/ferry_sim_\1 = \1;/p' >$@

# It has no soname, so a program records its whole path, and runs even if a build system linked it with no rpath. It
# lies in the toolkit, from where libferry is three folders up, or in a build tree two.
nvcc/libferry-cudart.so: nvcc/own-names.ld libbase.la libferry.la
	$(AM_V_CCLD)$(CC) -shared $(CFLAGS) $(OPENMP_CFLAGS) $(LDFLAGS) -o $@ -Wl,-z,nodelete,-z,now,-Bsymbolic-functions \
	    -Wl,--whole-archive nvcc/.libs/libruntime.a -Wl,--no-whole-archive .libs/libbase.a \
	    .libs/libferry.so.$(SONAME_NUMBER) .libs/libferry-profile.so \
	    nvcc/own-names.ld -Wl,--exclude-libs,libbase.a $(LIBS) -lm \
	    -Wl,-rpath,'$$ORIGIN/../../.libs:$$ORIGIN/../../..'

sim-toolkit/bin/nvcc: nvcc/assemble-toolkit nvcc/ferry-nvcc$(EXEEXT) nvcc/libferry-cudart.so $(NVCC_HEADERS_USED)
	$(AM_V_GEN)CC='$(CC)' $(srcdir)/nvcc/assemble-toolkit $(srcdir)/nvcc/include nvcc sim-toolkit
	$(AM_V_at)ln -sf $@ ferry-nvcc

install-exec-local:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	CC='$(CC)' $(srcdir)/nvcc/assemble-toolkit $(srcdir)/nvcc/include nvcc '$(DESTDIR)$(pkglibdir)/sim-toolkit'
	ln -sf '$(BIN_TO_LIB)/$(PACKAGE)/sim-toolkit/bin/nvcc' '$(DESTDIR)$(bindir)/ferry-nvcc'

uninstall-local:
	rm -rf '$(DESTDIR)$(pkglibdir)/sim-toolkit' '$(DESTDIR)$(bindir)/ferry-nvcc'

mostlyclean-local:
	rm -rf sim-toolkit ferry-nvcc nvcc/libferry-cudart.so nvcc/own-names.ld
endif
