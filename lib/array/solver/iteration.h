/* Driving a Krylov method from the host: its set-up, batches of iterations, and the checks between them. */
#ifndef ARRAY_SOLVER_ITERATION_H
#define ARRAY_SOLVER_ITERATION_H

#include "array/solver/residual.h"

/** Fill in the options' defaults, allocate the vectors and capture the batches. */
ferry_status iteration_set_up(ferry_solver *solver);

/** Replace the batches. After a failure there are none. */
ferry_status iteration_capture_batches(ferry_solver *solver);

/** Replace the batches if a callback has used another solver whose settings have changed since. */
ferry_status iteration_renew_batches(ferry_solver *solver);

/** Solve for the solver's own x and b. Not to converge is no error here: `progress` says how it ended. */
ferry_status iteration_run(ferry_solver *solver, krylov_progress *progress);

/** The `solve` of every Krylov method. */
ferry_status iteration_solve(ferry_solver *solver, const ferry_array *x, const ferry_array *b);

ferry_status iteration_download_result(ferry_solver *solver, ferry_solver_result *out);

/** Whether only rounding keeps up the residual of a solve that has stagnated. */
ferry_status iteration_stalled_on_rounding(ferry_solver *solver, bool *is_rounding);

/** Set the error for a solve that did not converge, with its residual and the likely cause. */
ferry_status iteration_failure(ferry_solver *solver, krylov_progress progress);

#endif
