/* Declarations shared by the files of this folder, the only ones that use CUPTI's types. */
#ifndef PROFILE_OBSERVE_CUPTI_LIBRARY_H
#define PROFILE_OBSERVE_CUPTI_LIBRARY_H

#include "profile/observe/observer.h"

#include <cupti.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(Subscribe) X(EnableCallback) X(GetCallbackName) X(GetResultString) X(GetTimestamp) X(ActivityEnable) \
    X(ActivityDisable) X(EnableDomain) \
    X(ActivityRegisterCallbacks) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) X(ActivityFlushAll) \
    X(ActivityConfigureUnifiedMemoryCounter)
// clang-format on

#define CUPTI_MEMBER(name) __typeof__(cupti##name) *name;
typedef struct {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
} cupti_functions;

extern cupti_functions cupti;

/** Fill in `cupti`. */
ferry_status cupti_load(void);

/** The status for a result, with its meaning for a user as the error. */
ferry_status cupti_check(CUptiResult result);

/* callbacks.c: the driver's calls. The runtime's copies and waits all reach it, so each is seen once. */
void CUPTIAPI calls_watch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
ferry_status calls_enable(CUpti_SubscriberHandle subscriber);
/** Called at each launch that is watched. Set before subscribing. */
extern void (*calls_on_launch)(void);

/* failures.c: the calls that fail. */

/** Watch the runtime's function of this number, if it queues work. */
ferry_status failures_enable(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id, bool watches_launches);
void failures_watch_runtime(const CUpti_CallbackData *data);
bool failures_saw_runtime(void);
void failures_note_driver_call(const char *function, CUresult result);

/* driver.c: what Ferry asks the driver from inside a callback. */

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(PointerGetAttribute) X(StreamIsCapturing) X(StreamQuery) X(StreamSynchronize) X(MemcpyDtoHAsync_v2) X(GraphGetNodes) \
    X(GraphNodeGetType) X(GraphMemcpyNodeGetParams) X(GraphChildGraphNodeGetGraph) X(GetErrorString) \
    X(ThreadExchangeStreamCaptureMode) X(CtxGetDevice) X(DeviceGetAttribute) X(DeviceGetCount)
// clang-format on

#define DRIVER_MEMBER(name) __typeof__(cu##name) *name;
typedef struct {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
    /* CUDA 13's headers give this name to a later function. */
    CUresult (*GraphEdges)(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count);
} driver_functions;

/** NULL if the process has no driver. */
const driver_functions *driver(void);

/** Tell a budget, once, which GPU the program uses. The calling thread must have a context. */
void gpu_note_conditions(void);

/** One side of a copy. */
typedef struct {
    enum { SIDE_PAGEABLE, SIDE_PINNED, SIDE_DEVICE } kind;
    uint64_t address;
} side;

side side_at(uint64_t address);
/** For an address that a call gives as the device's. It may be of pinned memory. */
side device_side_at(uint64_t address);

/** Whether the memory is from cudaMallocAsync or cudaMallocFromPoolAsync. */
bool is_from_pool(uint64_t address);

/** A copy as the driver's calls and graphs describe it. */
typedef struct {
    side to, from;
    uint64_t bytes;
    bool is_linear;
} driver_copy;

driver_copy copy_of_plane(const CUDA_MEMCPY2D *plane);
driver_copy copy_of_box(const CUDA_MEMCPY3D *box);
foreign_transfer transfer_of_copy(const driver_copy *copy);

/** Each parameter of a driver's function takes 8 bytes in CUPTI's struct, or is padded to that. */
typedef union {
    uint64_t number;
    int small;
    const uint64_t *numbers;
    const void *handle;
    CUstream stream;
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec exec, *new_exec;
    const CUDA_MEMCPY2D *plane;
    const CUDA_MEMCPY3D *box;
} parameter;

bool is_capturing(CUstream stream);

/* transfers.c */

/** Where the parameters of a copy or a wait are. */
typedef struct transfer_layout transfer_layout;

/** The layout of a driver function, named without "_ptsz" or "_ptds"; NULL if it neither copies nor waits. */
const transfer_layout *layout_named(const char *name);

/** Whether this call of such a function copies or waits. A free does not, of NULL or of a pool's memory. */
bool is_transfer(const transfer_layout *layout, const parameter *given);

/** A copy or a wait between its entry and its exit. */
typedef struct {
    foreign_call call;
    const transfer_layout *layout;
    driver_copy copy; /* unless it is a batch */
    bool is_captured;
    bool has_read_back;     /* its destination, for --find-waste */
    examined_copy contents; /* has no `host` if they were not examined */
} open_transfer;

void driver_transfer_begin(open_transfer *out, const transfer_layout *layout, const parameter *given,
                           bool per_thread);

/** Record what a call that has ended and succeeded did. */
void driver_transfer_record(open_transfer *ended, const parameter *given);

/* allocations.c */

typedef enum {
    MEMORY_NONE,
    MEMORY_ALLOCATES, /* its parameters begin with the result and the bytes */
    MEMORY_ALLOCATES_FROM_POOL,
    MEMORY_ALLOCATES_ROWS,
    MEMORY_ALLOCATES_ARRAY,
    MEMORY_FREES,
} memory_call;

/** What a driver function does, named without "_ptsz". */
memory_call memory_call_named(const char *name);

/** Around such a call of the program's. A free's wait is recorded between the two. */
void memory_call_enter(foreign_call *open, memory_call call, const parameter *given);
void memory_call_exit(foreign_call *open, memory_call call, const parameter *given, bool has_succeeded);

/* calibration.c */

/** The name of its kernel, whose records go into no report. */
#define PROBE_KERNEL "ferry_calibration_probe"

/** Tell the timeline what CUPTI adds. `set_watching` turns its callbacks and records off and on. */
ferry_status calibration_run(void (*set_watching)(bool));

/* graphs.c: the copies inside the program's own graphs. Call these after the driver's call has succeeded. */

/** Remember the line that put a copy into a graph. */
void graph_note_copy(const driver_copy *copy, const call_stack *callers);
void graph_instantiate(CUgraphExec exec, CUgraph graph, uint64_t flags);
void graph_update(CUgraphExec exec, CUgraph graph);
void graph_change_copy(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D *box);
void graph_enable_node(CUgraphExec exec, CUgraphNode node, bool is_enabled);
/** Something else was changed, of a node that may hold copies. */
void graph_change_node(CUgraphNode node);
void graph_forget(CUgraphExec exec);
void graph_record_launch(CUgraphExec exec, CUstream stream);

/* managed.c: the migrations of managed memory. */

/** Ask for their records. It must come after records_register, and before the first context. */
void managed_enable(void);
void managed_note_use(void);
void managed_note_prefetch(uint64_t address, uint64_t bytes, bool to_device);
/** `clock_offset_ns` leads from CUPTI's clock to clock_ns. */
void managed_take_record(const CUpti_Activity *record, uint64_t clock_offset_ns);
/** Enter those that have been taken into the ledger. */
void managed_flush(void);
bool managed_is_watched(void);

/* records.c */
ferry_status records_enable(void);
/** For the kinds that are enabled. */
void records_set_collecting(bool collects);
/** Deliver the records, and give the GPU of the latest one; -1 if some work does not end soon. */
int records_wait_for_idle_gpu(void);
/** The gap between two kernels of the calibration that were queued together, or 0. */
double records_probe_gap_ns(void);
/** Have CUPTI deliver its records to this folder. */
ferry_status records_register(void);

#endif
