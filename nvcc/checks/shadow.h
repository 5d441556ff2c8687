/* A launch's shadow memory: for each cell that it has touched, a load, a store and an atomic access. */
#ifndef CHECKS_SHADOW_H
#define CHECKS_SHADOW_H

#include "checks/checker.h"

enum { SPAN_BYTES = 1024, WIDEST_CELL = 8 };

/** Zeros that last until shadow_free. NULL when out of memory. */
void *shadow_allocate(checker *in, size_t bytes);
void shadow_free(checker *in);

span *span_find(const checker *in, const char *address);

/** `whole` describes the allocation or variable that holds the address. NULL when out of memory. */
span *span_add(checker *in, const char *address, const span *whole);

/** Give the span that plane, and cells of at most 2^shift bytes. False when out of memory. */
bool span_prepare(checker *in, span *which, plane_id plane, unsigned shift);

static inline size_t cell_of(const span *in, const char *address)
{
    return ((uintptr_t)address - (uintptr_t)in->range.start / WIDEST_CELL * WIDEST_CELL) >> in->cell_shift;
}

static inline size_t cell_count(const span *of)
{
    return cell_of(of, of->range.start + of->range.bytes - 1) + 1;
}

/** Add the runs of global memory that the launch has touched, and say whether it polls them or talks to the
 * host. */
void shadow_add_footprint(footprint *out, checker *in);

#endif
