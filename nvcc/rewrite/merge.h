/* One program out of the two that nvcc would compile from a source: with and without __CUDA_ARCH__. */
#ifndef REWRITE_MERGE_H
#define REWRITE_MERGE_H

#include "rewrite/tokens.h"

/** Host functions come from `host`, and device functions and all else from `device`. A __host__ __device__
 * function that differs gets both bodies, and chooses when it runs. */
ferry_status passes_merge(token_list *out, const token_list *host, const token_list *device);

#endif
