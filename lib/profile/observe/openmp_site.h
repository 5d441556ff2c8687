/* The line of an OpenMP construct, as the compiler tells it to the runtime. */
#ifndef PROFILE_OBSERVE_OPENMP_SITE_H
#define PROFILE_OBSERVE_OPENMP_SITE_H

#include "base/call_stack.h"

/** `callers`, with a target region's own line first. `instruction` follows its call into the runtime. */
const call_stack *openmp_callers(const call_stack *callers, const void *instruction);

#endif
