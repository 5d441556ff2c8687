/* A context's idle blocks of memory, which ferry_empty reuses. They are on the context's stream, so the next
 * use of one follows its last. This file only keeps the list; storage.c allocates and frees. */
#ifndef DEVICE_CONTEXT_POOL_H
#define DEVICE_CONTEXT_POOL_H

#include "device/context/storage.h"

/** The size to allocate for `bytes`: at most an eighth more, so that sizes that vary a little share a block.
 */
size_t pool_block_bytes(size_t bytes);

/** Keep an idle block. False when out of memory. */
bool pool_add(storage *block);

/** Remove and return the smallest idle block whose size is from `least` to `most`, or NULL. */
storage *pool_remove(ferry_context *ctx, size_t least, size_t most);

#endif
