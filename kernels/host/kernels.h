/* The interface of the host kernels, which `sim` runs too, and their threading and reduction helpers. */
#ifndef KERNELS_HOST_KERNELS_H
#define KERNELS_HOST_KERNELS_H

#include "common/call.h"

#define HOST_KERNEL(id, name) void host_##name(const kernel_call *call);
KERNELS(HOST_KERNEL)
#undef HOST_KERNEL

void host_run(const kernel_call *call);

/** Find the workspace that a call needs. Returns NULL, or why this machine cannot run it. */
const char *host_prepare(size_t *workspace_bytes, const kernel_call *call);
size_t host_sort_workspace(const sort_call *call);
size_t host_scatter_workspace(const scatter_call *call);
size_t host_user_workspace(const kernel_call *call);
const char *host_load_blas(void);
const char *host_prepare_fft(size_t *workspace_bytes, const kernel_call *call);

/** memcpy, on all threads when it is large. */
void host_copy(void *to, const void *from, size_t bytes);

/** OpenMP does not survive a fork, so the child's kernels use one thread. */
void host_after_fork(void);

/** While this is on, the calling thread shares out only very large kernels and copies. Returns the old
 * setting. */
bool host_spare_threads(bool should_spare);

/** All of OpenMP's threads, or 1 where so few elements would not repay waking them. */
int host_threads(int64_t elements);

/** Whether every floating-point exception that a call can raise is one of the arithmetic that the user asked
 * for. host_for runs all other calls with the traps held. */
bool host_may_trap(const kernel_call *call);

/** Part `part` of [0, count), cut into `parts`. */
static inline range host_share(int64_t count, int part, int parts)
{
    return (range){.first = count / parts * part + min64(part, count % parts),
                   .last = count / parts * (part + 1) + min64(part + 1, count % parts)};
}

/** host_for calls `body` on shares of [0, count), on host_threads(elements) threads. The shares are the same
 * each time, so pages stay on the NUMA node of the thread that first wrote them. */
typedef void host_body(const kernel_call *call, range share);
void host_for(host_body *body, const kernel_call *call, int64_t count, int64_t elements);

/** Compiles a function for each vector instruction set, to be chosen when the library loads. */
#if defined(HAVE_TARGET_CLONES) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/** A switch that calls body(type, ...) with the type as a constant, for each type of a set. */
#define FOR_TYPE(set, type, body, ...)                         \
    switch (type) {                                            \
        set(FOR_TYPE_CASE, body, __VA_ARGS__) default : break; \
    }
#define FOR_TYPE_CASE(dtype, T, body, ...) \
    case dtype: body(dtype, __VA_ARGS__); break;

/* Reductions of a warp's and a span's lanes, in the order that common/order.h defines. */

BODY accumulator warp_reduce(int reduction, ferry_dtype type, accumulator lanes[WARP])
{
    for (int half = WARP / 2; half > 0; half /= 2)
        for (int j = 0; j < half; j++)
            lanes[j] = reduce_combine(reduction, type, lanes[j], lanes[j + half]);
    return lanes[0];
}

BODY accumulator block_reduce(int reduction, ferry_dtype type, accumulator lanes[LANES])
{
    for (int row = WARP; row < LANES; row += WARP)
#pragma omp simd
        for (int j = 0; j < WARP; j++)
            lanes[j] = reduce_combine(reduction, type, lanes[j], lanes[row + j]);
    return warp_reduce(reduction, type, lanes);
}

accumulator host_span_total(int reduction, ferry_dtype type, reduce_line line, range part, double scale);

/** The sum of the spans' totals. */
double host_add_partials(const accumulator *partials, int64_t count);

#endif
