/* Graphs: a stretch of queued work, captured once and replayed at the cost of one launch. */
#ifndef FERRY_GRAPH_H
#define FERRY_GRAPH_H

#include <ferry/context.h>

typedef struct ferry_graph ferry_graph;

/** From now on, record what this thread queues on `ctx`, and the regions around it, and run none of it.
 * Scalars and sizes are fixed as captured; what must change between replays belongs in an array. A wait, a
 * blocking copy or work on another context is refused, and the capture goes on without that call. */
FERRY_API ferry_status ferry_capture_begin(ferry_context *ctx);

/** End the capture. With a NULL `out`, or after a failure, what was captured is dropped.
 *  The graph keeps alive all the memory that it uses. */
FERRY_API ferry_status ferry_capture_end(ferry_graph **out, ferry_context *ctx);

/** Queue the graph's work on its context again. Regions and ledger entries count at each replay, at the lines
 * that were captured. If a guard forbids any of the graph's transfers, none of the graph runs. */
#define ferry_replay(...) ferry_replay_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_replay_at(ferry_site site, ferry_graph *graph);

/** Free a graph. Safe while a replay is still queued. NULL is allowed. */
FERRY_API void ferry_graph_free(ferry_graph *graph);

#endif
