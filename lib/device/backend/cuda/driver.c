/* Finding the driver, and a device's primary context. */
#include "device/backend/cuda/driver.h"

#include "base/module.h"

driver_api driver;
cuda_device cuda_devices[MAX_DEVICES];

static void find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define FIND(name) FIND_SYMBOL(driver, library, "cu", name);
    if (library) {
        DRIVER_FUNCTIONS(FIND)
        FIND(FuncGetParamInfo)
    }
}

ferry_status driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, driver.LaunchKernel, "cannot use libcuda.so.1");
    return FERRY_OK;
}

ferry_status device_retain(cuda_device *device, int ordinal)
{
    CUdevice handle;
    DRIVER(DeviceGet, &handle, ordinal);
    int has_pools;
    DRIVER(DeviceGetAttribute, &has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, handle);
    device->has_pools = has_pools;
    DRIVER(DeviceGetAttribute, &device->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, handle);
    if (!device->primary)
        DRIVER(DevicePrimaryCtxRetain, &device->primary, handle);
    device->ordinal = ordinal;
    return FERRY_OK;
}

/* Pushes a context instead of calling cudaSetDevice: switching back to device 0 with that call would create
 * a context there, in a program that only uses another device. */
bool device_enter(int ordinal)
{
    int current = ordinal;
    (void)cudaGetDevice(&current);
    return current != ordinal && driver.CtxPushCurrent_v2(cuda_devices[ordinal].primary) == CUDA_SUCCESS;
}

void device_leave(const bool *has_entered)
{
    CUcontext left;
    if (*has_entered)
        (void)driver.CtxPopCurrent_v2(&left);
}

ferry_status device_note_tickets(cuda_device *device)
{
    DRIVER(PointerGetAttribute, &device->tickets_id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
           (CUdeviceptr)device->tickets);
    return FERRY_OK;
}

bool device_was_reset(int ordinal)
{
    const cuda_device *device = &cuda_devices[ordinal];
    unsigned long long id;
    CUresult result =
        driver.PointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, (CUdeviceptr)device->tickets);
    if (result == CUDA_SUCCESS)
        return id != device->tickets_id;
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_CONTEXT ||
           result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}
