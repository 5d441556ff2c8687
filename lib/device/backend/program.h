/* What a GPU backend offers for the calls that a program makes through <ferry/cuda_compat.h>. The questions
 * leave no trace in the program: they open no context, wait for nothing, break no capture and set no error.
 */
#ifndef DEVICE_BACKEND_PROGRAM_H
#define DEVICE_BACKEND_PROGRAM_H

#include "device/backend/backend.h"

#include <ferry/cuda_call.h>

/** A copy that the program has asked for, in a call or in a node of a graph. */
typedef struct {
    const void *to, *from;
    size_t bytes;
    memory_kind to_kind, from_kind;
} program_copy;

/** Receives what a graph holds. */
typedef struct graph_reader {
    void (*add_copy)(struct graph_reader *reader, const struct CUgraphNode_st *node,
                     const program_copy *copy);
    /** NULL, or why the graph's launches may make other copies than those added. It continues "a graph". */
    const char *unseen;
} graph_reader;

typedef struct program_ops {
    /** The backend's own copy of the CUDA runtime, for a program that links none. */
    ferry_cuda_runtime_ *runtime;
    memory_kind (*locate)(const void *pointer);
    /** Whether the memory is from cudaMallocAsync or cudaMallocFromPoolAsync. */
    bool (*is_from_pool)(const void *pointer);
    /** Whether the call's stream is capturing a graph. */
    bool (*is_captured)(const ferry_cuda_call_ *call);
    /** The node that a captured call has just added, or NULL. */
    const struct CUgraphNode_st *(*captured_node)(const ferry_cuda_call_ *call);
    /** Read `graph` and its child graphs, from which `exec` was built. */
    void (*read_graph)(graph_reader *reader, struct CUgraphExec_st *exec, struct CUgraph_st *graph);
    /** Whether a node is a copy, or may hold one. */
    bool (*node_may_copy)(struct CUgraphNode_st *node);
} program_ops;

#endif
