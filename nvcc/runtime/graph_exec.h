/* An instantiated graph: its own copy of a graph's work, in an order in which it may run. */
#ifndef RUNTIME_GRAPH_EXEC_H
#define RUNTIME_GRAPH_EXEC_H

#include "runtime/graph.h"

/** Replace the work of the node that `original` was instantiated to. */
cudaError_t graph_exec_replace(cudaGraphExec_t exec, cudaGraphNode_t original, const work *item);

#endif
