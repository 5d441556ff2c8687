/* The driver's functions, and what they say of the two sides of a copy. */
#include "profile/observe/cupti/library.h"

#include "base/module.h"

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
    CUmemoryPool pool = NULL;
    return driver() &&
           driver()->PointerGetAttribute(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address) ==
               CUDA_SUCCESS &&
           pool;
}

static side side_of_type(CUmemorytype type, const void *host, CUdeviceptr device)
{
    if (type == CU_MEMORYTYPE_UNIFIED)
        return side_at(device);
    if (type != CU_MEMORYTYPE_HOST)
        return (side){.kind = SIDE_DEVICE, .address = type == CU_MEMORYTYPE_DEVICE ? device : 0};
    return (side){.kind = side_at((uintptr_t)host).kind == SIDE_PAGEABLE ? SIDE_PAGEABLE : SIDE_PINNED,
                  .address = (uintptr_t)host};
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
