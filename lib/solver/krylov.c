/* CG and BiCGStab, each written once over an operator and a preconditioner. kernels/common/krylov.h has the
 * arithmetic of each stage. */
#include "solver/krylov.h"

static built_in_region regions[] = {
    [STAGE_BEGIN] = KERNEL_REGION("krylov_begin"),
    [STAGE_CG_SETTLE] = KERNEL_REGION("cg_settle"),
    [STAGE_RESTART] = KERNEL_REGION("krylov_residual"),
    [STAGE_ALPHA] = KERNEL_REGION("krylov_dot"),
    [STAGE_ALPHA_ASIDE] = KERNEL_REGION("krylov_dot"),
    [STAGE_OMEGA] = KERNEL_REGION("krylov_dot"),
    [STAGE_CG_RHO] = KERNEL_REGION("krylov_dot"),
    [STAGE_CG_DIRECTION] = KERNEL_REGION("cg_direction"),
    [STAGE_CG_ASIDE] = KERNEL_REGION("cg_direction"),
    [STAGE_CG_BACK] = KERNEL_REGION("cg_direction"),
    [STAGE_CG_UPDATE] = KERNEL_REGION("cg_update"),
    [STAGE_BICG_DIRECTION] = KERNEL_REGION("bicgstab_direction"),
    [STAGE_BICG_HALF] = KERNEL_REGION("bicgstab_half_step"),
    [STAGE_BICG_UPDATE] = KERNEL_REGION("bicgstab_update"),
};

static void *data_of(const ferry_solver *solver, solver_array which)
{
    return solver->arrays[which] ? solver->arrays[which]->data : NULL;
}

/* The operation is named for x alone, and keeps all of the solver's memory in order and alive. */
static ferry_status use_all(operation *op, const ferry_solver *solver)
{
    TRY(operation_uses(op, solver->arrays[SOLVER_X], USE_WRITE, "x"));
    for (int i = SOLVER_B; i <= SOLVER_PARTIALS; i++)
        if (solver->arrays[i])
            TRY(storage_use(solver->arrays[i]->block, op->ctx, true));
    return FERRY_OK;
}

/** The arrays that a stage sees as its q, z and w. */
typedef struct {
    solver_array q, z, w;
} roles;

static ferry_status add_up_parts(ferry_solver *solver, const krylov_call *pass)
{
    TRY(solver->options.reduce(solver->site, solver->arrays[SOLVER_SUMS], solver->options.reduce_user));
    OPERATION(op, solver->site, "krylov_scalars");
    TRY(use_all(&op, solver));
    op.bytes = 0;
    return operation_launch(&op, &(kernel_call){KERNEL_RESUME, FERRY_F64, .resume = {{1, 1}, *pass}});
}

/** How many vectors a stage reads or writes, without a preconditioner. */
static const unsigned passes[] = {
    [STAGE_BEGIN] = 1,       [STAGE_CG_SETTLE] = 4,    [STAGE_RESTART] = 5,   [STAGE_ALPHA] = 2,
    [STAGE_ALPHA_ASIDE] = 2, [STAGE_CG_ASIDE] = 3,     [STAGE_CG_BACK] = 6,   [STAGE_OMEGA] = 2,
    [STAGE_CG_RHO] = 2,      [STAGE_CG_DIRECTION] = 5, [STAGE_CG_UPDATE] = 3, [STAGE_BICG_DIRECTION] = 4,
    [STAGE_BICG_HALF] = 6,   [STAGE_BICG_UPDATE] = 6};

static ferry_status run_stage(ferry_solver *solver, krylov_stage stage, roles as)
{
    OPERATION_IN(op, solver->site, &regions[stage]);
    TRY(use_all(&op, solver));
    const ferry_array *x = solver->arrays[SOLVER_X];
    op.bytes = passes[stage] * array_bytes(x);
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
                        .aside = data_of(solver, SOLVER_ASIDE),
                        .shadow = data_of(solver, SOLVER_SHADOW),
                        .w = data_of(solver, as.w),
                        .jacobi = data_of(solver, SOLVER_JACOBI),
                        .by_callback = solver->options.precondition != NULL,
                        .backwards = solver->went_backwards ^= true,
                        .rtol = solver->options.rtol,
                        .atol = solver->options.atol,
                        .min_rtol = x->dtype == FERRY_F32 ? 1e-10 : 1e-20, /* far below the type's rounding */
                        .max_iterations = solver->options.max_iterations};
    TRY(operation_launch(&op, &(kernel_call){KERNEL_KRYLOV, x->dtype, .krylov = call}));
    operation_close_region(&op);
    return call.local_sums && krylov_has_sums(stage) ? add_up_parts(solver, &call) : FERRY_OK;
}

static ferry_status apply(ferry_solver *solver, solver_array y, solver_array x)
{
    if (solver->matrix)
        return ferry_spmv_at(solver->site, solver->arrays[y], solver->matrix, solver->arrays[x]);
    return solver->apply(solver->arrays[y], solver->arrays[x], solver->options.user);
}

/* y = A x, then a step length from y.w and y.y: in one kernel, where the matrix allows. */
static ferry_status apply_and_sum(ferry_solver *solver, krylov_stage stage, solver_array y, solver_array x,
                                  solver_array w)
{
    if (!solver->matrix || solver->matrix->pieces > 0 || solver->options.reduce) {
        TRY(apply(solver, y, x));
        return run_stage(solver, stage, (roles){.q = y, .w = w});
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

/* Jacobi is fused into the stages; only a callback is a step of its own. */
static ferry_status precondition(ferry_solver *solver, solver_array from)
{
    ferry_operator *callback = solver->options.precondition;
    return callback ? callback(solver->arrays[SOLVER_Z], solver->arrays[from], solver->options.user)
                    : FERRY_OK;
}

static solver_array preconditioned(const ferry_solver *solver, solver_array plain)
{
    return solver->arrays[SOLVER_Z] ? SOLVER_Z : plain;
}

static ferry_status iterate_cg(ferry_solver *solver, krylov_stage direction)
{
    bool is_aside = direction == STAGE_CG_ASIDE;
    solver_array p = is_aside ? SOLVER_ASIDE : SOLVER_P;
    roles as = {SOLVER_Q, preconditioned(solver, SOLVER_R)};
    TRY(precondition(solver, SOLVER_R));
    if (solver->options.precondition)
        TRY(run_stage(solver, STAGE_CG_RHO, as));
    TRY(run_stage(solver, direction, as)); /* x += alpha p, p = z + beta p */
    TRY(apply_and_sum(solver, is_aside ? STAGE_ALPHA_ASIDE : STAGE_ALPHA, SOLVER_Q, p, p)); /* q = A p */
    return run_stage(solver, STAGE_CG_UPDATE, as);                                          /* r -= alpha q */
}

/* Preconditioned on the right, so that r is the residual of the system itself. */
static ferry_status iterate_bicgstab(ferry_solver *solver)
{
    roles first = {SOLVER_Q, preconditioned(solver, SOLVER_P)};
    TRY(run_stage(solver, STAGE_BICG_DIRECTION, first)); /* p = r + beta (p - omega q) */
    TRY(precondition(solver, SOLVER_P));
    TRY(apply_and_sum(solver, STAGE_ALPHA, SOLVER_Q, first.z, SOLVER_SHADOW)); /* q = A z */
    TRY(run_stage(solver, STAGE_BICG_HALF, first)); /* x += alpha z, r -= alpha q */

    roles second = {SOLVER_Q, preconditioned(solver, SOLVER_R), SOLVER_T};
    TRY(precondition(solver, SOLVER_R));
    TRY(apply_and_sum(solver, STAGE_OMEGA, SOLVER_T, second.z, SOLVER_R)); /* t = A z */
    return run_stage(solver, STAGE_BICG_UPDATE, second);                   /* x += omega z, r -= omega t */
}

/* In pairs, so that any number of iterations ends with the direction in p. */
static krylov_stage direction_stage(int32_t iteration, int32_t iterations)
{
    return iteration % 2 ? STAGE_CG_BACK : iteration + 1 < iterations ? STAGE_CG_ASIDE : STAGE_CG_DIRECTION;
}

ferry_status method_iterate(ferry_solver *solver, int32_t iterations)
{
    for (int32_t i = 0; i < iterations; i++)
        TRY(solver->options.method == FERRY_CG ? iterate_cg(solver, direction_stage(i, iterations))
                                               : iterate_bicgstab(solver));
    return FERRY_OK;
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
    return run_stage(solver, STAGE_RESTART, (roles){.q = SOLVER_Q, .w = SOLVER_B});
}

ferry_status method_begin(ferry_solver *solver)
{
    ferry_array *jacobi = solver->arrays[SOLVER_JACOBI], *given = solver->arrays[SOLVER_DIAGONAL];
    if (jacobi && !given)
        TRY(take_diagonal(solver, jacobi));
    if (jacobi) {
        ferry_array inverse = array_shaped_like(jacobi, given ? given : jacobi);
        TRY(ferry_scalar_binary_at(solver->site, &inverse, FERRY_DIVIDE, 1, given ? given : jacobi));
    }
    TRY(run_stage(solver, STAGE_BEGIN, (roles){.w = SOLVER_B}));
    return start_from_residual(solver);
}

ferry_status method_restart(ferry_solver *solver)
{
    if (solver->options.method == FERRY_CG)
        TRY(run_stage(solver, STAGE_CG_SETTLE, (roles){0}));
    return start_from_residual(solver);
}
