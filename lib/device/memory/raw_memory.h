/* Setting memory by a raw pointer. */
#ifndef DEVICE_MEMORY_RAW_MEMORY_H
#define DEVICE_MEMORY_RAW_MEMORY_H

#include <ferry/memory.h>

/** ferry_memset, for one or more bytes of device or pinned memory that the caller has checked. */
ferry_status raw_memory_set(ferry_site site, void *dst, int value, size_t bytes, ferry_context *ctx);

#endif
