/* Placing this process among the ranks of its machine. */
#ifndef ARRAY_PLACEMENT_PLACEMENT_H
#define ARRAY_PLACEMENT_PLACEMENT_H

#include "base/text.h"

#include <ferry/context.h>

/** The ranks of one machine. `gather` is an all-gather of `bytes` from each rank, in rank order. If it is
 * NULL, the other ranks are assumed to be like the calling rank. */
typedef struct {
    int rank, count;
    ferry_status (*gather)(void *all, const void *local, size_t bytes, void *user);
    void *user;
} local_ranks;

/** Choose this rank's GPU and cores, move the process there, and open a context as ferry_open does. */
ferry_status placement_open(ferry_context **out, const char *backend, const local_ranks *ranks);

/** Append a line that describes the latest placement, if there was any. Warnings go to the report's notes. */
void describe_placement(text *out);

/** For `ferry info`: add lines on the machine, and on the placement that this process would get. */
void describe_topology(text *out);

#endif
