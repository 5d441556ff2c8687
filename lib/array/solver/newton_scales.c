/* Measuring F around Newton's iterate: the scales of its unknowns and equations, and whether it is solved.
 *
 * A small residual proves nothing by itself. Its norm overlooks an equation in small units, and its fall from
 * the first guess depends on how poor that guess was. So the test is the componentwise backward error of
 * Oettli and Prager: each equation's residual against the size of that equation's own terms, |J| |x| + |b|.
 * That depends on no unit and no guess. J is not at hand, so |J| |x| is estimated by "probes": evaluations of
 * F at random points near x, as kernels/common/scales.h describes.
 *
 * The test asks too much of a field that decays to nothing, whose tail nobody needs to full relative
 * precision. So in a system that behaves as one field, every unknown counts as at least as large as the
 * field. */
#include "array/solver/newton.h"

#include "base/float_traps.h"

enum {
    MAX_GROWTH_ROUNDS = 24,
    SMALL_SYSTEM = 30, /* up to this many unknowns, it is cheap to solve even a field's tail, */
    TAIL_STEPS = 10,   /* for this many weighted steps */
};

/* The part of their size by which the unknowns move in a test of whether F is linear. */
static const double wide_difference = 1e-3;

/* How much longer a second probe is than the first. A ratio of small integers could let rounding, which moves
 * F in whole units of its last place, look linear. */
static const double second_probe_ratio = 2.718281828459045;

static bool is_single(const ferry_solver *solver)
{
    return solver->layout.dtype == FERRY_F32;
}

/* Where the search for the scale of a zero starts. */
static double tiny_size(const ferry_solver *solver)
{
    return is_single(solver) ? 1e-25 : 1e-40;
}

/* rtol, but at least `roundings` units of the last place. */
static double tolerance_above(const ferry_solver *solver, double roundings)
{
    return fmax(solver->options.rtol, roundings * (is_single(solver) ? FLT_EPSILON : DBL_EPSILON));
}

/* For one equation. It leaves room for a scale that the probes have underestimated. */
static double equation_tolerance(const ferry_solver *solver)
{
    return tolerance_above(solver, 1000);
}

ferry_status newton_evaluate(ferry_solver *solver)
{
    return solver->apply(solver->arrays[SOLVER_Q], solver->arrays[SOLVER_P], solver->options.user);
}

ferry_status newton_accept(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    TRY(solver_take_vector(solver, SOLVER_X, arrays[SOLVER_P]));
    TRY(solver_take_vector(solver, SOLVER_R, arrays[SOLVER_Q]));
    return SCALES_RUN(solver, arrays[SOLVER_PEAKS], SCALES_LARGER, arrays[SOLVER_PEAKS], arrays[SOLVER_X]);
}

ferry_status newton_norm(ferry_solver *solver, double *norm, const ferry_array *vector)
{
    TRY(krylov_sum_of_squares(solver, norm, vector));
    *norm = isfinite(*norm) ? sqrt(*norm) : INFINITY;
    return FERRY_OK;
}

/* The norm of a - b, or with `scales`, of (a - b) / scales. */
static ferry_status distance(ferry_solver *solver, double *norm, const ferry_array *a, const ferry_array *b,
                             const ferry_array *scales)
{
    const ferry_array *difference = solver->arrays[SOLVER_Z];
    TRY(SCALES_RUN(solver, difference, scales ? SCALES_RATIO : SCALES_DIFFERENCE, a, b, scales));
    return newton_norm(solver, norm, difference);
}

/** How far a probe moves the unknowns: each by about factor (floor + |sizes|). */
typedef struct {
    const ferry_array *sizes; /* or NULL */
    double floor, factor;
} probe_reach;

/* Q = F at a random point near the iterate. */
static ferry_status probe(ferry_solver *solver, scales_pass pass, int number, probe_reach reach)
{
    TRY(SCALES_RUN(solver, solver->arrays[SOLVER_P], pass, solver->arrays[SOLVER_X], reach.sizes,
                   .factor = reach.factor, .floor = reach.floor, .probe = number));
    return newton_evaluate(solver);
}

/* The equations' scales: |J| (floor + |sizes|). */
static ferry_status measure_equations(ferry_solver *solver, probe_reach reach)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *scales = arrays[SOLVER_EQUATION_SCALES];
    for (int number = 0; number < SCALE_PROBES; number++) {
        TRY(probe(solver, SCALES_PROBE, number, reach));
        TRY(SCALES_RUN(solver, scales, SCALES_RESPONSE, arrays[SOLVER_Q], arrays[SOLVER_R],
                       number > 0 ? scales : NULL, .factor = reach.factor));
    }
    return FERRY_OK;
}

/* Given P and Q of a probe, leave in T how far F departs from a straight line at `length` times that probe.
 */
static ferry_status measure_curvature(ferry_solver *solver, double length)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *x = arrays[SOLVER_X], *point = arrays[SOLVER_P], *response = arrays[SOLVER_T];
    TRY(SCALES_RUN(solver, response, SCALES_DIFFERENCE, arrays[SOLVER_Q], arrays[SOLVER_R]));
    TRY(SCALES_RUN(solver, point, SCALES_DIFFERENCE, point, x));
    TRY(SCALES_RUN(solver, point, SCALES_DIFFERENCE, x, NULL, point, .factor = -length));
    TRY(newton_evaluate(solver));
    return SCALES_RUN(solver, response, SCALES_DIFFERENCE, arrays[SOLVER_Q], arrays[SOLVER_R], response,
                      .factor = length);
}

ferry_status newton_common_size(ferry_solver *solver, double *size)
{
    TRY(newton_norm(solver, size, solver->arrays[SOLVER_X]));
    *size = fmax(*size / sqrt(fmax(solver->newton->unknowns, 1)), solver->newton->least_size);
    return FERRY_OK;
}

/** What a difference of F is like, if all unknowns have some size. */
typedef struct {
    double response; /* the norm of the change, over the difference's relative length */
    double error;    /* relative */
} difference_quality;

static ferry_status try_difference(ferry_solver *solver, difference_quality *found, double size,
                                   double residual)
{
    probe_reach reach = {.floor = size, .factor = newton_difference(solver)};
    double change, curvature = INFINITY;
    TRY(probe(solver, SCALES_PROBE, 0, reach));
    TRY(distance(solver, &change, solver->arrays[SOLVER_Q], solver->arrays[SOLVER_R], NULL));
    if (change > 0 && change / reach.factor * RESIDUAL_OVER_SCALE >= residual) {
        TRY(measure_curvature(solver, second_probe_ratio));
        TRY(newton_norm(solver, &curvature, solver->arrays[SOLVER_T]));
    }
    HOLD_FLOAT_TRAPS();
    *found = (difference_quality){.response = change / reach.factor, .error = curvature / change};
    return FERRY_OK;
}

/* Where x is small beside the constants in F, as in x - 10^4 at 0, a difference is lost in their rounding.
 * Enlarge the size until it could account for the residual, and then for as long as a difference gains
 * accuracy. */
ferry_status newton_find_least_size(ferry_solver *solver)
{
    double own, residual, best_error = INFINITY, good_enough = is_single(solver) ? 1e-2 : 1e-5;
    solver->newton->least_size = 0;
    TRY(newton_common_size(solver, &own));
    TRY(distance(solver, &residual, solver->arrays[SOLVER_B], solver->arrays[SOLVER_R], NULL));
    double size = own > 0 ? own : tiny_size(solver), largest = is_single(solver) ? 1e33 : 1e150;
    while (size < largest && best_error > good_enough) {
        difference_quality found;
        TRY(try_difference(solver, &found, size, residual));
        HOLD_FLOAT_TRAPS();
        if (!isfinite(found.response) || (isfinite(best_error) && !(found.error < best_error)))
            break;
        bool is_long_enough = isfinite(found.error);
        if (is_long_enough && size != own)
            solver->newton->least_size = size;
        best_error = is_long_enough ? found.error : INFINITY;
        double growth = fmin(fmax(residual / found.response, 2), 1 / newton_difference(solver));
        size *= is_long_enough ? 100 : growth;
    }
    return FERRY_OK;
}

/* Leaves the equations' scales as they are if each unknown has at least the common size. */
ferry_status newton_has_common_units(ferry_solver *solver, bool *has, bool both_ways)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *scales = arrays[SOLVER_EQUATION_SCALES];
    double unknowns = solver->newton->unknowns, curved, norm, responsive;
    probe_reach reach = {.sizes = arrays[SOLVER_X], .factor = wide_difference};
    *has = false;
    TRY(newton_common_size(solver, &reach.floor));
    if (!isfinite(reach.floor))
        return FERRY_OK;
    TRY(measure_equations(solver, reach));
    TRY(measure_curvature(solver, both_ways ? -second_probe_ratio : second_probe_ratio));
    TRY(NEWTON_COUNT(solver, &curved, SCALES_IS_ABOVE, arrays[SOLVER_T], NULL, scales,
                     .factor = reach.factor / 4));
    TRY(newton_norm(solver, &norm, scales));
    TRY(NEWTON_COUNT(solver, &responsive, SCALES_IS_ABOVE, scales,
                     .floor = 1e-6 * norm / sqrt(fmax(unknowns, 1))));
    /* A very few equations look curved because the probes have underestimated their scales. */
    const double max_curved_share = 1e-5, min_responsive_share = 0.75;
    if (curved > max_curved_share * unknowns || responsive < min_responsive_share * unknowns || norm == 0)
        return FERRY_OK;
    double level = 0;
    operator_probe how = {.point = arrays[SOLVER_X],
                          .value = arrays[SOLVER_R],
                          .distance = reach.factor * reach.floor,
                          .response = reach.factor};
    if (unknowns > SMALL_SYSTEM && solver->newton->least_size == 0)
        TRY(residual_find_separate_part(solver, &level, how, reach.floor, unknowns));
    *has = level == 0;
    return FERRY_OK;
}

/* Raise the unknowns' scales until each equation responds to its own unknown by about as much as its
 * residual, which is in T. Coming from below keeps F finite. */
static ferry_status grow_scales(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *sizes = arrays[SOLVER_UNKNOWN_SCALES], *scales = arrays[SOLVER_EQUATION_SCALES],
                      *residual = arrays[SOLVER_T];
    probe_reach reach = {.sizes = sizes, .factor = newton_difference(solver)};
    for (int round = 0; round < MAX_GROWTH_ROUNDS; round++) {
        double too_small;
        TRY(measure_equations(solver, reach));
        TRY(NEWTON_COUNT(solver, &too_small, SCALES_IS_ABOVE, residual, NULL, scales,
                         .factor = RESIDUAL_OVER_SCALE));
        if (too_small == 0)
            return FERRY_OK;
        TRY(SCALES_RUN(solver, sizes, SCALES_GROW, sizes, scales, residual, .factor = 1 / reach.factor,
                       .floor = tiny_size(solver)));
    }
    /* An equation that never responded does not depend on the unknown of its index. */
    TRY(SCALES_RUN(solver, sizes, SCALES_SHRINK, sizes, scales, residual));
    TRY(SCALES_RUN(solver, sizes, SCALES_LARGER, sizes, arrays[SOLVER_X]));
    return measure_equations(solver, reach);
}

/* Mark in Z the unknowns that are zero, or far below a neighbour in the array, and count them. */
static ferry_status mark_near_zeros(ferry_solver *solver, double *count)
{
    const ferry_array *x = solver->arrays[SOLVER_X], *marks = solver->arrays[SOLVER_Z];
    TRY(SCALES_RUN(solver, marks, SCALES_IS_EQUAL, x));
    for (int axis = 0; axis < x->ndim; axis++)
        TRY(SCALES_RUN(solver, marks, SCALES_IS_NEAR_ZERO, x, marks, .distance = x->strides[axis]));
    return krylov_sum_of_squares(solver, count, marks);
}

/* Where a field passes through zero, an unknown's own size says nothing of its scale. Move only such
 * unknowns, since the response to the others would hide theirs, until each makes up a quarter of its
 * equation. */
static ferry_status scale_near_zeros(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *x = arrays[SOLVER_X], *wanted = arrays[SOLVER_T], *marks = arrays[SOLVER_Z];
    TRY(measure_equations(solver, (probe_reach){x, .factor = newton_difference(solver)}));
    TRY(SCALES_RUN(solver, wanted, SCALES_DIFFERENCE, arrays[SOLVER_B], arrays[SOLVER_R]));
    TRY(SCALES_RUN(solver, wanted, SCALES_LARGER, wanted, arrays[SOLVER_EQUATION_SCALES],
                   .factor = RESIDUAL_OVER_SCALE / 4.0 - 1));
    TRY(SCALES_RUN(solver, wanted, SCALES_PRODUCT, wanted, marks));
    TRY(SCALES_RUN(solver, arrays[SOLVER_UNKNOWN_SCALES], SCALES_PRODUCT, x, marks));
    return grow_scales(solver);
}

/* An unknown's scale is its size or, if that is larger, how far it has to move. */
ferry_status newton_find_weights(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *sizes = arrays[SOLVER_UNKNOWN_SCALES];
    double near_zeros;
    TRY(mark_near_zeros(solver, &near_zeros));
    if (near_zeros > 0)
        TRY(scale_near_zeros(solver));
    TRY(SCALES_RUN(solver, sizes, SCALES_LARGER, arrays[SOLVER_X], near_zeros > 0 ? sizes : NULL));
    TRY(SCALES_RUN(solver, arrays[SOLVER_T], SCALES_DIFFERENCE, arrays[SOLVER_B], arrays[SOLVER_R]));
    return grow_scales(solver);
}

/* Whether each residual is small beside the equation's scale, as last measured. */
static ferry_status all_equations_hold(ferry_solver *solver, bool *hold)
{
    ferry_array *const *arrays = solver->arrays;
    double failing;
    TRY(NEWTON_COUNT(solver, &failing, SCALES_IS_ABOVE, arrays[SOLVER_B], arrays[SOLVER_R],
                     arrays[SOLVER_EQUATION_SCALES], arrays[SOLVER_B], .factor = equation_tolerance(solver)));
    *hold = failing == 0;
    return FERRY_OK;
}

static ferry_status each_holds_in_its_own_units(ferry_solver *solver, bool *hold)
{
    /* An unknown that is about to underflow has no digits left to get right. */
    double floor = newton_underflow(solver) / (is_single(solver) ? FLT_EPSILON : DBL_EPSILON);
    TRY(measure_equations(solver, (probe_reach){solver->arrays[SOLVER_X], floor, newton_difference(solver)}));
    return all_equations_hold(solver, hold);
}

/* An unknown whose solution is zero never gains a correct digit. So set those to zero that have fallen far
 * and are still moving. Keep that if each equation either is solved exactly by it, or hardly notices. */
static ferry_status try_zeros(ferry_solver *solver, bool *is_kept)
{
    ferry_array *const *arrays = solver->arrays;
    double zeroed, changed;
    *is_kept = false;
    TRY(SCALES_RUN(solver, arrays[SOLVER_P], SCALES_ZERO, arrays[SOLVER_X], arrays[SOLVER_PEAKS],
                   solver->inner->arrays[SOLVER_X], .factor = sqrt(newton_difference(solver))));
    TRY(NEWTON_COUNT(solver, &zeroed, SCALES_IS_ABOVE, arrays[SOLVER_P], arrays[SOLVER_X]));
    if (zeroed == 0)
        return FERRY_OK;
    TRY(newton_evaluate(solver));
    TRY(NEWTON_COUNT(solver, &changed, SCALES_IS_CHANGED, arrays[SOLVER_Q], arrays[SOLVER_R],
                     arrays[SOLVER_EQUATION_SCALES], arrays[SOLVER_B], .factor = equation_tolerance(solver)));
    *is_kept = changed == 0;
    return *is_kept ? newton_accept(solver) : FERRY_OK;
}

/* In an ill-conditioned system, the terms of an equation nearly cancel, and a smooth error hides behind them.
 * So the residual must also be small beside J x, which is the right-hand side if F is linear. */
static ferry_status is_residual_small(ferry_solver *solver, bool *is_small)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *scales = solver->newton->is_weighted ? arrays[SOLVER_EQUATION_SCALES] : NULL;
    double step = newton_difference(solver), residual, response;
    TRY(SCALES_RUN(solver, arrays[SOLVER_P], SCALES_DIFFERENCE, arrays[SOLVER_X], NULL, arrays[SOLVER_X],
                   .factor = step));
    TRY(newton_evaluate(solver));
    TRY(distance(solver, &response, arrays[SOLVER_Q], arrays[SOLVER_R], scales));
    TRY(distance(solver, &residual, arrays[SOLVER_B], arrays[SOLVER_R], scales));
    *is_small = residual <= newton_underflow(solver) ||
                (isfinite(response) && residual * step <= solver->options.rtol * response);
    return FERRY_OK;
}

/* Whether the latest step changes only the last digits of each equation's terms. Then x is the solution, as
 * exactly as F can be computed. A time loop gets there when it nears a steady state. */
static ferry_status is_step_small(ferry_solver *solver, bool *is_small)
{
    ferry_array *const *arrays = solver->arrays;
    double difference = newton_difference(solver), response;
    *is_small = false;
    if (solver->newton->inner_stop != FERRY_STOP_CONVERGED)
        return FERRY_OK;
    TRY(probe(
        solver, SCALES_PROBE, 0,
        (probe_reach){solver->inner->arrays[SOLVER_X], .factor = difference / tolerance_above(solver, 100)}));
    TRY(distance(solver, &response, arrays[SOLVER_Q], arrays[SOLVER_R], arrays[SOLVER_EQUATION_SCALES]));
    *is_small = response <= difference * sqrt(solver->newton->unknowns);
    return FERRY_OK;
}

/* Whether the unknowns may be judged by their common size. Once no step gains anything, that holds for any
 * system with common units: its small unknowns are then lost in the rounding of F. */
static ferry_status is_one_field(ferry_solver *solver, bool *is_field, newton_trigger trigger)
{
    *is_field = trigger == NEWTON_STUCK || solver->newton->unknowns > SMALL_SYSTEM ||
                solver->newton->weighted_steps > TAIL_STEPS;
    bool both_ways = trigger == NEWTON_STUCK || solver->newton->unknowns <= SMALL_SYSTEM;
    return *is_field ? newton_has_common_units(solver, is_field, both_ways) : FERRY_OK;
}

/* Every equation must pass the componentwise test: in its own units, if need be after unknowns that tend to
 * zero have been set to zero, or else in the field's common units. Then either the residual must be small
 * beside J x, or the latest step must have changed only the last digits. */
ferry_status newton_test_convergence(ferry_solver *solver, newton_convergence *out, newton_trigger trigger)
{
    bool hold, has_zeroed = false, is_field;
    *out = (newton_convergence){.needs_weights = solver->newton->is_weighted};
    TRY(each_holds_in_its_own_units(solver, &hold));
    if (!hold)
        TRY(try_zeros(solver, &has_zeroed));
    if (has_zeroed)
        TRY(each_holds_in_its_own_units(solver, &hold));
    if (!hold || trigger == NEWTON_STUCK) {
        TRY(is_one_field(solver, &is_field, trigger));
        out->needs_weights = !is_field;
        hold = false;
        if (is_field)
            TRY(all_equations_hold(solver, &hold));
    }
    if (hold && (trigger == NEWTON_REACHED_TARGET || has_zeroed))
        TRY(is_residual_small(solver, &out->is_solved));
    if (hold && !out->is_solved && trigger != NEWTON_REACHED_TARGET)
        TRY(is_step_small(solver, &out->is_solved));
    return FERRY_OK;
}
