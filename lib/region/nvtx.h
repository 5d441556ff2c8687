/* Regions as NVTX ranges in the domain "ferry". */
#ifndef REGION_NVTX_H
#define REGION_NVTX_H

#include <ferry/region.h>

/** Whether a tool such as nsys is listening. The first call loads it. */
bool nvtx_attached(void);

/* Only for use when one is. */
void nvtx_push_region(ferry_region region);
void nvtx_pop_region(void);

#endif
