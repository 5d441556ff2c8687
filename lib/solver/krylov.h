/* What the Krylov methods share: the solver's vectors, the stages that pass over them, and the table of
 * methods. Each function here only queues work. kernels/common/krylov.h has the arithmetic of the stages. */
#ifndef SOLVER_KRYLOV_H
#define SOLVER_KRYLOV_H

#include "solver/csr.h"

#include <ferry/solver.h>

/** The arrays that a solver owns. Those that its method or preconditioner does not need are NULL. */
typedef enum {
    SOLVER_X,
    SOLVER_B,
    SOLVER_R,
    SOLVER_P,
    SOLVER_Q,
    SOLVER_CHECKPOINT, /* an earlier x, in case the iteration diverges */
    SOLVER_Z,
    SOLVER_SPARE,
    SOLVER_SHADOW,
    SOLVER_T,
    SOLVER_JACOBI, /* the inverse diagonal */
    SOLVER_STATE,
    SOLVER_SUMS, /* for the reduction hook */
    SOLVER_PARTIALS,
    SOLVER_DIAGONAL, /* a view of options.diagonal */
    SOLVER_ARRAY_COUNT,
} solver_array;

struct ferry_solver {
    ferry_solver_options options; /* with the defaults filled in */
    struct solver_method *method;
    ferry_context *ctx;
    ferry_site site; /* of the call in progress */
    ferry_csr *matrix;
    ferry_operator *apply; /* without a matrix */
    ferry_array *arrays[SOLVER_ARRAY_COUNT];
    ferry_graph *batch; /* check_interval iterations, unless a callback cannot be replayed */
    bool has_solved;
    bool went_backwards; /* the direction of the latest pass; passes alternate, to reuse the cache */
};

/** A Krylov method. Each has a separate file, and a row in the table in solver.c. */
typedef struct solver_method {
    const char *name; /* in messages */
    built_in_region region;
    unsigned vectors;        /* a bit for each solver_array that it needs, beside those that all methods do */
    unsigned jacobi_vectors; /* further arrays that it needs only with a diagonal preconditioner */
    /** Queue this many iterations. */
    ferry_status (*iterate)(ferry_solver *solver, int32_t iterations);
    /** Bring x up to date before the true residual is computed. NULL if x is always up to date. */
    ferry_status (*update_solution)(ferry_solver *solver);
} solver_method;

extern solver_method cg_method, bicgstab_method;

/** The arrays that a stage sees as its q, z and w. */
typedef struct {
    solver_array q, z, w;
} stage_vectors;

/** Queue a stage. In a distributed solve, that includes adding up its sums over the ranks. */
ferry_status krylov_run_stage(ferry_solver *solver, krylov_stage stage, stage_vectors as);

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

/** Refresh the preconditioner, compute |b|, and start from the residual of the guess. */
ferry_status krylov_start(ferry_solver *solver);

/** Compute the true residual, test it for convergence, and restart the recurrence from it. */
ferry_status krylov_check_residual(ferry_solver *solver);

#endif
