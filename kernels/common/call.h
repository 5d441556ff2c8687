/* kernel_call: one kernel launch as plain data, which can be queued, kept in a graph and run again. */
#ifndef KERNELS_COMMON_CALL_H
#define KERNELS_COMMON_CALL_H

#include "common/coefficients.h"
#include "common/dense.h"
#include "common/elementwise.h"
#include "common/fft.h"
#include "common/gmres.h"
#include "common/indexing.h"
#include "common/morton.h"
#include "common/population.h"
#include "common/random.h"
#include "common/scales.h"
#include "common/sort.h"
#include "common/sparse.h"
#include "common/spectral.h"
#include "common/timestamp.h"
#include "common/user.h"

/** The families of kernels, as X(ID, name). Each has a name_call, a host_name and a cuda_name. */
// clang-format off
#define KERNELS(X) \
    X(ELEMENTWISE, elementwise) X(REDUCE, reduce) X(SCAN, scan) X(SPARSE, sparse) X(KRYLOV, krylov) X(DENSE, dense) \
    X(SCATTER, scatter) X(SEGMENT, segment) X(OFFSETS, offsets) X(SORT, sort) X(COMPACT, compact) \
    X(GATHER, gather) X(APPEND, append) X(MORTON, morton) X(RANDOM, random) X(USER, user) X(ROUTINE, routine) \
    X(RESUME, resume) X(DELIVER, deliver) X(UNBIN, unbin) X(FFT, fft) X(GMRES, gmres) X(GIVENS, givens) \
    X(GRID, grid) X(COEFFICIENTS, coefficients) X(FOLD, fold) X(PERIODIC, periodic) X(WALLED, walled) X(PUT, put) \
    X(SCALES, scales) X(HERMITIAN, hermitian)

/** The kernels that are defined by a per-item function, name_item, run for each of live_elements(size):
 * X(name, types). Every backend generates its loop or launch for them. */
#define ITEM_KERNELS(X) X(gather, WORDS) X(append, WORDS) X(morton, FLOATS) X(random, NUMBERS) X(resume, FLOATS) \
    X(unbin, FLOATS) X(givens, FLOATS) X(coefficients, FLOATS) X(fold, FLOATS) X(periodic, FLOATS) X(walled, FLOATS) \
    X(put, WORDS) X(hermitian, FLOATS)
// clang-format on

#define KERNEL_ID(id, name) KERNEL_##id,
typedef enum { KERNELS(KERNEL_ID) } kernel_id;
#undef KERNEL_ID

typedef struct {
    kernel_id kernel;
    ferry_dtype type;
    fault_sink faults; /* lib/device/queue/submit_launch.c sets this and the workspace */
    void *workspace;
    size_t workspace_bytes;
    void *arguments; /* of user code, in host memory; whoever stores the call copies these bytes */
    size_t argument_bytes;
#define KERNEL_MEMBER(id, name) name##_call name;
    union {
        KERNELS(KERNEL_MEMBER)
    };
#undef KERNEL_MEMBER
} kernel_call;

/** Whether the call, on the host, runs a user function once (a routine or a pair's host half) in place of a
 * per-item body. Such a function may do anything. */
BODY bool calls_host_function(const kernel_call *call)
{
    return (call->kernel == KERNEL_ROUTINE && !call->routine.is_device_work) ||
           (call->kernel == KERNEL_USER && call->user.kernel->form != FERRY_BODY_);
}

#endif
