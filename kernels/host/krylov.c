/* The Krylov stages of common/krylov.h on the host: a vectorised loop for each span, with the spans shared
 * among OpenMP threads. */
#include "host/kernels.h"

#include "base/float_traps.h"

BODY void stage_span(krylov_stage stage, ferry_dtype type, bool jacobi, const krylov_call *shared,
                     int64_t span)
{
    /* Copies, so that the compiler knows that no store changes them. */
    const krylov_call call = *shared;
    const krylov_state state = *call.state;
    accumulator first[LANES] = {{0}}, second[LANES] = {{0}};
    range part = span_range(call.length, span);
    for (int64_t i = part.first; i < part.last; i += LANES) {
        int64_t count = min64(LANES, part.last - i);
#pragma omp simd
        for (int64_t j = 0; j < count; j++) {
            krylov_terms terms = krylov_store(stage, type, jacobi, &call, &state, i + j,
                                              krylov_load(stage, type, jacobi, &call, i + j));
            if (krylov_has_sums(stage)) {
                first[j].real += terms.first;
                second[j].real += terms.second;
            }
        }
    }
    if (krylov_takes_checkpoint(stage, &state))
#pragma omp simd
        for (int64_t i = part.first; i < part.last; i++)
            krylov_copy_to_checkpoint(stage, type, &call, &state, i);
    if (krylov_renews_shadow(stage, &state))
        for (int64_t i = part.first; i < part.last; i++)
            krylov_copy_to_shadow(type, &call, i);
    if (krylov_has_sums(stage)) {
        call.partials[span] = block_reduce(FERRY_SUM, FERRY_F64, first);
        call.partials[span_count(call.length) + span] = block_reduce(FERRY_SUM, FERRY_F64, second);
    }
}

BODY void stage_spans(ferry_dtype type, krylov_stage stage, const krylov_call *call, range share)
{
    for (int64_t span = share.first; span < share.last; span++)
        if (call->jacobi)
            stage_span(stage, type, true, call, span);
        else
            stage_span(stage, type, false, call, span);
}

VECTORISED static void krylov_share(const kernel_call *call, range share)
{
#define STAGE_CASE(id, ...) \
    case id: FOR_TYPE(FLOATS, call->type, stage_spans, id, &call->krylov, share) break;
    switch (call->krylov.stage) {
        KRYLOV_STAGES(STAGE_CASE, 0)
    }
}

static bool skips(const krylov_call *call)
{
    HOLD_FLOAT_TRAPS();
    return krylov_skips(call->stage, call->state);
}

void host_krylov(const kernel_call *call)
{
    const krylov_call *krylov = &call->krylov;
    if (skips(krylov))
        return;
    int64_t spans = span_count(krylov->length);
    host_for(krylov_share, call, spans, 4 * krylov->length);
    HOLD_FLOAT_TRAPS();
    if (krylov_has_sums(krylov->stage))
        krylov_end_stage(krylov->stage, krylov->state, krylov, host_add_partials(krylov->partials, spans),
                         host_add_partials(krylov->partials + spans, spans));
}
