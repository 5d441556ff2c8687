/* The disk cache of compiled kernels. It only saves time, so none of its failures is an error. */
#ifndef ARRAY_USER_KERNEL_CACHE_H
#define ARRAY_USER_KERNEL_CACHE_H

#include "base/text.h"

/** False if there is no intact entry with exactly this key. */
bool cache_find(text *value, const text *key);

void cache_store(const text *key, const text *value);

#endif
