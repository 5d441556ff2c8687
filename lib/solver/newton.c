/* Newton's method, with GMRES for each step and a backtracking line search. The solver's X is the iterate and
 * R is F of it; P is a nearby point and Q is F of that. The host decides, from one downloaded norm for each
 * trial. */
#include "solver/iteration.h"

#include "array/elementwise.h"
#include "base/float_traps.h"
#include "base/versioned_struct.h"
#include "region/stack.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_STEPS = 50, DEFAULT_INNER_ITERATIONS = 1000, MAX_TRIALS = 20 };

struct newton {
    ferry_newton_options options;
    ferry_stop inner_stop; /* of the latest step */
};

/* y = F'(x) v */
static ferry_status apply_jacobian(ferry_array *y, const ferry_array *v, void *user)
{
    ferry_solver *solver = user;
    if (solver->newton->options.jacobian)
        return solver->newton->options.jacobian(y, v, solver->options.user);
    TRY(krylov_run_stage(solver, STAGE_NEWTON_STEP, (stage_vectors){.w = v}));
    TRY(krylov_run_stage(solver, STAGE_NEWTON_MOVE, (stage_vectors){.w = v}));
    TRY(solver->apply(y, solver->arrays[SOLVER_P], solver->options.user));
    return krylov_run_stage(solver, STAGE_NEWTON_DIVIDE, (stage_vectors){.z = y});
}

/* Find |b - F(P)|. That vector becomes the inner solver's b. */
static ferry_status evaluate(ferry_solver *solver, double *defect)
{
    ferry_array *const *arrays = solver->arrays;
    TRY(solver->apply(arrays[SOLVER_Q], arrays[SOLVER_P], solver->options.user));
    TRY(krylov_run_stage(
        solver, STAGE_NEWTON_DEFECT,
        (stage_vectors){.q = arrays[SOLVER_Q], .z = solver->inner->arrays[SOLVER_B], .w = arrays[SOLVER_B]}));
    TRY(KRYLOV_DOWNLOAD(solver, defect, square));
    *defect = isfinite(*defect) ? sqrt(*defect) : INFINITY;
    return FERRY_OK;
}

static ferry_status accept_trial(ferry_solver *solver)
{
    TRY(solver_take_vector(solver, SOLVER_X, solver->arrays[SOLVER_P]));
    return solver_take_vector(solver, SOLVER_R, solver->arrays[SOLVER_Q]);
}

/* Find the step, as the inner solver's x. One that falls short of the tolerance may still lead downhill. */
static ferry_status solve_linearized(ferry_solver *solver, double tolerance)
{
    if (solver->newton->options.linearize)
        TRY(solver->newton->options.linearize(solver->arrays[SOLVER_X], solver->options.user));
    ferry_solver *inner = solver->inner;
    IN_REGION(built_in_handle(&inner->method->region));
    inner->site = solver->site;
    inner->options.rtol = tolerance;
    krylov_progress progress;
    TRY(ferry_fill_at(solver->site, inner->arrays[SOLVER_X], 0));
    TRY(iteration_run(inner, &progress));
    solver->result.inner_iterations += progress.iterations;
    solver->newton->inner_stop = (ferry_stop)progress.stop;
    return FERRY_OK;
}

/* P = x + length * step */
static ferry_status move_along_step(ferry_solver *solver, double length)
{
    OPERATION(op, solver->site, "newton_trial");
    const ferry_array *point = solver->arrays[SOLVER_P];
    elementwise_input terms[] = {{solver->arrays[SOLVER_X]}, {0}, {solver->inner->arrays[SOLVER_X]}};
    TRY(operation_uses(&op, point, USE_WRITE, "the trial"));
    TRY(operation_uses(&op, terms[0].array, USE_READ, "x"));
    TRY(operation_uses(&op, terms[2].array, USE_READ, "the step"));
    TRY(scalar_from_double(&terms[1].value, point->dtype, length));
    return elementwise_launch(&op, FUNCTION_AXPY, point->dtype, point, terms, 3);
}

/* Go to the minimum of the parabola that has the squared defect's value and slope at 0, and its value at
 * `length`. */
static double shorter_length(double length, double trial_over_start)
{
    HOLD_FLOAT_TRAPS();
    double best = length * length / (trial_over_start * trial_over_start - 1 + 2 * length);
    return isfinite(trial_over_start) ? fmin(fmax(best, length / 10), length / 2) : length / 4;
}

/* Shorten the step until the defect falls enough, by Armijo's rule. If it never does, x and `*defect` stay.
 */
static ferry_status search_line(ferry_solver *solver, double *defect)
{
    double length = 1;
    for (int count = 0; count < MAX_TRIALS && length > 1e-8; count++) {
        double trial;
        TRY(move_along_step(solver, length));
        TRY(evaluate(solver, &trial));
        if (trial < (1 - 1e-4 * length) * *defect) {
            *defect = trial;
            return accept_trial(solver);
        }
        length = shorter_length(length, trial / *defect);
    }
    return FERRY_OK;
}

/* The next step's relative tolerance, by the second choice of Eisenstat and Walker (SIAM J. Sci. Comput. 17,
 * 1996): the faster the defect falls, the more exactly it pays to solve. It is never much below what the
 * target needs, nor below what a difference of F can give. */
static double next_tolerance(const ferry_solver *solver, double fall, double still_to_fall)
{
    double least = solver->layout.dtype == FERRY_F32 ? 1e-2 : 1e-6;
    return fmin(fmax(fmax(0.9 * fall * fall, still_to_fall / 2), least), 0.1);
}

/* After a step that did not lower the defect. If GMRES found that step and it changes only the last digits of
 * x, then x is the solution, as exactly as F can be computed. A time loop gets there when it nears a steady
 * state. */
static ferry_status judge_last_step(ferry_solver *solver, ferry_stop *stop)
{
    double x_square, step_square;
    TRY(krylov_run_stage(solver, STAGE_NEWTON_STEP, (stage_vectors){.w = solver->inner->arrays[SOLVER_X]}));
    TRY(KRYLOV_DOWNLOAD(solver, &x_square, iterate_square));
    TRY(KRYLOV_DOWNLOAD(solver, &step_square, square));
    HOLD_FLOAT_TRAPS();
    double rounding = 100 * (solver->layout.dtype == FERRY_F32 ? FLT_EPSILON : DBL_EPSILON);
    bool is_found = solver->newton->inner_stop == FERRY_STOP_CONVERGED;
    *stop = is_found && sqrt(step_square) <= rounding * sqrt(x_square) ? FERRY_STOP_CONVERGED
                                                                       : FERRY_STOP_STAGNATED;
    return FERRY_OK;
}

static ferry_status take_steps(ferry_solver *solver)
{
    ferry_solver_result *result = &solver->result;
    double first, tolerance = 0.1;
    TRY(evaluate(solver, &first));
    TRY(accept_trial(solver));
    *result = (ferry_solver_result){.stop = FERRY_STOP_NOT_FINITE, .relative_residual = NAN};
    if (!isfinite(first))
        return FERRY_OK;
    double defect = first, target = fmax(solver->options.rtol * first, solver->options.atol);
    result->stop = FERRY_STOP_MAX_ITERATIONS;
    while (defect > target && result->iterations < solver->newton->options.max_steps) {
        double before = defect;
        TRY(solve_linearized(solver, tolerance));
        TRY(search_line(solver, &defect));
        if (defect == before) {
            TRY(judge_last_step(solver, &result->stop));
            break;
        }
        result->iterations++;
        if (defect > target)
            tolerance = next_tolerance(solver, defect / before, target / defect);
    }
    result->stop = defect <= target ? FERRY_STOP_CONVERGED : result->stop;
    result->relative_residual = first > 0 ? defect / first : 0;
    return FERRY_OK;
}

static const char *likely_cause(const ferry_solver *solver)
{
    const ferry_solver_result *result = &solver->result;
    ferry_stop inner = solver->newton->inner_stop;
    if (result->stop == FERRY_STOP_STAGNATED && may_be_rounding(solver, result->relative_residual))
        return "rounding in F allows no smaller one: raise rtol, or set atol";
    if (inner == FERRY_STOP_NOT_FINITE)
        return "the Jacobian or the preconditioner gave a NaN or an infinity";
    if (inner != FERRY_STOP_CONVERGED)
        return "GMRES did not find the latest step: the Jacobian is singular, or needs a better "
               "preconditioner";
    if (result->stop == FERRY_STOP_MAX_ITERATIONS)
        return "raise max_steps, or start from a better guess";
    return solver->newton->options.jacobian
               ? "the Jacobian may be wrong, or there is no solution near the guess"
               : "there may be no solution near the guess, or F is not smooth there";
}

static ferry_status solve(ferry_solver *solver, const ferry_array *x, const ferry_array *b)
{
    REQUIRE(!solver->ctx->capture,
            "Newton's method looks at its residual, and cannot be captured in a graph");
    const ferry_solver_result *result = &solver->result;
    solver->has_solved = false;
    TRY(solver_take_vector(solver, SOLVER_P, x));
    TRY(b ? solver_take_vector(solver, SOLVER_B, b)
          : ferry_fill_at(solver->site, solver->arrays[SOLVER_B], 0));
    TRY(take_steps(solver));
    TRY(solver_give_vector(solver, x, SOLVER_X));
    solver_count_iterations(solver, result->iterations);
    solver->has_solved = true;
    REQUIRE_OR(
        FERRY_ERR_NOT_CONVERGED, result->stop != FERRY_STOP_NOT_FINITE,
        "Newton's method cannot start: b - F(x) holds a NaN or an infinity, or is too large to square");
    REQUIRE_OR(
        FERRY_ERR_NOT_CONVERGED, result->stop == FERRY_STOP_CONVERGED,
        "Newton's method did not converge in %" PRId32 " step%s: %s, with a relative residual of %s; %s",
        result->iterations, plural((uint64_t)result->iterations),
        result->stop == FERRY_STOP_STAGNATED ? "no step made the residual smaller" : "it reached max_steps",
        label_number(result->relative_residual, 3).string, likely_cause(solver));
    return FERRY_OK;
}

static void release(ferry_solver *solver)
{
    free(solver->newton);
}

static solver_method newton_method = {.name = "Newton's method",
                                      .region = {.name = "ferry.solver.newton", .tag = "ferry.solver"},
                                      .solve = solve,
                                      .release = release};

static ferry_status set_up(ferry_solver *solver, const ferry_newton_options *given)
{
    solver->newton = calloc(1, sizeof *solver->newton);
    REQUIRE_MEMORY(solver->newton);
    ferry_newton_options *options = &solver->newton->options;
    TRY(versioned_struct_read(options, sizeof *options, given));
    REQUIRE(options->max_steps >= 0, "max_steps is %" PRId32, options->max_steps);
    REQUIRE(!options->jacobian || options->linearize, "`jacobian` needs `linearize`, which tells it x");
    options->max_steps = options->max_steps ? options->max_steps : DEFAULT_STEPS;
    TRY(krylov_allocate(solver, 0));
    ferry_solver inner = {.options = solver->options,
                          .method = &gmres_method,
                          .ctx = solver->ctx,
                          .site = solver->site,
                          .layout = solver->layout,
                          .apply = apply_jacobian,
                          .apply_user = solver};
    inner.options.method = FERRY_GMRES;
    inner.options.atol = 0;
    if (inner.options.max_iterations == 0)
        inner.options.max_iterations = DEFAULT_INNER_ITERATIONS;
    TRY(solver_allocate(&solver->inner, inner));
    return iteration_set_up(solver->inner);
}

ferry_status ferry_solver_create_newton_at(ferry_site site, ferry_solver **out, ferry_operator *f,
                                           const ferry_array *like, const ferry_newton_options *newton,
                                           const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(f && like, "the %s is NULL", f ? "array that gives the vectors' shape" : "function");
    ferry_solver wanted = {
        .method = &newton_method, .ctx = array_context(like), .site = site, .layout = *like, .apply = f};
    TRY(solver_read_options(&wanted.options, options, like->dtype));
    REQUIRE(!wanted.options.fixed_count, "Newton's method looks at its residual, and takes no fixed_count");
    TRY(solver_allocate(out, wanted));
    return solver_free_on_failure(set_up(*out, newton), out);
}
