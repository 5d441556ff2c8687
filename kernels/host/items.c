/* Generates a host kernel, a parallel loop over the items, for each entry of ITEM_KERNELS in
 * common/call.h. */
#include "host/kernels.h"

#define DEFINE_KERNEL(name, types)                                                   \
    BODY void name##_items(ferry_dtype type, const kernel_call *call, range share)   \
    {                                                                                \
        const name##_call copy = call->name; /* a copy, which no store can change */ \
        for (int64_t i = share.first; i < share.last; i++)                           \
            name##_item(type, &copy, call->faults, i);                               \
    }                                                                                \
    VECTORISED static void name##_share(const kernel_call *call, range share)        \
    {                                                                                \
        FOR_TYPE(types, call->type, name##_items, call, share)                       \
    }                                                                                \
    void host_##name(const kernel_call *call)                                        \
    {                                                                                \
        int64_t items = live_elements(call->name.size);                              \
        host_for(name##_share, call, items, items);                                  \
    }
ITEM_KERNELS(DEFINE_KERNEL)
