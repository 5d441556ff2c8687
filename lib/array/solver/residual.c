/* A Krylov solver's true residual, b - A x, and the test of convergence on it.
 *
 * The 2-norm of a residual overlooks equations and unknowns that are in small units. So once |r| <= rtol |b|
 * holds, up to three further tests look for a badly scaled system:
 *
 *   1. Row equilibration: the norm is tested again with every row scaled to size 1. The sizes come from the
 *      diagonal, or from products with random vectors.
 *   2. If the rows' sizes differ greatly and nothing preconditions them, each row's residual is compared with
 *      its own terms, |A| |x| + |b|. That is the componentwise backward error.
 *   3. Otherwise, if many unknowns are small and do not depend on the large ones, their rows are scaled up,
 *      and the solve goes on.
 *
 * The device makes the first test, and stops with KRYLOV_UNEVEN when the host has to make the others. */
#include "array/solver/residual.h"

static ferry_status take_diagonal(ferry_solver *solver, ferry_array *out)
{
    OPERATION(op, solver->site, "diagonal");
    TRY(operation_uses(&op, out, USE_WRITE, "the diagonal"));
    return csr_launch(&op, solver->matrix, (sparse_call){.y = out->data});
}

/* atol is in the user's units, and so needs no further test. */
static bool checks_scaling(const ferry_solver *solver)
{
    return !solver->skips_row_scaling && solver->options.rtol > 0;
}

/* Estimate |A| |sizes|, or without `sizes` the size of each row. Two probes are enough for tests that forgive
 * a few underestimates. */
static ferry_status probe_rows(ferry_solver *solver, const ferry_array *sizes)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *scales = arrays[SOLVER_EQUATION_SCALES];
    for (int number = 0; number < 2; number++) {
        TRY(SCALES_RUN(solver, arrays[SOLVER_P], SCALES_PROBE, NULL, sizes, .factor = 1,
                       .floor = sizes ? 0 : 1, .probe = number));
        TRY(krylov_apply(solver, arrays[SOLVER_Q], arrays[SOLVER_P]));
        TRY(SCALES_RUN(solver, scales, SCALES_RESPONSE, arrays[SOLVER_Q], NULL, number > 0 ? scales : NULL,
                       .factor = 1));
    }
    return FERRY_OK;
}

static ferry_status measure_rows(ferry_solver *solver)
{
    ferry_array *scales = solver->arrays[SOLVER_EQUATION_SCALES];
    if (solver->arrays[SOLVER_JACOBI])
        return SCALES_RUN(solver, scales, SCALES_RATIO, .c = solver->arrays[SOLVER_JACOBI], .floor = 1);
    return probe_rows(solver, NULL);
}

static ferry_status measure_spread(ferry_solver *solver)
{
    if (solver->options.precondition || solver->arrays[SOLVER_JACOBI])
        return FERRY_OK;
    TRY(krylov_remove_mean(solver, SOLVER_EQUATION_SCALES, 0));
    return krylov_run_stage(solver, STAGE_SPREAD,
                            (stage_vectors){.z = solver->arrays[SOLVER_EQUATION_SCALES]});
}

/* These stages do nothing until the plain residual has converged. */
static ferry_status check_scaling(ferry_solver *solver)
{
    stage_vectors as = {.z = solver->arrays[SOLVER_EQUATION_SCALES], .w = solver->arrays[SOLVER_B]};
    TRY(krylov_run_stage(solver, STAGE_X_SIZE, as));
    TRY(krylov_run_stage(solver, STAGE_SCALED_NORM, as));
    return krylov_run_stage(solver, STAGE_X_SMALL, as);
}

/* The residual is that of the x which the user gets, so a wrong constant_null_space cannot pass. */
static ferry_status start_from_residual(ferry_solver *solver)
{
    ferry_array *const *arrays = solver->arrays;
    solver->position = 0;
    if (solver->options.constant_null_space)
        TRY(krylov_remove_mean(solver, SOLVER_X, 1));
    TRY(krylov_apply(solver, arrays[SOLVER_Q], arrays[SOLVER_X]));
    TRY(krylov_run_stage(solver, STAGE_RESTART,
                         (stage_vectors){.q = arrays[SOLVER_Q], .w = arrays[SOLVER_B]}));
    return checks_scaling(solver) ? check_scaling(solver) : FERRY_OK;
}

ferry_status residual_start(ferry_solver *solver)
{
    ferry_array *jacobi = solver->arrays[SOLVER_JACOBI], *given = solver->arrays[SOLVER_DIAGONAL];
    if (jacobi && !given)
        TRY(take_diagonal(solver, jacobi));
    if (jacobi) {
        ferry_array inverse = array_shaped_like(jacobi, given ? given : jacobi);
        TRY(ferry_scalar_binary_at(solver->site, &inverse, FERRY_DIVIDE, 1, given ? given : jacobi));
    }
    TRY(krylov_run_stage(solver, STAGE_BEGIN, (stage_vectors){.w = solver->arrays[SOLVER_B]}));

    if (checks_scaling(solver)) {
        TRY(measure_rows(solver));
        TRY(measure_spread(solver));
    }
    return start_from_residual(solver);
}

ferry_status residual_check(ferry_solver *solver)
{
    if (solver->method->update_solution)
        TRY(solver->method->update_solution(solver));
    TRY(krylov_run_stage(solver, STAGE_ROLL_BACK, (stage_vectors){0}));
    return start_from_residual(solver);
}

ferry_status residual_find_separate_part(ferry_solver *solver, double *level, operator_probe how, double size,
                                         double unknowns)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *x = arrays[SOLVER_X], *p = arrays[SOLVER_P];
    *level = size;
    /* Two levels, since the large unknowns may themselves reach below the first. */
    for (int depth = 0; depth < 2; depth++) {
        double small, coupled;
        *level *= SMALL_UNKNOWN;
        TRY(KRYLOV_COUNT(solver, &small, p, SCALES_IS_SMALL, x, .floor = *level));
        if (small <= unknowns / MINORITY)
            break;
        TRY(SCALES_RUN(solver, p, SCALES_LARGE_PROBE, how.point, x, .factor = how.distance, .floor = *level));
        TRY(krylov_apply(solver, arrays[SOLVER_Q], p));
        TRY(KRYLOV_COUNT(solver, &coupled, p, SCALES_IS_COUPLED, arrays[SOLVER_Q], how.value,
                         arrays[SOLVER_EQUATION_SCALES], x, .factor = SMALL_UNKNOWN * how.response,
                         .floor = *level));
        if (coupled == 0)
            return FERRY_OK;
    }
    *level = 0;
    return FERRY_OK;
}

/* A tenth of the rows may fail, as those in a field's tail do. */
static ferry_status check_each_row(ferry_solver *solver, bool *holds, double rows)
{
    ferry_array *const *arrays = solver->arrays;
    double failing;
    TRY(probe_rows(solver, arrays[SOLVER_X]));
    TRY(KRYLOV_COUNT(solver, &failing, arrays[SOLVER_P], SCALES_IS_ABOVE, arrays[SOLVER_R], NULL,
                     arrays[SOLVER_EQUATION_SCALES], arrays[SOLVER_B], .factor = 100 * solver->options.rtol));
    *holds = failing <= rows / MINORITY;
    return FERRY_OK;
}

/* Make the rows of the unknowns below `level` weigh as if those had the size of the others. */
static ferry_status rescale_small_rows(ferry_solver *solver, double level, double size, double rows)
{
    ferry_array *const *arrays = solver->arrays;
    const ferry_array *x = arrays[SOLVER_X], *scales = arrays[SOLVER_EQUATION_SCALES];
    double square;
    TRY(SCALES_RUN(solver, arrays[SOLVER_P], SCALES_IF_SMALL, x, x, .factor = 1 / size, .floor = level));
    TRY(krylov_sum_of_squares(solver, &square, arrays[SOLVER_P]));
    TRY(SCALES_RUN(solver, scales, SCALES_IF_SMALL, scales, x, scales, .factor = sqrt(square / rows),
                   .floor = level));
    TRY(KRYLOV_SET(solver, is_reviewed, FERRY_U64, 1));
    return start_from_residual(solver);
}

ferry_status residual_review(ferry_solver *solver, krylov_progress *progress)
{
    uint64_t has_uneven_rows;
    double rows, square, level = 0;
    bool holds = true;
    TRY(KRYLOV_DOWNLOAD(solver, &has_uneven_rows, has_uneven_rows));
    TRY(KRYLOV_DOWNLOAD(solver, &rows, unknowns));
    TRY(KRYLOV_DOWNLOAD(solver, &square, x_square));
    double size = sqrt(square / rows);
    if (has_uneven_rows)
        TRY(check_each_row(solver, &holds, rows));
    else
        TRY(residual_find_separate_part(solver, &level, (operator_probe){.distance = 1, .response = 1}, size,
                                        rows));
    if (level > 0) {
        TRY(rescale_small_rows(solver, level, size, rows));
        return KRYLOV_DOWNLOAD(solver, progress, progress);
    }
    progress->stop = holds ? FERRY_STOP_CONVERGED : FERRY_STOP_STAGNATED;
    TRY(KRYLOV_SET(solver, progress.stop, FERRY_I32, progress->stop));
    return KRYLOV_SET(solver, is_unbalanced, FERRY_U64, !holds);
}
