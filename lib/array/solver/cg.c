/* Preconditioned conjugate gradients (CG), for a symmetric definite A. With z = M^-1 r and rho = r.z, an
 * iteration is:
 *
 *     p = z + beta p       where beta is rho over the previous rho     the direction's stage
 *     q = A p              alpha = rho / p.q                           the product, fused with p.q
 *     r -= alpha q         and the new |r|^2 and rho                   STAGE_CG_UPDATE
 *     x += alpha p
 *
 * A diagonal M is applied inside the stages. A callback runs before them, and rho then takes a stage of its
 * own.
 *
 * Nothing in the recurrence reads x. To save a pass over memory, its update is deferred to the next
 * direction's stage, which reads p anyway. Every second direction goes into a spare vector, so that x can
 * take two steps at once. */
#include "array/solver/iteration.h"

/* Iterations go in pairs, from p to the spare vector and back. An odd last iteration updates p in place, so
 * that any number of iterations ends with the direction in p. */
static krylov_stage direction_stage(int32_t i, int32_t count)
{
    if (i % 2 == 1)
        return STAGE_CG_FROM_SPARE;
    return i + 1 < count ? STAGE_CG_TO_SPARE : STAGE_CG_DIRECTION;
}

ferry_status cg_iterate(ferry_solver *solver, int32_t i, int32_t count)
{
    krylov_stage direction = direction_stage(i, count);
    bool uses_spare = direction == STAGE_CG_TO_SPARE;
    solver_array p = uses_spare ? SOLVER_SPARE : SOLVER_P;
    stage_vectors as = {.q = solver->arrays[SOLVER_Q], .z = solver->arrays[preconditioned(solver, SOLVER_R)]};
    TRY(krylov_precondition(solver, SOLVER_R));
    if (solver->options.precondition)
        TRY(krylov_run_stage(solver, STAGE_CG_RHO, as));
    TRY(krylov_run_stage(solver, direction, as)); /* x += alpha p, p = z + beta p */
    krylov_stage product = uses_spare ? STAGE_ALPHA_SPARE : STAGE_ALPHA;
    TRY(krylov_apply_and_sum(solver, product, SOLVER_Q, p, p)); /* q = A p */
    return krylov_run_stage(solver, STAGE_CG_UPDATE, as);       /* r -= alpha q */
}

ferry_status cg_update_solution(ferry_solver *solver)
{
    return krylov_run_stage(solver, STAGE_CG_FLUSH_X, (stage_vectors){0});
}

solver_method cg_method = {.name = "CG",
                           .region = {.name = "ferry.solver.cg", .tag = "ferry.solver"},
                           .solve = iteration_solve,
                           .vectors = CG_VECTORS,
                           .iterate = cg_iterate,
                           .update_solution = cg_update_solution};
