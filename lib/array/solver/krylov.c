/* Queueing the stages, products and preconditioners from which the Krylov methods are built. */
#include "array/solver/krylov.h"

#include "array/copy.h"
#include "device/queue/submit.h"

#define STAGE_ROW(id, name, vector_count, ...) \
    [id] = {.region = KERNEL_REGION(name), .vectors = (vector_count)},
static struct {
    built_in_region region;
    unsigned vectors;
} stages[] = {KRYLOV_STAGES(STAGE_ROW, 0)};

static void *data_of(const ferry_solver *solver, solver_array which)
{
    return solver->arrays[which] ? solver->arrays[which]->data : NULL;
}

ferry_status krylov_allocate(ferry_solver *solver, unsigned vectors)
{
    TRY(solver_allocate_vectors(solver, vectors | 1 << SOLVER_X | 1 << SOLVER_B | 1 << SOLVER_R |
                                            1 << SOLVER_P | 1 << SOLVER_Q));
    int64_t words = divide_up(sizeof(krylov_state), sizeof(uint64_t));
    int64_t partials = max64(KRYLOV_SUMS, solver->options.restart + 1) *
                       max64(max_spans(array_size(&solver->layout)), MAX_GROUPS) *
                       (int64_t)sizeof(accumulator);
    if (solver->options.reduce)
        TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_SUMS], solver->ctx, FERRY_F64, 1,
                           (int64_t[]){KRYLOV_SUMS}));
    TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_STATE], solver->ctx, FERRY_U64, 1, &words));
    return array_allocate(solver->site, &solver->arrays[SOLVER_PARTIALS], solver->ctx, FERRY_U8, 1,
                          &partials);
}

/* A field of the krylov_state, as an array of one element. */
static ferry_array state_field(const ferry_solver *solver, size_t offset, ferry_dtype dtype)
{
    const ferry_array *state = solver->arrays[SOLVER_STATE];
    return (ferry_array){.block = state->block, .data = state->data + offset, .dtype = dtype};
}

ferry_status krylov_set(const ferry_solver *solver, size_t offset, ferry_dtype dtype, double value)
{
    ferry_array field = state_field(solver, offset, dtype);
    return ferry_fill_at(solver->site, &field, value);
}

ferry_status krylov_download_word(const ferry_solver *solver, void *word, size_t offset)
{
    _Static_assert(sizeof(krylov_progress) == sizeof(uint64_t), "a check is one word");
    ferry_array view = state_field(solver, offset, FERRY_U64);
    return array_download(solver->site, FERRY_REASON_SOLVER_CHECK, word, &view);
}

ferry_status krylov_use_arrays(operation *op, const ferry_solver *solver)
{
    TRY(operation_uses(op, solver->arrays[SOLVER_X], USE_WRITE, "x"));
    for (int i = SOLVER_B; i <= SOLVER_PARTIALS; i++)
        if (solver->arrays[i])
            TRY(submit_use(solver->arrays[i]->block, op->ctx, true));
    return FERRY_OK;
}

static ferry_status all_reduce(ferry_solver *solver, const krylov_call *pass)
{
    TRY(solver->options.reduce(solver->site, solver->arrays[SOLVER_SUMS], solver->options.reduce_user));
    OPERATION(op, solver->site, "krylov_scalars");
    TRY(krylov_use_arrays(&op, solver));
    op.bytes = 0;
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_RESUME,
                                                .type = FERRY_F64,
                                                .resume = {.size = {.rows = 1, .width = 1}, .pass = *pass}});
}

ferry_status krylov_run_stage(ferry_solver *solver, krylov_stage stage, stage_vectors as)
{
    OPERATION_IN(op, solver->site, &stages[stage].region);
    TRY(krylov_use_arrays(&op, solver));
    const ferry_array *x = solver->arrays[SOLVER_X];
    const ferry_array *q = as.q ? as.q : x, *z = as.z ? as.z : x, *w = as.w ? as.w : x;
    TRY(submit_use(z->block, op.ctx, true)); /* in Newton's method, these two may be the inner solver's */
    TRY(submit_use(w->block, op.ctx, false));
    op.bytes = stages[stage].vectors * array_bytes(x);
    krylov_call call = {.stage = stage,
                        .length = array_size(x),
                        .state = data_of(solver, SOLVER_STATE),
                        .local_sums = data_of(solver, SOLVER_SUMS),
                        .partials = data_of(solver, SOLVER_PARTIALS),
                        .x = x->data,
                        .r = data_of(solver, SOLVER_R),
                        .p = data_of(solver, SOLVER_P),
                        .q = q->data,
                        .z = z->data,
                        .spare = data_of(solver, SOLVER_SPARE),
                        .checkpoint = data_of(solver, SOLVER_CHECKPOINT),
                        .shadow = data_of(solver, SOLVER_SHADOW),
                        .w = w->data,
                        .jacobi = data_of(solver, SOLVER_JACOBI),
                        .by_callback = solver->options.precondition != NULL,
                        .backwards = solver->went_backwards ^= true,
                        .has_cycles = solver->options.restart > 0,
                        .rtol = solver->options.rtol,
                        .atol = solver->options.atol,
                        .is_single = x->dtype == FERRY_F32,
                        .max_iterations = solver->options.max_iterations};
    TRY(operation_launch(&op, &(kernel_call){.kernel = KERNEL_KRYLOV, .type = x->dtype, .krylov = call}));
    operation_close_region(&op);
    return call.local_sums && krylov_has_sums(stage) ? all_reduce(solver, &call) : FERRY_OK;
}

ferry_status krylov_sum_of_squares(ferry_solver *solver, double *sum, const ferry_array *vector)
{
    TRY(krylov_run_stage(solver, STAGE_NORM, (stage_vectors){.w = vector}));
    return KRYLOV_DOWNLOAD(solver, sum, square);
}

ferry_status krylov_count(ferry_solver *solver, double *count, const ferry_array *out,
                          const scales_formula *formula)
{
    TRY(scales_run(solver, out, formula));
    return krylov_sum_of_squares(solver, count, out);
}

ferry_status krylov_apply(ferry_solver *solver, ferry_array *y, const ferry_array *x)
{
    solver->went_backwards &= solver->poisson != NULL; /* any other operator goes forwards */
    if (solver->matrix)
        return ferry_spmv_at(solver->site, y, solver->matrix, x);
    return solver->apply(y, x, solver->apply_user);
}

ferry_status krylov_apply_and_sum(ferry_solver *solver, krylov_stage stage, solver_array y, solver_array x,
                                  solver_array w)
{
    if (!solver->matrix || solver->matrix->pieces > 0 || solver->options.reduce) {
        TRY(krylov_apply(solver, solver->arrays[y], solver->arrays[x]));
        return krylov_run_stage(solver, stage,
                                (stage_vectors){.q = solver->arrays[y], .w = solver->arrays[w]});
    }
    OPERATION(op, solver->site, "spmv");
    TRY(krylov_use_arrays(&op, solver));
    op.bytes *= w == x ? 2 : 3;
    return csr_launch(&op, solver->matrix,
                      (sparse_call){.x = data_of(solver, x),
                                    .y = data_of(solver, y),
                                    .backwards = solver->went_backwards ^= true,
                                    .state = data_of(solver, SOLVER_STATE),
                                    .stage = stage,
                                    .w = data_of(solver, w),
                                    .partials = data_of(solver, SOLVER_PARTIALS)});
}

ferry_status krylov_precondition(ferry_solver *solver, solver_array from)
{
    if (!solver->options.precondition)
        return FERRY_OK;
    return solver->options.precondition(solver->arrays[SOLVER_Z], solver->arrays[from], solver->options.user);
}

ferry_status krylov_remove_mean(ferry_solver *solver, solver_array vector, int times)
{
    for (int pass = 0; pass <= times; pass++)
        TRY(krylov_run_stage(solver, pass ? STAGE_CENTRE : STAGE_MEAN,
                             (stage_vectors){.z = solver->arrays[vector]}));
    return FERRY_OK;
}
