/* The backend's own form of a captured graph. */
#ifndef DEVICE_QUEUE_GRAPH_H
#define DEVICE_QUEUE_GRAPH_H

#include "device/queue/capture.h"

/** Bring `graph->native` up to date, on a backend that has graphs. A native graph's arguments are fixed, so
 * it is built again when device times are turned on or off. */
ferry_status graph_build_native(ferry_graph *graph);

/** The call that has changed a scalar which the graph captured, or NULL if none has. */
const char *graph_outdated_by(const ferry_graph *graph);

#endif
