/* What each stream's next work comes after. Call these functions under hazard_lock. */
#ifndef DEVICE_HAZARD_STREAM_ORDER_H
#define DEVICE_HAZARD_STREAM_ORDER_H

#include "device/hazard/timeline.h"

/** Of a stream, or of an event, which has no work of its own. All zero is a new blocking stream. */
typedef struct {
    vector_clock clock;
    timeline_list timelines; /* the first is its own, and the others serve its graphs' branches */
    wait_line *wait_before;  /* of an event: an explicit wait just before it was recorded, or NULL */
    int device;
    bool is_non_blocking;
} stream_order;

stream_order *stream_order_of_legacy(int device);

/** Add what a wait for the stream covers, or with NULL a wait for the device. */
void stream_order_add_end(vector_clock *to, const stream_order *stream, int device);

/** Put work on the stream, or on the node of a graph that this thread is launching there. `before` is set to
 * what it comes after. NULL when out of memory. */
timeline *stream_order_add(vector_clock *before, stream_order *stream, uint64_t number);

/** Make the stream's later work wait for that which `other` has now. */
void stream_order_follow(stream_order *stream, stream_order *other);

/** Forget what it comes after, and give its timelines back. */
void stream_order_clear(stream_order *stream);

/** One launch of a graph. Its nodes come after the stream's earlier work, and after each other only as its
 * edges say. */
typedef struct {
    stream_order *stream;
    uint64_t first_number; /* of its work */
    vector_clock start;
    LIST(vector_clock) nodes; /* up to the one that is being queued */
} graph_order;

/** The launch that this thread is in, or NULL. */
extern _Thread_local graph_order *launched_graph;

void graph_order_begin(graph_order *out, stream_order *stream, uint64_t first_number);

/** The next node comes after these, which are counted from 0 as they were begun. */
void graph_order_begin_node(graph_order *graph, const size_t *after, size_t count);
void graph_order_end(graph_order *graph);

#endif
