/* Queueing the stages, products and preconditioners from which the Krylov methods are built. */
#include "solver/krylov.h"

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

/* Declare the solver's arrays, so that the queue orders access to them and keeps them alive. Only x counts
 * towards the operation's name. */
static ferry_status use_all(operation *op, const ferry_solver *solver)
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
    TRY(use_all(&op, solver));
    op.bytes = 0;
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_RESUME,
                                                .type = FERRY_F64,
                                                .resume = {.size = {.rows = 1, .width = 1}, .pass = *pass}});
}

ferry_status krylov_run_stage(ferry_solver *solver, krylov_stage stage, stage_vectors as)
{
    OPERATION_IN(op, solver->site, &stages[stage].region);
    TRY(use_all(&op, solver));
    const ferry_array *x = solver->arrays[SOLVER_X];
    op.bytes = stages[stage].vectors * array_bytes(x);
    krylov_call call = {.stage = stage,
                        .length = array_size(x),
                        .state = data_of(solver, SOLVER_STATE),
                        .local_sums = data_of(solver, SOLVER_SUMS),
                        .partials = data_of(solver, SOLVER_PARTIALS),
                        .x = x->data,
                        .r = data_of(solver, SOLVER_R),
                        .p = data_of(solver, SOLVER_P),
                        .q = data_of(solver, as.q),
                        .z = data_of(solver, as.z),
                        .spare = data_of(solver, SOLVER_SPARE),
                        .checkpoint = data_of(solver, SOLVER_CHECKPOINT),
                        .shadow = data_of(solver, SOLVER_SHADOW),
                        .w = data_of(solver, as.w),
                        .jacobi = data_of(solver, SOLVER_JACOBI),
                        .by_callback = solver->options.precondition != NULL,
                        .backwards = solver->went_backwards ^= true,
                        .rtol = solver->options.rtol,
                        .atol = solver->options.atol,
                        .is_single = x->dtype == FERRY_F32,
                        .max_iterations = solver->options.max_iterations};
    TRY(operation_launch(&op, &(kernel_call){.kernel = KERNEL_KRYLOV, .type = x->dtype, .krylov = call}));
    operation_close_region(&op);
    return call.local_sums && krylov_has_sums(stage) ? add_up_parts(solver, &call) : FERRY_OK;
}

static ferry_status apply(ferry_solver *solver, solver_array y, solver_array x)
{
    solver->went_backwards = false;
    if (solver->matrix)
        return ferry_spmv_at(solver->site, solver->arrays[y], solver->matrix, solver->arrays[x]);
    return solver->apply(solver->arrays[y], solver->arrays[x], solver->options.user);
}

ferry_status krylov_apply_and_sum(ferry_solver *solver, krylov_stage stage, solver_array y, solver_array x,
                                  solver_array w)
{
    if (!solver->matrix || solver->matrix->pieces > 0 || solver->options.reduce) {
        TRY(apply(solver, y, x));
        return krylov_run_stage(solver, stage, (stage_vectors){.q = y, .w = w});
    }
    OPERATION(op, solver->site, "spmv");
    TRY(use_all(&op, solver));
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

static ferry_status take_diagonal(ferry_solver *solver, ferry_array *out)
{
    OPERATION(op, solver->site, "diagonal");
    TRY(operation_uses(&op, out, USE_WRITE, "the diagonal"));
    return csr_launch(&op, solver->matrix, (sparse_call){.y = out->data});
}

static ferry_status start_from_residual(ferry_solver *solver)
{
    TRY(apply(solver, SOLVER_Q, SOLVER_X));
    return krylov_run_stage(solver, STAGE_RESTART, (stage_vectors){.q = SOLVER_Q, .w = SOLVER_B});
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
    TRY(krylov_run_stage(solver, STAGE_BEGIN, (stage_vectors){.w = SOLVER_B}));
    return start_from_residual(solver);
}

ferry_status krylov_check_residual(ferry_solver *solver)
{
    if (solver->method->update_solution)
        TRY(solver->method->update_solution(solver));
    TRY(krylov_run_stage(solver, STAGE_ROLL_BACK, (stage_vectors){0}));
    return start_from_residual(solver);
}
