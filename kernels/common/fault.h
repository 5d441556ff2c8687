/* Errors that a kernel detects, such as an index out of range. The first error is stored in a slot that the
 * host reads after its next wait. */
#ifndef KERNELS_COMMON_FAULT_H
#define KERNELS_COMMON_FAULT_H

#include "common/element.h"

typedef enum { FAULT_NONE, FAULT_INDEX, FAULT_KEY, FAULT_OVERFLOW } fault_kind;

typedef struct {
    int kind; /* a fault_kind, claimed atomically */
    bool value_is_signed;
    uint64_t value, limit;
    const char *operation;
    const ferry_site *site;
} fault;

/** The slot for a launch's errors, and the operation and call site to blame. Only the host dereferences
 * `operation` and `site`. */
typedef struct {
    fault *slot;
    const char *operation;
    const ferry_site *site;
} fault_sink;

BODY void report_fault(fault_sink sink, fault_kind kind, ferry_dtype type, uint64_t value, uint64_t limit)
{
    int none = FAULT_NONE;
#ifdef __CUDA_ARCH__
    if (*(volatile int *)&sink.slot->kind != none || atomicCAS(&sink.slot->kind, none, (int)kind) != none)
        return;
#else
    if (!__atomic_compare_exchange_n(&sink.slot->kind, &none, (int)kind, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return;
#endif
    fault found = {.kind = (int)kind,
                   .value_is_signed = is_signed(type),
                   .value = value,
                   .limit = limit,
                   .operation = sink.operation,
                   .site = sink.site};
    *sink.slot = found;
}

#endif
