/* A program's NVTX ranges, in none of NVTX's types. A domain is an interned tag, or NULL for the default one.
 */
#ifndef PROFILE_OBSERVE_NVTX_RANGES_H
#define PROFILE_OBSERVE_NVTX_RANGES_H

#include "base/export.h"

#include <ferry/region.h>

const char *range_domain(const char *name) PRIVATE_EXPORT(range_domain);
ferry_region range_region(const char *domain, const char *name) PRIVATE_EXPORT(range_region);

/** These give the range's level among the thread's open ones of its domain, or -1. */
int range_push(const char *domain, ferry_region region) PRIVATE_EXPORT(range_push);
int range_pop(const char *domain) PRIVATE_EXPORT(range_pop);

void range_mark(ferry_region region) PRIVATE_EXPORT(range_mark);
uint64_t range_start(ferry_region region) PRIVATE_EXPORT(range_start);
void range_end(uint64_t id) PRIVATE_EXPORT(range_end);

#endif
