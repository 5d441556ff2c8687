/* Setting memory by a raw pointer. */
#ifndef DEVICE_MEMORY_RAW_MEMORY_H
#define DEVICE_MEMORY_RAW_MEMORY_H

#include "base/backends.h"

#include <ferry/memory.h>

/** ferry_memset, which with MEMORY_PINNED as `least` takes pinned memory too. */
ferry_status raw_memory_set(ferry_site site, void *dst, int value, size_t bytes, ferry_context *ctx,
                            memory_kind least);

#endif
