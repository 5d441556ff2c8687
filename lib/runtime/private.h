/* What the library lends its own modules that link it. Programs must not use it: it changes with each
 * version. */
#ifndef RUNTIME_PRIVATE_H
#define RUNTIME_PRIVATE_H

#include "cupti/cupti.h"

typedef struct {
    const char *version;
    /** Called by CUDA as it starts, and by each user of NVTX. `is_linked`: the program itself links Ferry. */
    void (*cuda_starts)(bool is_linked);
    bool (*nvtx_starts)(bool is_linked, nvtx_table_getter *get_table);
} private_table;

FERRY_API const private_table ferry_private_;

#endif
