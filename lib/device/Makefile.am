# The devices, which are the lower half of libferry, and the CUDA backend's module.
noinst_LTLIBRARIES += libdevice.la
libdevice_la_SOURCES = \
    lib/device/backend/backend.h lib/device/backend/kernel_call.c lib/device/backend/load.c lib/device/backend/load.h \
    lib/device/backend/cuda/load.c lib/device/backend/cuda/nvrtc.c lib/device/backend/cuda/nvrtc.h \
    lib/device/backend/host/host.c lib/device/backend/host/host.h \
    lib/device/backend/sim/allocations.c lib/device/backend/sim/allocations.h \
    lib/device/backend/sim/arena.c lib/device/backend/sim/arena.h lib/device/backend/sim/checked_kernel.c \
    lib/device/backend/sim/checked_kernel.h lib/device/backend/sim/gaps.c lib/device/backend/sim/gaps.h \
    lib/device/backend/sim/guarded_copy.c lib/device/backend/sim/guarded_copy.h lib/device/backend/sim/watch.c \
    lib/device/backend/sim/watch.h lib/device/backend/sim/mapping.c lib/device/backend/sim/mapping.h \
    lib/device/backend/sim/polling.c lib/device/backend/sim/polling.h lib/device/backend/sim/queue.c \
    lib/device/backend/sim/queue.h lib/device/backend/sim/scheduler.c lib/device/backend/sim/scheduler.h \
    lib/device/backend/sim/sim.c lib/device/backend/sim/sim.h lib/device/backend/sim/stray_access.c \
    lib/device/backend/sim/stray_access.h \
    lib/device/backend/sim/single_step.c lib/device/backend/sim/single_step.h \
    lib/device/backend/sim/devices.c lib/device/backend/sim/devices.h \
    lib/device/context/context.c lib/device/context/context.h lib/device/context/device.c lib/device/context/device.h \
    lib/device/context/fault.c lib/device/context/pool.c lib/device/context/pool.h lib/device/context/storage.c \
    lib/device/context/storage.h lib/device/context/workspace.c lib/device/context/workspace.h \
    lib/device/diagnose/timer_overheads.c lib/device/diagnose/timer_overheads.h \
    lib/device/diagnose/assertion.c lib/device/diagnose/bandwidth.c lib/device/diagnose/bandwidth.h \
    lib/device/diagnose/stopwatch.c lib/device/diagnose/timed_region.c \
    lib/device/hazard/footprint.h lib/device/hazard/hazard.c lib/device/hazard/hazard.h lib/device/hazard/history.c \
    lib/device/hazard/history.h lib/device/hazard/race_report.c lib/device/hazard/race_report.h \
    lib/device/hazard/stream_order.c lib/device/hazard/stream_order.h lib/device/hazard/timeline.c \
    lib/device/hazard/timeline.h lib/device/hazard/tracked_work.c lib/device/hazard/tracked_work.h \
    lib/device/hazard/waits.c lib/device/hazard/waits.h lib/device/hazard/work.h \
    lib/device/queue/command_facts.c lib/device/queue/command_facts.h \
    lib/device/simulator/hazards.c lib/device/simulator/hazards.h \
    lib/device/interop/cuda_account.c lib/device/interop/cuda_account.h lib/device/interop/cuda_call.c \
    lib/device/interop/cuda_emulate.c lib/device/interop/cuda_emulate.h \
    lib/device/memory/pointer.c lib/device/memory/pointer.h lib/device/memory/raw_memory.c \
    lib/device/memory/raw_memory.h lib/device/memory/shared_context.c lib/device/memory/shared_context.h \
    lib/device/process/start.c \
    lib/device/queue/capture.c lib/device/queue/capture.h lib/device/queue/command.h lib/device/queue/device_time.c \
    lib/device/queue/device_time.h lib/device/queue/execute.c lib/device/queue/execute.h lib/device/queue/graph.c \
    lib/device/queue/graph.h lib/device/queue/replay.c lib/device/queue/submit.h lib/device/queue/submit_launch.c \
    lib/device/queue/submit_transfer.c lib/device/queue/sync.c \
    lib/device/simulator/cudart.h lib/device/simulator/host_access.c lib/device/simulator/host_access.h \
    lib/device/simulator/interface.c lib/device/simulator/interface.h
lib/device/backend/cuda/nvrtc.lo: $(CUDA_HEADERS_USED) $(pkginclude_HEADERS) kernels/common/bins.h \
    kernels/common/body.h kernels/common/fault.h kernels/common/order.h kernels/common/user_items.h

if HAVE_CUDA
pkglib_LTLIBRARIES += ferry-cuda.la
endif
ferry_cuda_la_SOURCES = $(CUDA_KERNELS) $(CUDA_HEADERS_USED) \
    lib/device/backend/cuda/driver.c lib/device/backend/cuda/driver.h lib/device/backend/cuda/error.c \
    lib/device/backend/cuda/launch.c lib/device/backend/cuda/memory.c lib/device/backend/cuda/module.c \
    lib/device/backend/cuda/module.h lib/device/backend/cuda/program.c lib/device/backend/cuda/transfer.c \
    lib/device/backend/cuda/user.c lib/device/backend/cuda/user_plan.c lib/device/backend/cuda/user_plan.h \
    lib/device/backend/cuda/wait.c
ferry_cuda_la_LIBADD = $(CUDA_LIBS) -lm
ferry_cuda_la_LDFLAGS = -module -avoid-version -Wl,--exclude-libs,ALL
