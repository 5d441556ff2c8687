/* A fake CUPTI library, for testing the CUPTI event source without a GPU. In the environment, FAKE_REFUSAL is
 * the error code that cuptiSubscribe returns, and FAKE_DROPPED the number of records to report as dropped. */
#include "fake_cupti.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RECORD_BYTES = 512, MAX_RECORDS = 64 };

static const char *const names[] = {NULL,
                                    "cuLaunchKernel_ptsz",
                                    "cuMemcpyDtoH_v2",
                                    "cuMemcpyHtoDAsync_v2_ptsz",
                                    "cuMemcpy2D_v2",
                                    "cuCtxSynchronize_v2",
                                    "cuMemFree_v2",
                                    "cuGraphLaunch",
                                    "cuProfilerStart",
                                    "cuProfilerStop",
                                    "cuGraphAddMemcpyNode",
                                    "cuMemAllocManaged",
                                    "cuMemcpyOfALaterDriver",
                                    "cuMemcpyWithAttributesAsync",
                                    "cuMemAlloc_v2"};
static const char *const runtime_names[] = {NULL, "cudaMemcpy_v3020", "__cudaLaunchKernel_v13000",
                                            "cudaMalloc_v3020"};
enum { NAMES = sizeof names / sizeof *names, RUNTIME_NAMES = sizeof runtime_names / sizeof *runtime_names };

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t watched[NAMES], watched_in_runtime[RUNTIME_NAMES];
static uint8_t collected[CUPTI_ACTIVITY_KIND_COUNT], records[MAX_RECORDS][RECORD_BYTES];
static size_t record_count;

static int number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

void fake_start(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *module = path ? dlopen(path, RTLD_NOW) : NULL;
    if (module)
        (__extension__(int (*)(void)) dlsym(module, "InitializeInjection"))();
}

uint32_t fake_call(const char *name, const void *parameters, CUresult result)
{
    static uint32_t latest;
    uint32_t id = 1;
    while (strcmp(names[id], name) != 0)
        id++;
    CUpti_CallbackData data = {.functionName = name,
                               .functionParams = parameters,
                               .functionReturnValue = &result,
                               .correlationId = ++latest};
    for (int site = CUPTI_API_ENTER; watched[id] && site <= CUPTI_API_EXIT; site++) {
        data.callbackSite = (CUpti_ApiCallbackSite)site;
        subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    }
    return data.correlationId;
}

void fake_runtime_call(const char *name, CUpti_ApiCallbackSite site, cudaError_t result)
{
    uint32_t id = 1;
    while (id < RUNTIME_NAMES - 1 && strncmp(runtime_names[id], name, strlen(name)) != 0)
        id++;
    if (watched_in_runtime[id])
        subscriber(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, id,
                   &(CUpti_CallbackData){
                       .callbackSite = site, .functionName = name, .functionReturnValue = &result});
}

void fake_download(const cuMemcpyDtoH_v2_params *parameters)
{
    (void)fake_call("cuMemcpyDtoH_v2", parameters, CUDA_SUCCESS);
}

void fake_record(const void *record, size_t bytes)
{
    if (collected[((const CUpti_Activity *)record)->kind] && record_count < MAX_RECORDS)
        memcpy(records[record_count++], record, bytes);
}

uint64_t fake_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): these signatures are CUPTI's

FAKE CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *user)
{
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return (CUptiResult)number_in("FAKE_REFUSAL");
}

FAKE CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                     CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? watched_in_runtime : watched)[id] = enable != 0;
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                                   CUpti_CallbackDomain domain)
{
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        memset(watched_in_runtime, enable != 0, sizeof watched_in_runtime);
    else
        memset(watched, enable != 0, sizeof watched);
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (id >= (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? RUNTIME_NAMES : NAMES))
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_names[id] : names[id];
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = "CUPTI_ERROR_FAKE";
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiGetTimestamp(uint64_t *now)
{
    *now = fake_now();
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    collected[kind] = 1;
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    collected[kind] = 0;
    return CUPTI_SUCCESS;
}

FAKE CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *counters, uint32_t count)
{
    return (CUptiResult)number_in("FAKE_NO_MIGRATIONS");
}

FAKE CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                                CUpti_BuffersCallbackCompleteFunc completed)
{
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t filled, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_BYTES : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + filled ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

FAKE CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    *dropped = (size_t)number_in("FAKE_DROPPED");
    return CUPTI_SUCCESS;
}

FAKE CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    uint8_t *buffer;
    size_t bytes, most, filled = 0;
    if (record_count == 0)
        return CUPTI_SUCCESS;
    request(&buffer, &bytes, &most);
    for (; record_count > 0; filled += RECORD_BYTES)
        memcpy(buffer + filled, records[--record_count], RECORD_BYTES);
    complete(NULL, 0, buffer, bytes, filled);
    return CUPTI_SUCCESS;
}

// NOLINTEND(misc-unused-parameters)
