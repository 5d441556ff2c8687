/* Measuring what CUPTI adds, on the program's GPU when the program has ended. The loops of
 * profile/analysis/overheads.h run as calls of the runtime if the program made such calls, since
 * watching those costs as much again, and otherwise as calls of the driver. */
#include "base/module.h"
#include "profile/analysis/overheads.h"
#include "profile/analysis/timeline.h"
#include "profile/observe/cupti/library.h"

#include <cuda_runtime_api.h>

/* A kernel that spins for a number of nanoseconds. As PTX, it runs on any GPU. */
static const char probe_source[] = ".version 6.0\n"
                                   ".target sm_50\n"
                                   ".address_size 64\n"
                                   ".visible .entry " PROBE_KERNEL "(.param .u64 length) {\n"
                                   "    .reg .u64 %end, %now;\n"
                                   "    .reg .pred %is_early;\n"
                                   "    ld.param.u64 %end, [length];\n"
                                   "    mov.u64 %now, %globaltimer;\n"
                                   "    add.u64 %end, %end, %now;\n"
                                   "spin:\n"
                                   "    mov.u64 %now, %globaltimer;\n"
                                   "    setp.lt.u64 %is_early, %now, %end;\n"
                                   "    @%is_early bra spin;\n"
                                   "    ret;\n"
                                   "}\n";

// clang-format off
#define PROBE_FUNCTIONS(X) \
    X(DevicePrimaryCtxRetain) X(DevicePrimaryCtxRelease_v2) X(CtxPushCurrent_v2) X(CtxPopCurrent_v2) X(ModuleLoadData) \
    X(ModuleGetFunction) X(ModuleUnload) X(MemAlloc_v2) X(MemFree_v2) X(MemAllocHost_v2) X(MemFreeHost) X(LaunchKernel) \
    X(MemcpyHtoD_v2) X(MemcpyDtoH_v2) X(MemcpyDtoHAsync_v2) X(StreamSynchronize) X(StreamCreate) X(StreamDestroy_v2) X(StreamBeginCapture_v2) \
    X(StreamEndCapture) X(GraphInstantiateWithFlags) X(GraphDestroy) X(GraphLaunch) X(GraphExecDestroy)
// clang-format on

#define RUNTIME_FUNCTIONS(X) X(LaunchKernel) X(Memcpy) X(MemcpyAsync) X(GraphLaunch) X(StreamSynchronize)
#define RUNTIME_MEMBER(name) __typeof__(cuda##name) *name;

typedef struct {
    PROBE_FUNCTIONS(DRIVER_MEMBER)
    bool uses_runtime;
    struct {
        RUNTIME_FUNCTIONS(RUNTIME_MEMBER)
    } runtime;
    void (*set_watching)(bool);
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr on_device;
    void *pinned;
    CUstream capturing;
    CUgraphExec graphs[2]; /* the small one and the large one */
} probe;

static ferry_status checked(CUresult result)
{
    REQUIRE_OR(FERRY_ERR_DEVICE, result == CUDA_SUCCESS, "CUDA gave the error %d at exit", (int)result);
    return FERRY_OK;
}

static ferry_status wait(void *data)
{
    return checked(((const probe *)data)->StreamSynchronize(NULL));
}

static ferry_status launch(const probe *cu, uint64_t length_ns, CUstream stream)
{
    return checked(cu->LaunchKernel(cu->kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&length_ns}, NULL));
}

static ferry_status make_graph(CUgraphExec *out, const probe *cu, int kernels)
{
    CUgraph graph;
    TRY(checked(cu->StreamBeginCapture_v2(cu->capturing, CU_STREAM_CAPTURE_MODE_RELAXED)));
    for (int i = 0; i < kernels; i++)
        (void)launch(cu, 0, cu->capturing); /* a failure ends the capture */
    TRY(checked(cu->StreamEndCapture(cu->capturing, &graph)));
    CUresult result = cu->GraphInstantiateWithFlags(out, graph, 0);
    (void)cu->GraphDestroy(graph);
    return checked(result);
}

static ferry_status run_in_driver(probe *cu, probe_loop loop)
{
    uint64_t value = 0;
    if (loop == PROBE_UPLOAD)
        return checked(cu->MemcpyHtoD_v2(cu->on_device, &value, sizeof value));
    if (loop >= PROBE_SMALL_GRAPH)
        TRY(checked(cu->GraphLaunch(cu->graphs[loop - PROBE_SMALL_GRAPH], NULL)));
    else
        TRY(launch(cu, PROBE_KERNEL_NS, NULL));
    switch (loop) {
    case PROBE_LAUNCH_ONLY: return FERRY_OK;
    case PROBE_QUEUED_COPY:
        return checked(cu->MemcpyDtoHAsync_v2(cu->pinned, cu->on_device, sizeof value, NULL));
    case PROBE_BLOCKING_COPY: return checked(cu->MemcpyDtoH_v2(&value, cu->on_device, sizeof value));
    default: return wait(cu);
    }
}

static cudaError_t run_in_runtime(const probe *cu, probe_loop loop)
{
    uint64_t value = 0, length_ns = PROBE_KERNEL_NS;
    void *on_device = (void *)cu->on_device; // NOLINT(performance-no-int-to-ptr)
    const dim3 one = {1, 1, 1};
    cudaError_t error;
    if (loop == PROBE_UPLOAD)
        return cu->runtime.Memcpy(on_device, &value, sizeof value, cudaMemcpyHostToDevice);
    if (loop >= PROBE_SMALL_GRAPH)
        error = cu->runtime.GraphLaunch(cu->graphs[loop - PROBE_SMALL_GRAPH], NULL);
    else
        error = cu->runtime.LaunchKernel(cu->kernel, one, one, (void *[]){&length_ns}, 0, NULL);
    if (error != cudaSuccess || loop == PROBE_LAUNCH_ONLY)
        return error;
    if (loop == PROBE_QUEUED_COPY)
        return cu->runtime.MemcpyAsync(cu->pinned, on_device, sizeof value, cudaMemcpyDeviceToHost, NULL);
    if (loop == PROBE_BLOCKING_COPY)
        return cu->runtime.Memcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
    return cu->runtime.StreamSynchronize(NULL);
}

static ferry_status run_step(void *data, probe_loop loop)
{
    probe *cu = data;
    return cu->uses_runtime ? checked((CUresult)run_in_runtime(cu, loop)) : run_in_driver(cu, loop);
}

/* The program's own runtime is mostly linked statically, so the toolkit's stands in for it. */
static bool open_runtime(probe *cu)
{
    char name[32];
    (void)snprintf(name, sizeof name, "libcudart.so.%d", CUDART_VERSION / 1000);
    void *library = toolkit_open(name);
#define FIND_IN_RUNTIME(name) &&FIND_SYMBOL(cu->runtime, library, "cuda", name)
    return library RUNTIME_FUNCTIONS(FIND_IN_RUNTIME) && run_in_runtime(cu, PROBE_WAIT) == cudaSuccess;
}

static void set_timer(void *data, bool is_on)
{
    ((const probe *)data)->set_watching(is_on);
}

static ferry_status measure(probe *cu)
{
    TRY(checked(cu->ModuleLoadData(&cu->module, probe_source)));
    TRY(checked(cu->ModuleGetFunction(&cu->kernel, cu->module, PROBE_KERNEL)));
    TRY(checked(cu->MemAlloc_v2(&cu->on_device, sizeof(uint64_t))));
    TRY(checked(cu->MemAllocHost_v2(&cu->pinned, sizeof(uint64_t))));
    TRY(checked(cu->StreamCreate(&cu->capturing, CU_STREAM_NON_BLOCKING)));
    TRY(make_graph(&cu->graphs[0], cu, SMALL_GRAPH_KERNELS));
    TRY(make_graph(&cu->graphs[1], cu, LARGE_GRAPH_KERNELS));
    cu->uses_runtime = failures_saw_runtime() && open_runtime(cu);
    timing_overheads measured;
    TRY(overheads_measure(&measured, &(timer_probe){.run_step = run_step,
                                                    .wait = wait,
                                                    .set_timer = set_timer,
                                                    .is_for_any_program = true,
                                                    .data = cu}));
    measured.kernel_gap = records_probe_gap_ns();
    timeline_add_overheads(&measured);
    return FERRY_OK;
}

static ferry_status measure_in(CUcontext context, probe *cu)
{
    TRY(checked(cu->CtxPushCurrent_v2(context)));
    ferry_status status = measure(cu);
    for (size_t i = 0; i < COUNT_OF(cu->graphs) && cu->graphs[i]; i++)
        (void)cu->GraphExecDestroy(cu->graphs[i]);
    if (cu->capturing)
        (void)cu->StreamDestroy_v2(cu->capturing);
    if (cu->pinned)
        (void)cu->MemFreeHost(cu->pinned);
    if (cu->on_device)
        (void)cu->MemFree_v2(cu->on_device);
    if (cu->module)
        (void)cu->ModuleUnload(cu->module);
    (void)cu->CtxPopCurrent_v2(&context);
    return status;
}

ferry_status calibration_run(void (*set_watching)(bool))
{
    WITH_ORIGIN(ORIGIN_PROFILER);
    int gpu = records_wait_for_idle_gpu();
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, gpu >= 0, "the GPU was still busy at exit");
    probe cu = {.set_watching = set_watching};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define FIND(name) &&FIND_SYMBOL(cu, library, "cu", name)
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, library PROBE_FUNCTIONS(FIND), "the driver lacks a function");
    CUcontext context;
    TRY(checked(cu.DevicePrimaryCtxRetain(&context, gpu)));
    ferry_status status = measure_in(context, &cu);
    (void)cu.DevicePrimaryCtxRelease_v2(gpu);
    return status;
}
