/* A Krylov solver's true residual, and whether that shows the system to be solved in all of its units. */
#ifndef ARRAY_SOLVER_RESIDUAL_H
#define ARRAY_SOLVER_RESIDUAL_H

#include "array/solver/krylov.h"

/** Refresh the preconditioner, compute |b|, and start from the residual of the guess. */
ferry_status residual_start(ferry_solver *solver);

/** Compute the true residual, test it for convergence, and restart the recurrence from it. */
ferry_status residual_check(ferry_solver *solver);

/** Decide on a solve that has stopped with KRYLOV_UNEVEN. It has then converged or stagnated, or runs again.
 */
ferry_status residual_review(ferry_solver *solver, krylov_progress *progress);

/** How to probe an operator. A linear one has no `point`, and no `value` there. */
typedef struct {
    const ferry_array *point, *value;
    double distance; /* how far each unknown moves */
    double response; /* what an equation of scale 1 then changes by */
} operator_probe;

/** Find whether a tenth of the unknowns are far below `size`, and yet no tail of the larger ones, since none
 * of their equations depends much on those. A trace species is such a part. `*level` is the bound below which
 * it lies, or 0. This needs the equations' scales for unknowns of one size, and overwrites P and Q. */
ferry_status residual_find_separate_part(ferry_solver *solver, double *level, operator_probe how, double size,
                                         double unknowns);

#endif
