/* Simulates a CUDA program that does not link Ferry, through the fake CUPTI library.
 * tests/profile/observe/observer.c runs it. */
#include "fake_cupti.h"

#include <nvtx3/nvToolsExt.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static char host[4096];

static void launch(const char *name, uint64_t duration)
{
    uint32_t id = fake_call("cuLaunchKernel_ptsz", &(cuLaunchKernel_ptsz_params){0}, CUDA_SUCCESS);
    uint64_t start = duration ? fake_now() : 0;
    CUpti_ActivityKernel8 kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    .cacheConfig.config = {2, 1},
                                    .registersPerThread = 16,
                                    .start = start,
                                    .end = start + duration,
                                    .contextId = 1,
                                    .streamId = 7,
                                    .gridX = 4,
                                    .gridY = 2,
                                    .gridZ = 1,
                                    .blockX = 256,
                                    .blockY = 1,
                                    .blockZ = 1,
                                    .staticSharedMemory = 8,
                                    .dynamicSharedMemory = 64,
                                    .correlationId = id,
                                    .name = name,
                                    .graphId = 3,
                                    .channelID = 5,
                                    .clusterX = 2,
                                    .clusterY = 1,
                                    .clusterZ = 1};
    fake_record(&kernel, sizeof kernel);
}

static void step(void)
{
    nvtxRangePushA("step");
    launch("_Z3addIfEvPT_", 5000);
    uint32_t id =
        fake_call("cuMemcpyDtoH_v2", &(cuMemcpyDtoH_v2_params){host, 0x1000, 8}, CUDA_SUCCESS); /* planted */
    uint64_t now = fake_now();
    CUpti_ActivityMemcpy5 copy = {CUPTI_ACTIVITY_KIND_MEMCPY,
                                  CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                  CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                  CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                  .bytes = 8,
                                  .start = now,
                                  .end = now + 1000,
                                  .contextId = 1,
                                  .streamId = 7,
                                  .correlationId = id,
                                  .channelID = 9};
    fake_record(&copy, sizeof copy);
    fake_record(&(CUpti_ActivityAPI){CUPTI_ACTIVITY_KIND_RUNTIME, 1, now, now + 2000, .correlationId = id},
                sizeof(CUpti_ActivityAPI));
    nvtxRangePop();
}

/* Two NVTX domains whose ranges overlap without nesting. */
static void finish(void)
{
    nvtxDomainHandle_t library = nvtxDomainCreateA("a, library");
    nvtxRangePushW(L"fini\u00e9");
    nvtxDomainRangePushEx(library, &(nvtxEventAttributes_t){
                                       NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                       .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                       .message.registered = nvtxDomainRegisterStringA(library, "inside")});
    nvtxRangePop();
    launch("unfinished\033[2J", 0);
    nvtxDomainRangePop(library);
    nvtxMarkA("the end");
    fake_call("cuCtxSynchronize_v2", NULL, CUDA_SUCCESS);
    fake_call("cuMemFree_v2", &(cuMemFree_v2_params){0}, CUDA_SUCCESS);
    fake_call("cuMemFree_v2", &(cuMemFree_v2_params){0x1000}, CUDA_SUCCESS);
}

static void allocate_in_steps(void)
{
    for (CUdeviceptr step = 1; step <= 12; step++) {
        CUdeviceptr leaked = step << 20, freed = 0x1000;
        fake_call("cuMemAlloc_v2", &(cuMemAlloc_v2_params){&leaked, 100}, CUDA_SUCCESS);
        fake_call("cuMemAlloc_v2", &(cuMemAlloc_v2_params){&freed, 200}, CUDA_SUCCESS);
        launch("advance", 5000);
        fake_call("cuMemFree_v2", &(cuMemFree_v2_params){freed}, CUDA_SUCCESS);
    }
}

int main(int count, char **arguments)
{
    fake_start();
    if (count > 1 && strcmp(arguments[1], "allocations") == 0) {
        allocate_in_steps();
        return 0;
    }
    fake_call("cuMemcpyHtoDAsync_v2_ptsz", &(cuMemcpyHtoDAsync_v2_ptsz_params){0x1000, host, 4096},
              CUDA_SUCCESS);
    fake_call("cuMemcpyDtoH_v2", &(cuMemcpyDtoH_v2_params){host, 0x1000, 99}, CUDA_ERROR_INVALID_VALUE);
    CUDA_MEMCPY2D plane = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .WidthInBytes = 10,
                           .Height = 3};
    fake_call("cuMemcpy2D_v2", &(cuMemcpy2D_v2_params){&plane}, CUDA_SUCCESS);
    fake_call("cuGraphLaunch", &(cuGraphLaunch_params){0}, CUDA_SUCCESS);
    for (int i = 0; i < 12; i++) {
        if (i == 4 || i == 7)
            fake_call(i == 4 ? "cuProfilerStart" : "cuProfilerStop", NULL, CUDA_SUCCESS);
        step();
    }
    finish();
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        printf("%d\n", CPU_COUNT(&cpus));
    return 7;
}
