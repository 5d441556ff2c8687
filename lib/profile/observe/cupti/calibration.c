/* Measuring what CUPTI adds, on the program's GPU when the program has ended. The loops of
 * profile/analysis/overheads.h run as calls of the driver, first watched as the program was. */
#include "base/module.h"
#include "profile/analysis/overheads.h"
#include "profile/analysis/timeline.h"
#include "profile/observe/cupti/library.h"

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
    X(MemcpyDtoH_v2) X(MemcpyDtoHAsync_v2) X(StreamSynchronize) X(StreamCreate) X(StreamDestroy_v2) X(StreamBeginCapture_v2) \
    X(StreamEndCapture) X(GraphInstantiateWithFlags) X(GraphDestroy) X(GraphLaunch) X(GraphExecDestroy)
// clang-format on

typedef struct {
    PROBE_FUNCTIONS(DRIVER_MEMBER)
    void (*set_watching)(bool);
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr on_device;
    void *pinned;
    CUstream capturing;
    CUgraphExec graphs[2]; /* the small one and the large one */
} probe;

/* CUPTI delivers the probe's records on any thread, but all within the flush that asks for them. The first
 * are those of kernels that were queued behind one another. */
static double gaps[12];
static size_t gap_count;
static uint64_t latest_end_ns;

void calibration_take_kernel(uint64_t start_ns, uint64_t end_ns)
{
    if (latest_end_ns && start_ns > latest_end_ns && gap_count < COUNT_OF(gaps))
        gaps[gap_count++] = (double)(start_ns - latest_end_ns);
    latest_end_ns = end_ns;
}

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

static ferry_status run_step(void *data, probe_loop loop)
{
    const probe *cu = data;
    uint64_t value;
    if (loop >= PROBE_SMALL_GRAPH) {
        TRY(checked(cu->GraphLaunch(cu->graphs[loop - PROBE_SMALL_GRAPH], NULL)));
        return wait(data);
    }
    TRY(launch(cu, PROBE_KERNEL_NS, NULL));
    switch (loop) {
    case PROBE_QUEUED_COPY:
        return checked(cu->MemcpyDtoHAsync_v2(cu->pinned, cu->on_device, sizeof value, NULL));
    case PROBE_WAIT: return wait(data);
    case PROBE_BLOCKING_COPY: return checked(cu->MemcpyDtoH_v2(&value, cu->on_device, sizeof value));
    default: return FERRY_OK;
    }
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
    timing_overheads measured;
    TRY(overheads_measure(
        &measured,
        &(timer_probe){
            .run_step = run_step, .wait = wait, .set_timer = set_timer, .has_graphs = true, .data = cu}));
    (void)cupti.ActivityFlushAll(0);
    measured.kernel_gap = median_of(gaps, gap_count);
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
