/* What the Krylov methods and Newton's share: the stages that pass over a solver's vectors, and the scalars
 * that they keep on the device. kernels/common/krylov.h has the arithmetic of the stages. */
#ifndef ARRAY_SOLVER_KRYLOV_H
#define ARRAY_SOLVER_KRYLOV_H

#include "array/solver/scales.h"

extern solver_method cg_method, bicgstab_method, gmres_method;

/* The parts of CG, which multigrid uses under its own name. */
enum { CG_VECTORS = 1 << SOLVER_SPARE };
ferry_status cg_iterate(ferry_solver *solver, int32_t i, int32_t count);
ferry_status cg_update_solution(ferry_solver *solver);

/** Allocate the scalars, the vectors that every stage may touch, and those with a bit in `vectors`. */
ferry_status krylov_allocate(ferry_solver *solver, unsigned vectors);

/** Declare all of the solver's arrays to an operation. Only x counts towards its name. */
ferry_status krylov_use_arrays(operation *op, const ferry_solver *solver);

/** Queue the store of a value into a field of the krylov_state, which has this type. */
#define KRYLOV_SET(solver, field, dtype, value) \
    krylov_set(solver, offsetof(krylov_state, field), dtype, value)
ferry_status krylov_set(const ferry_solver *solver, size_t offset, ferry_dtype dtype, double value);

/** Download one 8-byte field of the krylov_state, as a solver's check. */
#define KRYLOV_DOWNLOAD(solver, to, field) krylov_download_word(solver, to, offsetof(krylov_state, field))
ferry_status krylov_download_word(const ferry_solver *solver, void *word, size_t offset);

/** The packed arrays that a stage sees as its q, z and w. One that it does not use may be NULL. */
typedef struct {
    const ferry_array *q, *z, *w;
} stage_vectors;

/** Queue a stage. In a distributed solve, that includes adding up its sums over the ranks. */
ferry_status krylov_run_stage(ferry_solver *solver, krylov_stage stage, stage_vectors as);

/** Download the sum of a vector's squares, over all ranks. */
ferry_status krylov_sum_of_squares(ferry_solver *solver, double *sum, const ferry_array *vector);

/** Run a formula of scales.h that gives 0 or 1 into `out`, and download the count of ones on all ranks. */
#define KRYLOV_COUNT(solver, count, out, ...) krylov_count(solver, count, out, &(scales_formula){__VA_ARGS__})
ferry_status krylov_count(ferry_solver *solver, double *count, const ferry_array *out,
                          const scales_formula *formula);

/** y = A x */
ferry_status krylov_apply(ferry_solver *solver, ferry_array *y, const ferry_array *x);

/** y = A x, and then a stage that takes a step length from y.w and y.y: in one kernel, where the matrix
 * allows. */
ferry_status krylov_apply_and_sum(ferry_solver *solver, krylov_stage stage, solver_array y, solver_array x,
                                  solver_array w);

/** z = M^-1 from, if the preconditioner is a callback. A diagonal preconditioner is fused into the stages. */
ferry_status krylov_precondition(ferry_solver *solver, solver_array from);

/** The array that holds the preconditioned form of `plain`. */
static inline solver_array preconditioned(const ferry_solver *solver, solver_array plain)
{
    return solver->arrays[SOLVER_Z] ? SOLVER_Z : plain;
}

/** Find a vector's mean, and subtract it this many times. */
ferry_status krylov_remove_mean(ferry_solver *solver, solver_array vector, int times);

/** Whether a relative residual that has stopped falling is small enough for rounding to be the cause. */
static inline bool may_be_rounding(const ferry_solver *solver, double relative_residual)
{
    return relative_residual < (solver->layout.dtype == FERRY_F32 ? 1e-2 : 1e-5);
}

#endif
