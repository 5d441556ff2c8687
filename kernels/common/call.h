/* One launch, as plain data that can be queued, kept in a graph and run again. */
#ifndef KERNELS_COMMON_CALL_H
#define KERNELS_COMMON_CALL_H

#include "common/fault.h"
#include "common/map.h"
#include "common/sparse.h"

/** The families of kernels, as X(ID, name). Each has a name_call, a host_name and a cuda_name. */
#define KERNELS(X) X(MAP, map) X(REDUCE, reduce) X(SPARSE, sparse) X(KRYLOV, krylov)

#define KERNEL_ID(id, name) KERNEL_##id,
typedef enum { KERNELS(KERNEL_ID) } kernel_id;
#undef KERNEL_ID

typedef struct {
    kernel_id kernel;
    ferry_dtype type;
    fault_sink faults; /* the launch gate sets this and the workspace */
    void *workspace;
    size_t workspace_bytes;
#define KERNEL_MEMBER(id, name) name##_call name;
    union {
        KERNELS(KERNEL_MEMBER)
    };
#undef KERNEL_MEMBER
} kernel_call;

#endif
