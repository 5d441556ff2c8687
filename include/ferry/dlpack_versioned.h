/* DLPack's own header, and the versioned tensor of DLPack 1 if that header is too old to have it.
 * <ferry/ferry.h> does not include this one. */
#ifndef FERRY_DLPACK_VERSIONED_H
#define FERRY_DLPACK_VERSIONED_H

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#if defined(DLPACK_VERSION) && !defined(DLPACK_MAJOR_VERSION)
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

#endif
