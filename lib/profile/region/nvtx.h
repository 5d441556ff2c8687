/* Sending ranges out to an NVTX tool, such as Nsight Systems. Without NVTX in the build, these do nothing. */
#ifndef PROFILE_REGION_NVTX_H
#define PROFILE_REGION_NVTX_H

#include "profile/region/path.h"

#include <ferry/nvtx.h>

/** Whether a tool is listening. The first call loads it. */
bool nvtx_attached(void);

/** Open a range in the domain "ferry". Only when a tool is attached. */
void nvtx_push_region(const region_info *region);

/** Open a range in the default domain. With a `handle` other than 0, the tool receives the name only once. */
void nvtx_push_bare(ferry_nvtx_string handle, const char *name, uint32_t color);

void nvtx_pop(bool is_region);

#endif
