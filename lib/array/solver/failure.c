/* The error of a Krylov solve that did not converge: why it stopped, its residual, and the likely cause. */
#include "array/solver/iteration.h"

#include "base/float_traps.h"

#include <inttypes.h>

/** What the device knows at the end. */
typedef struct {
    ferry_stop stop;
    double relative_residual;
    double square, mean_square; /* of the residual, and of its constant part */
    uint64_t changed_sign, is_unbalanced;
} final_state;

static ferry_status download_state(final_state *found, ferry_solver *solver)
{
    TRY(krylov_remove_mean(solver, SOLVER_R, 0));
    TRY(KRYLOV_DOWNLOAD(solver, &found->relative_residual, relative_residual));
    TRY(KRYLOV_DOWNLOAD(solver, &found->square, true_square));
    TRY(KRYLOV_DOWNLOAD(solver, &found->mean_square, mean_square));
    TRY(KRYLOV_DOWNLOAD(solver, &found->changed_sign, changed_sign));
    return KRYLOV_DOWNLOAD(solver, &found->is_unbalanced, is_unbalanced);
}

/* Rounding is small and random. A residual that is mostly a constant comes from a singular system. */
static bool looks_like_rounding(const ferry_solver *solver, const final_state *found)
{
    HOLD_FLOAT_TRAPS();
    return may_be_rounding(solver, found->relative_residual) && found->mean_square < found->square / 2 &&
           !found->is_unbalanced;
}

ferry_status iteration_stalled_on_rounding(ferry_solver *solver, bool *is_rounding)
{
    final_state found;
    TRY(download_state(&found, solver));
    *is_rounding = looks_like_rounding(solver, &found);
    return FERRY_OK;
}

static const char *stop_text(ferry_stop stop)
{
    switch (stop) {
    case FERRY_STOP_MAX_ITERATIONS: return "it reached max_iterations";
    case FERRY_STOP_BREAKDOWN: return "its recurrence broke down";
    case FERRY_STOP_NOT_FINITE: return "it met a NaN or an infinity";
    default: return "the true residual stopped falling";
    }
}

static const char *likely_cause(const ferry_solver *solver, const final_state *found)
{
    const ferry_solver_options *options = &solver->options;
    if (found->stop == FERRY_STOP_NOT_FINITE)
        return "b, x, the operator or the preconditioner holds one, or b is too large or small to square";
    if (found->is_unbalanced)
        return "that is small only because the rows of A or the unknowns differ greatly in size, and the "
               "small ones are unsolved: scale the system, precondition it, or set atol";
    if (found->stop == FERRY_STOP_STAGNATED && looks_like_rounding(solver, found))
        return "rounding, or a singular A, allows no smaller one: raise the tolerance";
    bool is_constant = found->mean_square >= found->square / 2 && found->relative_residual < 1;
    if (is_constant && !options->constant_null_space)
        return "the residual is mostly a constant: if A's rows sum to zero, set constant_null_space";
    bool is_slow = found->stop == FERRY_STOP_MAX_ITERATIONS && found->relative_residual < 1;
    if (solver->poisson && is_slow && !found->changed_sign)
        return "raise max_iterations";
    if (solver->poisson)
        return "multigrid needs a coefficient above 0, and shifts of at least 0. If all shifts are 0 "
               "and no side is Dirichlet, set constant_null_space";
    if (options->constant_null_space && found->stop == FERRY_STOP_STAGNATED)
        return "constant_null_space is set, but the rows or columns of A may not sum to zero";
    if (options->replay_callbacks && found->stop == FERRY_STOP_STAGNATED)
        return "if a scalar that a callback passes has changed, call ferry_solver_recapture";
    if (options->method == FERRY_CG && (found->changed_sign || found->stop == FERRY_STOP_BREAKDOWN))
        return "A or the preconditioner is not definite, which CG needs: try GMRES";
    if (options->method == FERRY_CG && found->relative_residual >= 1)
        return "A may not be symmetric, which CG needs, or may need a preconditioner";
    if (options->method == FERRY_BICGSTAB &&
        (found->stop != FERRY_STOP_MAX_ITERATIONS || found->relative_residual >= 1))
        return "BiCGStab can fail where A is far from symmetric, or singular: try GMRES";
    if (found->stop == FERRY_STOP_MAX_ITERATIONS)
        return "raise max_iterations, or use a better preconditioner";
    if (options->restart && found->stop == FERRY_STOP_STAGNATED)
        return "A is singular, or needs a longer restart or a better preconditioner";
    return "A may be singular";
}

ferry_status iteration_failure(ferry_solver *solver, krylov_progress progress)
{
    final_state found = {.stop = (ferry_stop)progress.stop};
    TRY(download_state(&found, solver));
    HOLD_FLOAT_TRAPS();
    return FAIL(FERRY_ERR_NOT_CONVERGED,
                "%s did not converge in %" PRId32 " iteration%s: %s, with a relative residual of %s; %s",
                solver->method->name, progress.iterations, plural((uint64_t)progress.iterations),
                stop_text(found.stop), label_number(found.relative_residual, 3).string,
                likely_cause(solver, &found));
}
