/* The parameters of the driver's copies and waits. Each is one 8-byte word, so a table of positions stands in
 * for CUPTI's many structs. The functions without "_v2" that have such a twin take 32-bit pointers, and no
 * 64-bit program calls them. */
#include "observe/cupti/library.h"

#include "base/module.h"

#include <string.h>

typedef enum { SHAPE_LINE, SHAPE_2D, SHAPE_3D, SHAPE_BATCH, SHAPE_WAIT, SHAPE_FREE } shape;

/** In place of a parameter's position: this side of the copy is always device memory. */
enum { ON_DEVICE = -1 };

struct transfer_layout {
    const char *name;
    shape shape;
    int to, from, bytes; /* the positions of these parameters */
    int stream;          /* 0 for a call that is not asynchronous */
};

static const transfer_layout layouts[] = {
    {"cuMemcpy", SHAPE_LINE, 0, 1, 2},
    {"cuMemcpyAsync", SHAPE_LINE, 0, 1, 2, 3},
    {"cuMemcpyHtoD_v2", SHAPE_LINE, ON_DEVICE, 1, 2},
    {"cuMemcpyHtoDAsync_v2", SHAPE_LINE, ON_DEVICE, 1, 2, 3},
    {"cuMemcpyDtoH_v2", SHAPE_LINE, 0, ON_DEVICE, 2},
    {"cuMemcpyDtoHAsync_v2", SHAPE_LINE, 0, ON_DEVICE, 2, 3},
    {"cuMemcpyDtoD_v2", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 2},
    {"cuMemcpyDtoDAsync_v2", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 2, 3},
    {"cuMemcpyHtoA_v2", SHAPE_LINE, ON_DEVICE, 2, 3},
    {"cuMemcpyHtoAAsync_v2", SHAPE_LINE, ON_DEVICE, 2, 3, 4},
    {"cuMemcpyAtoH_v2", SHAPE_LINE, 0, ON_DEVICE, 3},
    {"cuMemcpyAtoHAsync_v2", SHAPE_LINE, 0, ON_DEVICE, 3, 4},
    {"cuMemcpyDtoA_v2", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 3},
    {"cuMemcpyAtoD_v2", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 3},
    {"cuMemcpyAtoA_v2", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 4},
    {"cuMemcpyPeer", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 4},
    {"cuMemcpyPeerAsync", SHAPE_LINE, ON_DEVICE, ON_DEVICE, 4, 5},
    {"cuMemcpy2D_v2", SHAPE_2D},
    {"cuMemcpy2DUnaligned_v2", SHAPE_2D},
    {"cuMemcpy2DAsync_v2", SHAPE_2D, .stream = 1},
    {"cuMemcpy3D_v2", SHAPE_3D},
    {"cuMemcpy3DAsync_v2", SHAPE_3D, .stream = 1},
    {"cuMemcpy3DPeer", SHAPE_3D}, /* its struct has the same layout */
    {"cuMemcpy3DPeerAsync", SHAPE_3D, .stream = 1},
    {"cuMemcpyBatchAsync", SHAPE_BATCH, 0, 1, 2, 8},
    {"cuMemcpyBatchAsync_v2", SHAPE_BATCH, 0, 1, 2, 7},
    {"cuCtxSynchronize", SHAPE_WAIT},
    {"cuCtxSynchronize_v2", SHAPE_WAIT},
    {"cuStreamSynchronize", SHAPE_WAIT},
    {"cuEventSynchronize", SHAPE_WAIT},
    {"cuMemFree_v2", SHAPE_FREE},
    {"cuMemFreeHost", SHAPE_FREE},
};

_Static_assert(sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER) &&
                   offsetof(cuMemcpyAtoHAsync_v2_params, hStream) == 4 * sizeof(uint64_t),
               "the table's positions are those of CUPTI's structs");

bool graphs_may_copy;

const transfer_layout *layout_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (strcmp(layouts[i].name, name) == 0)
            return &layouts[i];
    return NULL;
}

bool layout_waits(const transfer_layout *layout)
{
    return layout->shape >= SHAPE_WAIT;
}

static struct {
    __typeof__(cuPointerGetAttribute) *PointerGetAttribute;
    __typeof__(cuStreamIsCapturing) *StreamIsCapturing;
} driver;

static void find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    (void)FIND_SYMBOL(driver, library, "cu", PointerGetAttribute);
    (void)FIND_SYMBOL(driver, library, "cu", StreamIsCapturing);
}

typedef enum { SIDE_PAGEABLE, SIDE_PINNED, SIDE_DEVICE } side;

static side locate(uint64_t pointer)
{
    unsigned type = 0;
    if (!driver.PointerGetAttribute ||
        driver.PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) != CUDA_SUCCESS)
        return SIDE_PAGEABLE;
    return type == CU_MEMORYTYPE_HOST ? SIDE_PINNED : SIDE_DEVICE;
}

static side locate_typed(CUmemorytype type, const void *host, CUdeviceptr unified)
{
    if (type == CU_MEMORYTYPE_HOST)
        return locate((uintptr_t)host) == SIDE_PAGEABLE ? SIDE_PAGEABLE : SIDE_PINNED;
    return type == CU_MEMORYTYPE_UNIFIED ? locate(unified) : SIDE_DEVICE;
}

static void record_copy(const transfer_layout *layout, const foreign_call *call, side to, side from,
                        uint64_t bytes)
{
    static const ferry_kinds directions[2][2] = {{FERRY_HOST_COPY, FERRY_TO_DEVICE},
                                                 {FERRY_TO_HOST, FERRY_DEVICE_COPY}};
    if (bytes > 0)
        foreign_call_record(call,
                            &(foreign_transfer){.kind = directions[from == SIDE_DEVICE][to == SIDE_DEVICE],
                                                .bytes = bytes,
                                                .pageable = to == SIDE_PAGEABLE || from == SIDE_PAGEABLE,
                                                .is_async = layout->stream != 0});
}

/* A captured copy does not happen now. */
static bool is_captured(CUstream stream, bool per_thread)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!stream && per_thread)
        stream = CU_STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr): the driver's expected constant
    return stream && driver.StreamIsCapturing && driver.StreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

typedef union {
    uint64_t number;
    const uint64_t *numbers;
    CUstream stream;
    const CUDA_MEMCPY2D *plane;
    const CUDA_MEMCPY3D *block;
} word;

#define RECORD_BOX(box, depth)                                                                      \
    record_copy(layout, call, locate_typed((box)->dstMemoryType, (box)->dstHost, (box)->dstDevice), \
                locate_typed((box)->srcMemoryType, (box)->srcHost, (box)->srcDevice),               \
                (box)->WidthInBytes *(box)->Height *(depth))

void layout_record(const transfer_layout *layout, const foreign_call *call, const void *parameters,
                   bool per_thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    const word *words = parameters;
    if (layout->stream && is_captured(words[layout->stream].stream, per_thread)) {
        __atomic_store_n(&graphs_may_copy, true, __ATOMIC_RELAXED);
        return;
    }
    switch (layout->shape) {
    case SHAPE_LINE:
        record_copy(layout, call, layout->to == ON_DEVICE ? SIDE_DEVICE : locate(words[layout->to].number),
                    layout->from == ON_DEVICE ? SIDE_DEVICE : locate(words[layout->from].number),
                    words[layout->bytes].number);
        break;
    case SHAPE_2D: RECORD_BOX(words->plane, 1); break;
    case SHAPE_3D: RECORD_BOX(words->block, words->block->Depth); break;
    case SHAPE_BATCH:
        for (uint64_t i = 0; i < words[3].number; i++)
            record_copy(layout, call, locate(words[0].numbers[i]), locate(words[1].numbers[i]),
                        words[2].numbers[i]);
        break;
    case SHAPE_FREE:
    case SHAPE_WAIT:
        if (layout->shape == SHAPE_WAIT || words->number)
            foreign_call_record(call, &(foreign_transfer){.kind = FERRY_WAIT});
    }
}
