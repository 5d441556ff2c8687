/* An inexact Newton method, Jacobian-free unless the user gives the Jacobian J (Newton-Krylov). A step has
 * three parts, and the host decides between them, from downloaded norms:
 *
 *   1. GMRES solves J s = b - F(x), the "defect", to a relative tolerance, the forcing term. It needs only
 *      products J v, which are forward differences of F along v.
 *   2. A backtracking line search shortens s until the defect's norm falls enough.
 *   3. newton_scales.c tests whether the system is solved.
 *
 * A step is either unweighted or weighted. An unweighted one suits unknowns of one kind, such as a field on a
 * grid, and keeps what structure J has. A weighted one equilibrates the rows and the columns: it solves S^-1
 * J D y = S^-1 r and moves by D y, where the diagonal matrices D and S hold the scales of the unknowns and of
 * the equations. It is the same in any units. newton_scales.c chooses the first kind of step. If one kind
 * gains nothing, the other is tried. */
#include "array/solver/newton.h"

#include "array/elementwise.h"
#include "base/float_traps.h"
#include "base/versioned_struct.h"
#include "profile/region/stack.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_STEPS = 50,
    DEFAULT_INNER_ITERATIONS = 1000,
    MAX_TRIALS = 20,
    MAX_FAILED_STEPS = 3, /* in a row, so that both kinds are among them */
};

static const double armijo_slope = 1e-4, min_step_length = 1e-8;
static const double max_forcing_term = 0.1;
/* A step that leaves more of the defect than this has stalled, or has failed. */
static const double stalled_fall = 0.9, failed_fall = 0.999;

/* What turns GMRES's vector into a change of x in a weighted step, or NULL if nothing has to. A
 * preconditioner takes the place of D, and needs its input in the units of F. */
static const ferry_array *column_weights(const ferry_solver *solver)
{
    if (!solver->newton->is_weighted || solver->options.precondition)
        return NULL;
    return solver->arrays[solver->options.diagonal ? SOLVER_EQUATION_SCALES : SOLVER_UNKNOWN_SCALES];
}

static ferry_status precondition(ferry_array *y, const ferry_array *v, void *user)
{
    ferry_solver *solver = user;
    if (solver->newton->is_weighted) {
        TRY(SCALES_RUN(solver, solver->arrays[SOLVER_T], SCALES_PRODUCT, v,
                       solver->arrays[SOLVER_EQUATION_SCALES]));
        v = solver->arrays[SOLVER_T];
    }
    return solver->options.precondition(y, v, solver->options.user);
}

/* y = F'(x) v, as the forward difference (F(x + h v) - F(x)) / h. The device chooses h from the norm of v, so
 * that h v has the length that prepare_step set. */
static ferry_status differentiate(ferry_solver *solver, ferry_array *y, const ferry_array *v)
{
    const ferry_array *measured = v;
    if (solver->newton->is_weighted) {
        measured = solver->arrays[SOLVER_Z];
        TRY(SCALES_RUN(solver, measured, SCALES_RATIO, v, NULL, solver->arrays[SOLVER_UNKNOWN_SCALES]));
    }
    TRY(krylov_run_stage(solver, STAGE_NORM, (stage_vectors){.w = measured}));
    TRY(krylov_run_stage(solver, STAGE_NEWTON_MOVE, (stage_vectors){.w = v}));
    TRY(solver->apply(y, solver->arrays[SOLVER_P], solver->options.user));
    return krylov_run_stage(solver, STAGE_NEWTON_DIVIDE, (stage_vectors){.z = y});
}

/* GMRES's operator. */
static ferry_status apply_jacobian(ferry_array *y, const ferry_array *v, void *user)
{
    ferry_solver *solver = user;
    if (column_weights(solver)) {
        TRY(SCALES_RUN(solver, solver->arrays[SOLVER_T], SCALES_PRODUCT, v, column_weights(solver)));
        v = solver->arrays[SOLVER_T];
    }
    ferry_operator *given = solver->newton->options.jacobian;
    TRY(given ? given(y, v, solver->options.user) : differentiate(solver, y, v));
    if (!solver->newton->is_weighted)
        return FERRY_OK;
    return SCALES_RUN(solver, y, SCALES_RATIO, y, NULL, solver->arrays[SOLVER_EQUATION_SCALES]);
}

/* The norm of the defect b - f, weighted or not. That vector becomes the inner solver's b. */
static ferry_status find_defect(ferry_solver *solver, double *norm, solver_array f, bool is_weighted)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *defect = solver->inner->arrays[SOLVER_B];
    TRY(SCALES_RUN(solver, defect, is_weighted ? SCALES_RATIO : SCALES_DIFFERENCE, arrays[SOLVER_B],
                   arrays[f], is_weighted ? arrays[SOLVER_EQUATION_SCALES] : NULL));
    return newton_norm(solver, norm, defect);
}

/* Measure what the next step needs: its weights, and the length of a difference. */
static ferry_status prepare_step(ferry_solver *solver)
{
    struct newton *newton = solver->newton;
    double size = 1;
    newton->weighted_steps += newton->is_weighted;
    TRY(newton->is_weighted ? newton_find_weights(solver) : newton_common_size(solver, &size));
    return KRYLOV_SET(solver, difference_length, FERRY_F64,
                      newton_difference(solver) * size * sqrt(newton->unknowns));
}

/* Find the step, as the inner solver's x. One that falls short of the tolerance may still lead downhill. */
static ferry_status solve_linearized(ferry_solver *solver, double tolerance)
{
    if (solver->newton->options.linearize)
        TRY(solver->newton->options.linearize(solver->arrays[SOLVER_X], solver->options.user));
    ferry_solver *inner = solver->inner;
    ferry_array *step = inner->arrays[SOLVER_X];
    IN_REGION(built_in_handle(&inner->method->region));
    inner->site = solver->site;
    inner->options.rtol = tolerance;
    inner->skips_batches = solver->newton->is_weighted;
    krylov_progress progress;
    TRY(ferry_fill_at(solver->site, step, 0));
    TRY(iteration_run(inner, &progress));
    solver->result.inner_iterations += progress.iterations;
    solver->newton->inner_stop = (ferry_stop)progress.stop;
    const ferry_array *weights = column_weights(solver);
    return weights ? SCALES_RUN(solver, step, SCALES_PRODUCT, step, weights) : FERRY_OK;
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

/* Shorten the step until the defect falls enough, by Armijo's rule. `*fall` is the new defect over the old.
 * If it never does, x stays and `*fall` is 1. */
static ferry_status search_line(ferry_solver *solver, double *fall, double defect)
{
    double length = 1;
    *fall = 1;
    for (int count = 0; count < MAX_TRIALS && length > min_step_length; count++) {
        double trial;
        TRY(move_along_step(solver, length));
        TRY(newton_evaluate(solver));
        TRY(find_defect(solver, &trial, SOLVER_Q, solver->newton->is_weighted));
        if (trial < (1 - armijo_slope * length) * defect) {
            *fall = trial / defect;
            return newton_accept(solver);
        }
        length = shorter_length(length, trial / defect);
    }
    return FERRY_OK;
}

static ferry_status take_step(ferry_solver *solver, double *fall, double tolerance)
{
    double defect;
    *fall = 1;
    TRY(prepare_step(solver));
    TRY(find_defect(solver, &defect, SOLVER_R, solver->newton->is_weighted));
    if (defect == 0 || !isfinite(defect))
        return FERRY_OK;
    TRY(solve_linearized(solver, tolerance));
    return search_line(solver, fall, defect);
}

/* The forcing term, which is the next step's relative tolerance, by the second choice of Eisenstat and Walker
 * (SIAM J. Sci. Comput. 17, 1996): the faster the defect falls, the more exactly it pays to solve. It is
 * never much below what the target needs, nor below what a difference of F can give. */
static double next_tolerance(const ferry_solver *solver, double fall, double still_to_fall)
{
    double least = solver->layout.dtype == FERRY_F32 ? 1e-2 : 1e-6;
    return fmin(fmax(fmax(0.9 * fall * fall, still_to_fall / 2), least), max_forcing_term);
}

/* Evaluate F at the guess, which is in P. Q starts with a value that no F gives, to show what F leaves out.
 */
static ferry_status start(ferry_solver *solver, bool *is_finite)
{
    static const double marker = -0x1.5a5a5ap+125;
    ferry_array *const *arrays = solver->arrays;
    struct newton *newton = solver->newton;
    double unwritten, finite;
    *newton = (struct newton){.options = newton->options, .unknowns = (double)array_size(&solver->layout)};
    if (solver->options.reduce)
        TRY(NEWTON_COUNT(solver, &newton->unknowns, SCALES_IS_EQUAL));
    TRY(ferry_fill_at(solver->site, arrays[SOLVER_Q], marker));
    TRY(ferry_fill_at(solver->site, arrays[SOLVER_PEAKS], 0));
    TRY(ferry_fill_at(solver->site, solver->inner->arrays[SOLVER_X], 0));
    TRY(newton_evaluate(solver));
    TRY(NEWTON_COUNT(solver, &unwritten, SCALES_IS_EQUAL, arrays[SOLVER_Q], .factor = marker));
    REQUIRE(
        unwritten == 0,
        "Newton's function left %.0f of the %.0f elements of its output unwritten: it has to set each one, "
        "to 0 where there is no equation",
        unwritten, newton->unknowns);
    TRY(NEWTON_COUNT(solver, &finite, SCALES_IS_FINITE, arrays[SOLVER_B], arrays[SOLVER_Q]));
    *is_finite = finite == newton->unknowns;
    return newton_accept(solver);
}

/** How a solve stands between two steps. */
typedef struct {
    double first, residual; /* the unweighted |b - F|, at the guess and now */
    double fall;            /* of the latest step's defect; 0 before the first */
    int failed_steps;       /* in a row */
} progress;

/* Decide whether the system is solved, and if not, which kind of step comes next. A failed step is followed
 * by the other kind, unless its differences turn out to have been too short. */
static ferry_status check_progress(ferry_solver *solver, bool *is_solved, progress now)
{
    struct newton *newton = solver->newton;
    newton_convergence convergence = {.needs_weights = newton->is_weighted};
    double old_size = newton->least_size;
    if (now.failed_steps > 0 || old_size > 0)
        TRY(newton_find_least_size(solver));
    if (solver->options.atol > 0 && now.residual <= solver->options.atol)
        convergence.is_solved = true;
    if (!convergence.is_solved &&
        (now.residual <= newton_underflow(solver) || now.residual <= solver->options.rtol * now.first))
        TRY(newton_test_convergence(solver, &convergence, NEWTON_REACHED_TARGET));
    if (!convergence.is_solved && now.fall > stalled_fall)
        TRY(newton_test_convergence(solver, &convergence, NEWTON_STALLED));
    if (!convergence.is_solved && now.failed_steps == MAX_FAILED_STEPS)
        TRY(newton_test_convergence(solver, &convergence, NEWTON_STUCK));
    if (now.failed_steps == 0)
        newton->is_weighted = convergence.needs_weights;
    else if (now.failed_steps > 1 || newton->is_weighted || newton->least_size <= old_size)
        newton->is_weighted = !newton->is_weighted;
    *is_solved = convergence.is_solved;
    return FERRY_OK;
}

static ferry_status choose_first_step(ferry_solver *solver)
{
    bool has_common_units;
    TRY(newton_find_least_size(solver));
    TRY(newton_has_common_units(solver, &has_common_units, false));
    solver->newton->is_weighted = !has_common_units;
    return FERRY_OK;
}

static double step_tolerance(const ferry_solver *solver, progress now)
{
    if (now.fall == 0)
        return max_forcing_term;
    HOLD_FLOAT_TRAPS();
    double target = fmax(solver->options.rtol * now.first, solver->options.atol);
    bool is_target_ahead = now.residual > target && !solver->newton->is_weighted;
    return next_tolerance(solver, now.fall, is_target_ahead ? target / now.residual : 0);
}

static ferry_status iterate(ferry_solver *solver, progress *now)
{
    ferry_solver_result *result = &solver->result;
    bool is_solved;
    TRY(check_progress(solver, &is_solved, *now));
    if (!is_solved)
        TRY(choose_first_step(solver));
    while (!is_solved && now->failed_steps < MAX_FAILED_STEPS &&
           result->iterations < solver->newton->options.max_steps) {
        double fall;
        TRY(take_step(solver, &fall, step_tolerance(solver, *now)));
        now->fall = fmax(fall, DBL_MIN);
        now->failed_steps = fall < failed_fall ? 0 : now->failed_steps + 1;
        result->iterations += fall < 1;
        TRY(find_defect(solver, &now->residual, SOLVER_R, false));
        TRY(check_progress(solver, &is_solved, *now));
    }
    result->stop = now->failed_steps > 0 ? FERRY_STOP_STAGNATED : FERRY_STOP_MAX_ITERATIONS;
    if (is_solved)
        result->stop = FERRY_STOP_CONVERGED;
    return FERRY_OK;
}

static ferry_status take_steps(ferry_solver *solver)
{
    bool is_finite;
    solver->result = (ferry_solver_result){.stop = FERRY_STOP_NOT_FINITE, .relative_residual = NAN};
    TRY(start(solver, &is_finite));
    if (!is_finite)
        return FERRY_OK;
    progress now = {0};
    TRY(find_defect(solver, &now.first, SOLVER_R, false));
    now.residual = now.first;
    TRY(iterate(solver, &now));
    HOLD_FLOAT_TRAPS();
    solver->result.relative_residual = now.first > 0 ? now.residual / now.first : 0;
    return FERRY_OK;
}

static const char *likely_cause(const ferry_solver *solver)
{
    const ferry_solver_result *result = &solver->result;
    ferry_stop inner = solver->newton->inner_stop;
    if (result->stop == FERRY_STOP_STAGNATED && may_be_rounding(solver, result->relative_residual))
        return "some equations are still unsolved beside the size of their own terms. Either there is no "
               "solution near x, or rounding in F hides it: then raise rtol, or set atol";
    if (inner == FERRY_STOP_NOT_FINITE)
        return "the Jacobian or the preconditioner gave a NaN or an infinity";
    if (inner != FERRY_STOP_CONVERGED)
        return "GMRES did not find the latest step: the Jacobian is singular, or needs a better "
               "preconditioner";
    if (result->stop == FERRY_STOP_MAX_ITERATIONS)
        return "raise max_steps, or start from a better guess";
    if (solver->newton->options.jacobian)
        return "the Jacobian may be wrong, or there is no solution near the guess";
    return "there may be no solution near the guess, or F is not smooth there";
}

static ferry_status solve(ferry_solver *solver, const ferry_array *x, const ferry_array *b)
{
    REQUIRE(!solver->ctx->capture,
            "Newton's method looks at its residual, and cannot be captured in a graph");
    const ferry_solver_result *result = &solver->result;
    solver->has_solved = false;
    solver->inner->site = solver->site;
    TRY(iteration_renew_batches(solver->inner));
    TRY(solver_take_vector(solver, SOLVER_P, x));
    TRY(b ? solver_take_vector(solver, SOLVER_B, b)
          : ferry_fill_at(solver->site, solver->arrays[SOLVER_B], 0));
    ferry_status status = take_steps(solver);
    solver->newton->is_weighted = false; /* the inner solver's batches are captured without weights */
    TRY(status);
    TRY(solver_give_vector(solver, x, SOLVER_X));
    solver_count_iterations(solver, result->iterations);
    solver->has_solved = true;
    REQUIRE_OR(FERRY_ERR_NOT_CONVERGED, result->stop != FERRY_STOP_NOT_FINITE,
               "Newton's method cannot start: b - F(x) holds a NaN or an infinity");
    REQUIRE_OR(
        FERRY_ERR_NOT_CONVERGED, result->stop == FERRY_STOP_CONVERGED,
        "Newton's method did not converge in %" PRId32 " step%s: %s, with a relative residual of %s; %s",
        result->iterations, plural((uint64_t)result->iterations),
        result->stop == FERRY_STOP_STAGNATED ? "no step made the residual smaller" : "it reached max_steps",
        label_number(result->relative_residual, 3).string, likely_cause(solver));
    return FERRY_OK;
}

static solver_method newton_method = {.name = "Newton's method",
                                      .region = {.name = "ferry.solver.newton", .tag = "ferry.solver"},
                                      .solve = solve};

static ferry_status set_up(ferry_solver *solver, const ferry_newton_options *given)
{
    solver->newton = calloc(1, sizeof *solver->newton);
    REQUIRE_MEMORY(solver->newton);
    ferry_newton_options *options = &solver->newton->options;
    TRY(versioned_struct_read(options, sizeof *options, given));
    REQUIRE(options->max_steps >= 0, "max_steps is %" PRId32, options->max_steps);
    REQUIRE(!options->jacobian || options->linearize, "`jacobian` needs `linearize`, which tells it x");
    options->max_steps = options->max_steps ? options->max_steps : DEFAULT_STEPS;
    TRY(krylov_allocate(solver, 1 << SOLVER_Z | 1 << SOLVER_T | 1 << SOLVER_UNKNOWN_SCALES |
                                    1 << SOLVER_EQUATION_SCALES | 1 << SOLVER_PEAKS));
    ferry_solver inner = {.options = solver->options,
                          .method = &gmres_method,
                          .ctx = solver->ctx,
                          .site = solver->site,
                          .layout = solver->layout,
                          .apply = apply_jacobian,
                          .apply_user = solver,
                          .skips_row_scaling = true};
    inner.options.method = FERRY_GMRES;
    inner.options.atol = 0;
    inner.options.user = solver;
    inner.options.precondition = solver->options.precondition ? precondition : NULL;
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
    wanted.apply_user = wanted.options.user;
    TRY(solver_allocate(out, wanted));
    return solver_free_on_failure(set_up(*out, newton), out);
}
