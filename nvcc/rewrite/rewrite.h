/* From a preprocessed CUDA source to C++ for the host's compiler, line for line. The result calls into the
 * namespace ferry_cuda_ of include/ferry_cuda/launch.h. */
#ifndef REWRITE_REWRITE_H
#define REWRITE_REWRITE_H

#include "base/text.h"

typedef struct {
    const text *host, *device; /* the preprocessor's output without and with __CUDA_ARCH__ */
    bool is_relocatable;       /* -rdc: other files may use this one's device variables */
    bool is_for_clang;
} cuda_source;

/** FERRY_ERR_UNAVAILABLE, with a compiler's "file:line: error: ..." text, if the source uses what is refused.
 */
ferry_status cuda_rewrite(text *out, const cuda_source *source);

#endif
