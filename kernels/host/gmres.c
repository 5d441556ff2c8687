/* The passes of common/gmres.h on the host. A thread takes a span at a time, so that it forms the sums while
 * the span's part of the basis is still in its cache. */
#include "host/kernels.h"

#include "base/float_traps.h"

BODY void update_span(gmres_pass pass, ferry_dtype type, const gmres_call *call, range part)
{
    enum { BLOCK = 1024 };
    double scale = gmres_scale(call);
    for (int64_t first = part.first; first < part.last; first += BLOCK) {
        int64_t count = min64(BLOCK, part.last - first);
        double combinations[BLOCK] = {0};
        for (int vector = 0; vector < gmres_weight_count(pass, call); vector++) {
            double weight = call->weights[vector];
#pragma omp simd
            for (int64_t j = 0; j < count; j++)
                combinations[j] += weight * load_real(type, call->basis, vector * call->stride + first + j);
        }
        for (int64_t j = 0; j < count; j++)
            gmres_store(pass, type, call, scale, first + j, combinations[j]);
    }
}

BODY void pass_spans(ferry_dtype type, gmres_pass pass, const gmres_call *shared, range share)
{
    const gmres_call call = *shared; /* a copy, which no store can change */
    for (int64_t span = share.first; span < share.last; span++) {
        range part = span_range(call.length, span);
        if (pass != GMRES_PROJECT)
            update_span(pass, type, &call, part);
        for (int sum = 0; sum < gmres_sum_count(pass, &call); sum++) {
            reduce_line line = {.a = (const char *)call.basis + sum * call.stride * element_bytes(type),
                                .b = call.w,
                                .stride_a = 1,
                                .stride_b = 1};
            call.partials[sum * span_count(call.length) + span] =
                host_span_total(REDUCE_DOT, type, line, part, 1);
        }
    }
}

VECTORISED static void gmres_share(const kernel_call *call, range share)
{
#define PASS_CASE(id, region) \
    case id: FOR_TYPE(FLOATS, call->type, pass_spans, id, &call->gmres, share) break;
    switch (call->gmres.pass) {
        GMRES_PASSES(PASS_CASE)
    }
}

void host_gmres(const kernel_call *call)
{
    const gmres_call *gmres = &call->gmres;
    if (gmres_skips(gmres->pass, gmres->state))
        return;
    int64_t spans = span_count(gmres->length);
    host_for(gmres_share, call, spans, (gmres->count + 2) * gmres->length);
    HOLD_FLOAT_TRAPS();
    for (int sum = 0; sum < gmres_sum_count(gmres->pass, gmres); sum++)
        gmres->sums[sum] = host_add_partials(gmres->partials + sum * spans, spans);
}
