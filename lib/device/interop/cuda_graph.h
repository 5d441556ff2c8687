/* The copies in a program's own CUDA graphs. A captured copy happens at each launch of its graph, and counts
 * then. Its line is noted when it is captured, and the graph's nodes are read when it is instantiated or
 * updated, so copies from other sources count too. Each function returns a cudaError_t. */
#ifndef DEVICE_INTEROP_CUDA_GRAPH_H
#define DEVICE_INTEROP_CUDA_GRAPH_H

#include "device/interop/cuda_account.h"

/** Make a copy's call on a stream that is capturing. */
int cuda_graph_capture_copy(const gpu_call *made);

/* For the calls of the same names in ferry_cuda_function_. */
int cuda_graph_built(const gpu_call *made);
int cuda_graph_node_edited(const gpu_call *made);
int cuda_graph_launch(const gpu_call *made);
int cuda_graph_exec_destroy(const gpu_call *made);

#endif
