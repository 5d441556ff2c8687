/* BiCGStab, van der Vorst's stabilised biconjugate gradient method, for any square A. An iteration takes a
 * step of BiCG, whose length alpha makes the residual orthogonal to a fixed "shadow" residual, and then a
 * step whose length omega minimises the residual's norm. That is two products with A and three fused stages:
 *
 *     rho = shadow.r                   beta = (rho / the previous rho) (alpha / omega)
 *     alpha = rho / shadow.q           omega = t.r / t.t
 *
 * kernels/common/krylov.h computes those scalars, and restarts the method where it would break down. */
#include "array/solver/iteration.h"

/* Preconditioned on the right, so that r is the residual of the system itself. */
static ferry_status iterate(ferry_solver *solver, int32_t i, int32_t count)
{
    (void)i, (void)count;
    ferry_array *const *arrays = solver->arrays;
    solver_array z = preconditioned(solver, SOLVER_P);
    stage_vectors first = {.q = arrays[SOLVER_Q], .z = arrays[z]};
    TRY(krylov_run_stage(solver, STAGE_BICG_DIRECTION, first)); /* p = r + beta (p - omega q) */
    TRY(krylov_precondition(solver, SOLVER_P));
    TRY(krylov_apply_and_sum(solver, STAGE_ALPHA, SOLVER_Q, z, SOLVER_SHADOW)); /* q = A z */
    TRY(krylov_run_stage(solver, STAGE_BICG_HALF, first)); /* x += alpha z, r -= alpha q */

    z = preconditioned(solver, SOLVER_R);
    stage_vectors second = {.q = arrays[SOLVER_Q], .z = arrays[z], .w = arrays[SOLVER_T]};
    TRY(krylov_precondition(solver, SOLVER_R));
    TRY(krylov_apply_and_sum(solver, STAGE_OMEGA, SOLVER_T, z, SOLVER_R)); /* t = A z */
    return krylov_run_stage(solver, STAGE_BICG_UPDATE, second);            /* x += omega z, r -= omega t */
}

solver_method bicgstab_method = {.name = "BiCGStab",
                                 .region = {.name = "ferry.solver.bicgstab", .tag = "ferry.solver"},
                                 .solve = iteration_solve,
                                 .vectors = 1 << SOLVER_SHADOW | 1 << SOLVER_T,
                                 .jacobi_vectors = 1 << SOLVER_Z,
                                 .iterate = iterate};
