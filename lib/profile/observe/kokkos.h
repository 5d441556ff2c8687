/* What Kokkos tells its tools: regions, and the labels of kernels and Views. They only name what CUPTI sees,
 * so Kokkos adds nothing to the ledger. */
#ifndef PROFILE_OBSERVE_KOKKOS_H
#define PROFILE_OBSERVE_KOKKOS_H

#include <stdint.h>

/** Each of the three is ended by kokkos_end, on its thread, innermost first. */
void kokkos_begin_region(const char *name);
void kokkos_begin_kernel(const char *name);
void kokkos_begin_copy(const char *to, const char *from);
void kokkos_end(void);

void kokkos_finish(void);

#endif
