/* What a stream can be given: one piece of work as plain data, which runs or becomes a node of a graph. */
#ifndef RUNTIME_WORK_H
#define RUNTIME_WORK_H

#include "runtime/graph_memory.h"

/* Of nvcc/checks/. */
typedef struct checker checker;
typedef struct launch_history launch_history;
typedef struct pinned_traffic pinned_traffic;

/** A kernel with its arguments, in one block of memory. */
typedef struct {
    const char *name; /* lasts until exit */
    const ferry_site *site;
    ferry_cuda_threads_ *instrumented_threads, *plain_threads; /* either may be NULL */
    ferry_cuda_threads_ *threads; /* the one that runs; or NULL, for a library's work */
    cudaHostFn_t serial;          /* which is this */
    uint3 grid, block;
    bool is_cooperative; /* it may use the grid's barrier */
    size_t shared_bytes;
    size_t heap_limit;               /* for its malloc and new */
    bool is_of_library;              /* it is ours, for CUB or Thrust */
    bool is_by_framework;            /* the launch is in a library's source, such as Kokkos's */
    const char *misaligned_argument; /* one that points to a vector, or NULL */
    size_t needed_alignment;
    /* Set as it is queued. */
    int device;
    const call_stack *callers;
    bool has_report;
    uint64_t allocation_time;
    launch_history *history;
    pinned_traffic *traffic;
    checker *checker; /* set as it runs */
    size_t bytes;     /* of the whole struct */
    _Alignas(max_align_t) char arguments[];
} kernel_launch;

/** Rows of bytes in memory. */
typedef struct {
    char *start;
    size_t pitch, slice_pitch;
    memory_kind kind;
    bool is_variable;
    int device; /* that holds it; for a device variable, the one that was current at the call */
} box;

typedef struct {
    box to, from;
    struct cudaExtent extent; /* its width is in bytes */
    bool is_async;
} copy_work;

typedef struct {
    box to;
    struct cudaExtent extent;
    unsigned value, element_bytes;
} set_work;

typedef struct {
    enum cudaGraphNodeType type;
    const call_stack *callers;
    union {
        kernel_launch *kernel;
        copy_work copy;
        set_work set;
        struct cudaHostNodeParams host;
        cudaGraph_t child;
        graph_memory *memory;
    };
} work;

/** The bytes from a box's start to the end of its last row. SIZE_MAX if that overflows. */
size_t box_reach(const box *which, struct cudaExtent extent);

/** Pass the work, which is no graph, through Ferry's gates. */
cudaError_t work_run(ferry_context *ctx, const work *item);

#endif
