/* Errors that a kernel detects, such as an index out of range. The first error is stored in a slot that the
 * host reads after its next wait. NVRTC reads this file too. */
#ifndef KERNELS_COMMON_FAULT_H
#define KERNELS_COMMON_FAULT_H

#include "common/body.h"

#include <ferry/launch.h>

typedef enum {
    FAULT_NONE,
    FAULT_INDEX,
    FAULT_KEY,
    FAULT_OVERFLOW,
    FAULT_DEPOSITS,  /* a repeatable sum has too many terms */
    FAULT_RACE,      /* a kernel's result depends on the order of its items */
    FAULT_UNCHECKED, /* sim has no memory to check a kernel in */
} fault_kind;

/** Where a user's kernel used a bad index. */
typedef struct {
    const ferry_kernel_ *kernel; /* NULL for Ferry's own kernels */
    int line, parameter, axis;
} fault_place;

typedef struct {
    int kind; /* a fault_kind, claimed atomically */
    bool value_is_signed;
    uint64_t value, limit;
    fault_place place;
    uint64_t spare; /* what a user's kernel reads and writes in place of an element that does not exist */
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

BODY void report_fault_at(fault_sink sink, fault_place place, fault_kind kind, bool value_is_signed,
                          uint64_t value, uint64_t limit)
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
    fault found = {(int)kind, value_is_signed, value, limit, place, 0, sink.operation, sink.site};
    *sink.slot = found;
}

BODY void report_fault(fault_sink sink, fault_kind kind, bool value_is_signed, uint64_t value, uint64_t limit)
{
    fault_place nowhere = {NULL, 0, 0, 0};
    report_fault_at(sink, nowhere, kind, value_is_signed, value, limit);
}

#endif
