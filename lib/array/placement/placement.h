/* Describing where this process was placed among the ranks of its machine. */
#ifndef ARRAY_PLACEMENT_PLACEMENT_H
#define ARRAY_PLACEMENT_PLACEMENT_H

#include "base/text.h"

/** Append a line that describes the latest placement, if there was any. Warnings go to the report's notes. */
void describe_placement(text *out);

/** For `ferry info`: add lines on the machine, and on the placement that this process would get. */
void describe_topology(text *out);

#endif
