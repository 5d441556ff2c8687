/* The driver's functions, and what they say of the GPU and of the two sides of a copy. */
#include "profile/observe/cupti/library.h"

#include "base/module.h"
#include "profile/check/budget_check.h"

static driver_functions found;
static bool is_found;

static void find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define FIND(name) &&FIND_SYMBOL(found, library, "cu", name)
    is_found = library DRIVER_FUNCTIONS(FIND);
    if (is_found)
        found.GraphEdges = __extension__(__typeof__(found.GraphEdges)) dlsym(library, "cuGraphGetEdges");
}

const driver_functions *driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    return is_found ? &found : NULL;
}

static uint64_t attribute_of(CUdevice gpu, CUdevice_attribute attribute)
{
    int value = 0;
    (void)driver()->DeviceGetAttribute(&value, attribute, gpu);
    return (uint64_t)value;
}

void gpu_note_conditions(void)
{
    static bool is_noted;
    CUdevice gpu;
    int count;
    if (__atomic_load_n(&is_noted, __ATOMIC_RELAXED) || !driver() ||
        driver()->CtxGetDevice(&gpu) != CUDA_SUCCESS || driver()->DeviceGetCount(&count) != CUDA_SUCCESS)
        return;
    __atomic_store_n(&is_noted, true, __ATOMIC_RELAXED);
    budget_note_condition(CONDITION_CAPABILITY,
                          CONDITION_VERSION(attribute_of(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                            attribute_of(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
    budget_note_condition(CONDITION_MULTIPROCESSORS,
                          attribute_of(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    budget_note_condition(CONDITION_PINNED_TRAFFIC, PINNED_TRAFFIC_UNSEEN);
    budget_note_condition(CONDITION_DEVICES, min_of((uint64_t)count, MAX_SIM_DEVICES));
    if (budget_wanted_condition(CONDITION_LIBRARY_SETUP, LIBRARY_SETUP_LEAST) == LIBRARY_SETUP_MOST)
        print_message(
            "the budget allows the most copies and waits that a GPU needs to set up a library, so it may "
            "hide a few new ones here. Its check on sim is exact.");
}

side side_at(uint64_t address)
{
    unsigned type = 0;
    if (!driver() ||
        driver()->PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) != CUDA_SUCCESS)
        return (side){.kind = SIDE_PAGEABLE, .address = address};
    return (side){.kind = type == CU_MEMORYTYPE_HOST ? SIDE_PINNED : SIDE_DEVICE, .address = address};
}

bool is_from_pool(uint64_t address)
{
    CUmemoryPool owner = NULL;
    return driver() &&
           driver()->PointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address) ==
               CUDA_SUCCESS &&
           owner;
}

side device_side_at(uint64_t address)
{
    side known = side_at(address);
    if (known.kind == SIDE_PAGEABLE)
        known.kind = SIDE_DEVICE;
    return known;
}

/* CUDA goes by the address, whichever side the call says that it is on. */
static side side_of_type(CUmemorytype type, const void *host, CUdeviceptr device)
{
    switch (type) {
    case CU_MEMORYTYPE_HOST: return side_at((uintptr_t)host);
    case CU_MEMORYTYPE_DEVICE: return device_side_at(device);
    case CU_MEMORYTYPE_UNIFIED: return side_at(device);
    default: return (side){.kind = SIDE_DEVICE};
    }
}

#define COPY_OF(box, depth)                                                           \
    (driver_copy)                                                                     \
    {                                                                                 \
        .to = side_of_type((box)->dstMemoryType, (box)->dstHost, (box)->dstDevice),   \
        .from = side_of_type((box)->srcMemoryType, (box)->srcHost, (box)->srcDevice), \
        .bytes = (box)->WidthInBytes * (box)->Height * (depth)                        \
    }

driver_copy copy_of_plane(const CUDA_MEMCPY2D *plane)
{
    return COPY_OF(plane, 1);
}

driver_copy copy_of_box(const CUDA_MEMCPY3D *box)
{
    return COPY_OF(box, box->Depth);
}

foreign_transfer transfer_of_copy(const driver_copy *copy)
{
    static const ferry_kinds directions[2][2] = {{FERRY_HOST_COPY, FERRY_TO_DEVICE},
                                                 {FERRY_TO_HOST, FERRY_DEVICE_COPY}};
    return (foreign_transfer){.kind =
                                  directions[copy->from.kind == SIDE_DEVICE][copy->to.kind == SIDE_DEVICE],
                              .bytes = copy->bytes,
                              .pageable = copy->to.kind == SIDE_PAGEABLE || copy->from.kind == SIDE_PAGEABLE};
}

bool is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return stream && driver() && driver()->StreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
