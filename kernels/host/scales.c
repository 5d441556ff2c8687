/* The passes of common/scales.h on the host: a vectorised loop for each. */
#include "host/kernels.h"

/* A missing operand reads real zeros. A masked vector load from NULL would take many times as long. */
BODY const void *chunk_of(ferry_dtype type, const void *operand, int64_t first)
{
    static const double zeros[CHUNK];
    return operand ? (const char *)operand + first * element_bytes(type) : (const char *)zeros;
}

BODY void pass_over(ferry_dtype type, scales_pass pass, const scales_call *shared, range share)
{
    const scales_call call = *shared; /* a copy, which no store can change */
    for (int64_t first = share.first; first < share.last; first += CHUNK) {
        const void *a = chunk_of(type, call.a, first), *b = chunk_of(type, call.b, first),
                   *c = chunk_of(type, call.c, first), *d = chunk_of(type, call.d, first);
        int64_t count = min64(CHUNK, share.last - first);
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            store_real(type, call.out, first + i,
                       scales_value(pass, type, &call, first + i, load_real(type, a, i),
                                    load_real(type, b, i), load_real(type, c, i), load_real(type, d, i)));
    }
}

VECTORISED static void scales_share(const kernel_call *call, range share)
{
#define PASS_CASE(id) \
    case id: FOR_TYPE(FLOATS, call->type, pass_over, id, &call->scales, share) break;
    switch (call->scales.pass) {
        SCALES_PASSES(PASS_CASE)
    }
}

void host_scales(const kernel_call *call)
{
    host_for(scales_share, call, call->scales.size.rows, 4 * call->scales.size.rows);
}
