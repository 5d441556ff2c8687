/* Queueing the stages, products and preconditioners from which the Krylov methods are built. */
#include "solver/krylov.h"

#include "array/copy.h"
#include "queue/submit.h"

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

ferry_array krylov_word(const ferry_solver *solver, size_t offset)
{
    ferry_array view = *solver->arrays[SOLVER_STATE];
    view.data += offset;
    view.ndim = 0;
    return view;
}

ferry_status krylov_download_word(const ferry_solver *solver, void *word, size_t offset)
{
    _Static_assert(sizeof(krylov_progress) == sizeof(uint64_t), "a check is one word");
    ferry_array view = krylov_word(solver, offset);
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

static ferry_status add_up_parts(ferry_solver *solver, const krylov_call *pass)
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
    return call.local_sums && krylov_has_sums(stage) ? add_up_parts(solver, &call) : FERRY_OK;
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
    return solver->matrix ? ferry_spmv_at(solver->site, y, solver->matrix, x)
                          : solver->apply(y, x, solver->apply_user);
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
    ferry_operator *callback = solver->options.precondition;
    return callback ? callback(solver->arrays[SOLVER_Z], solver->arrays[from], solver->options.user)
                    : FERRY_OK;
}

ferry_status krylov_remove_mean(ferry_solver *solver, solver_array vector, int times)
{
    for (int pass = 0; pass <= times; pass++)
        TRY(krylov_run_stage(solver, pass ? STAGE_CENTRE : STAGE_MEAN,
                             (stage_vectors){.z = solver->arrays[vector]}));
    return FERRY_OK;
}

static ferry_status take_diagonal(ferry_solver *solver, ferry_array *out)
{
    OPERATION(op, solver->site, "diagonal");
    TRY(operation_uses(&op, out, USE_WRITE, "the diagonal"));
    return csr_launch(&op, solver->matrix, (sparse_call){.y = out->data});
}

/* atol is in the user's units, and so needs no second test. */
static bool checks_balance(const ferry_solver *solver)
{
    return !solver->skips_balance && solver->options.rtol > 0;
}

/* Estimate |A| |sizes|, or without `sizes` the size of each row. Two probes are enough for tests that forgive
 * a few underestimates. */
static ferry_status probe_rows(ferry_solver *solver, const ferry_array *sizes)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *scales = arrays[SOLVER_EQUATION_SCALES];
    for (int number = 0; number < 2; number++) {
        TRY(SCALES_RUN(solver, arrays[SOLVER_P], SCALES_PROBE, NULL, sizes, .factor = 1,
                       .floor = sizes ? 0 : 1, .probe = number));
        TRY(krylov_apply(solver, arrays[SOLVER_Q], arrays[SOLVER_P]));
        TRY(SCALES_RUN(solver, scales, SCALES_RESPONSE, arrays[SOLVER_Q], NULL, number > 0 ? scales : NULL,
                       .factor = 1));
    }
    return FERRY_OK;
}

static ferry_status measure_rows(ferry_solver *solver)
{
    ferry_array *scales = solver->arrays[SOLVER_EQUATION_SCALES];
    if (solver->arrays[SOLVER_JACOBI])
        return SCALES_RUN(solver, scales, SCALES_RATIO, .c = solver->arrays[SOLVER_JACOBI], .floor = 1);
    TRY(probe_rows(solver, NULL));
    if (solver->options.precondition)
        return FERRY_OK;
    TRY(krylov_remove_mean(solver, SOLVER_EQUATION_SCALES, 0));
    return krylov_run_stage(solver, STAGE_SPREAD, (stage_vectors){.z = scales});
}

/* With units of their own for both the unknowns and the equations, some rows may weigh little in either norm.
 * So compare each residual with the terms of its own row. A tenth may fail, as those in a field's tail do. */
ferry_status krylov_check_each_row(ferry_solver *solver, krylov_progress *progress)
{
    ferry_array *const *arrays = solver->arrays;
    double failing, rows;
    TRY(probe_rows(solver, arrays[SOLVER_X]));
    TRY(KRYLOV_COUNT(solver, &rows, arrays[SOLVER_P], SCALES_IS_EQUAL));
    TRY(KRYLOV_COUNT(solver, &failing, arrays[SOLVER_P], SCALES_IS_ABOVE, arrays[SOLVER_R], NULL,
                     arrays[SOLVER_EQUATION_SCALES], arrays[SOLVER_B], .factor = 100 * solver->options.rtol));
    bool holds = failing <= rows / 10;
    ferry_array stop = krylov_word(solver, offsetof(krylov_state, progress.stop)),
                is_unbalanced = krylov_word(solver, offsetof(krylov_state, is_unbalanced));
    stop.dtype = FERRY_I32;
    progress->stop = holds ? FERRY_STOP_CONVERGED : FERRY_STOP_STAGNATED;
    TRY(ferry_fill_at(solver->site, &stop, progress->stop));
    return ferry_fill_at(solver->site, &is_unbalanced, !holds);
}

/* The residual is that of the x which the user gets, so a wrong constant_null_space cannot pass. */
static ferry_status start_from_residual(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    solver->position = 0;
    if (solver->options.constant_null_space)
        TRY(krylov_remove_mean(solver, SOLVER_X, 1));
    TRY(krylov_apply(solver, arrays[SOLVER_Q], arrays[SOLVER_X]));
    TRY(krylov_run_stage(solver, STAGE_RESTART,
                         (stage_vectors){.q = arrays[SOLVER_Q], .w = arrays[SOLVER_B]}));
    if (!checks_balance(solver))
        return FERRY_OK;
    return krylov_run_stage(solver, STAGE_BALANCE,
                            (stage_vectors){.z = arrays[SOLVER_EQUATION_SCALES], .w = arrays[SOLVER_B]});
}

ferry_status krylov_start(ferry_solver *solver)
{
    ferry_array *jacobi = solver->arrays[SOLVER_JACOBI], *given = solver->arrays[SOLVER_DIAGONAL];
    if (jacobi && !given)
        TRY(take_diagonal(solver, jacobi));
    if (jacobi) {
        ferry_array inverse = array_shaped_like(jacobi, given ? given : jacobi);
        TRY(ferry_scalar_binary_at(solver->site, &inverse, FERRY_DIVIDE, 1, given ? given : jacobi));
    }
    TRY(krylov_run_stage(solver, STAGE_BEGIN, (stage_vectors){.w = solver->arrays[SOLVER_B]}));
    if (checks_balance(solver))
        TRY(measure_rows(solver));
    return start_from_residual(solver);
}

ferry_status krylov_check_residual(ferry_solver *solver)
{
    if (solver->method->update_solution)
        TRY(solver->method->update_solution(solver));
    TRY(krylov_run_stage(solver, STAGE_ROLL_BACK, (stage_vectors){0}));
    return start_from_residual(solver);
}
