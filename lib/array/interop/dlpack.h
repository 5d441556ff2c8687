/* DLPack's header, with the versioned tensor of DLPack 1 where the header is older than that. */
#ifndef ARRAY_INTEROP_DLPACK_H
#define ARRAY_INTEROP_DLPACK_H

#include <dlpack/dlpack.h>

#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1U

struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif

typedef struct DLManagedTensorVersioned managed_tensor;

#endif
