/* A Krylov solver's set-up, and the host's part of its solve.
 *
 * The device decides when to stop, so the host only queues a batch of check_interval iterations, downloads
 * the 8 bytes of krylov_progress, and repeats. A batch is captured as a graph at set-up, unless a callback
 * cannot be replayed. The residual of the recurrence drifts from the true one by rounding. So whenever the
 * device has stopped, residual_check computes b - A x, and either confirms the stop or restarts the method
 * from it. */
#include "array/solver/iteration.h"

#include "device/queue/graph.h"

#include <inttypes.h>

enum {
    ITERATIONS_PER_UNKNOWN = 10,
    MIN_ITERATIONS = 100,
    DEFAULT_CHECK_INTERVAL = 25,
    GMRES_CHECK_INTERVAL = 5, /* its iterations cost more, and more of them would be wasted */
    DEFAULT_RESTART = 30,
    DISTRIBUTED_INTERVAL = 4,
    DISTRIBUTED_ITERATIONS = 10000
};

/* Afterwards `restart` is 0 for a method without cycles. */
static void fill_in_defaults(ferry_solver_options *options, int64_t unknowns)
{
    bool has_cycles = options->method == FERRY_GMRES;
    int64_t iterations =
        min64(max64(ITERATIONS_PER_UNKNOWN * min64(unknowns, INT32_MAX), MIN_ITERATIONS), INT32_MAX);
    int32_t interval = has_cycles ? GMRES_CHECK_INTERVAL : DEFAULT_CHECK_INTERVAL;
    /* No default of a distributed solve may depend on this rank's size. */
    if (options->max_iterations == 0)
        options->max_iterations = options->reduce ? DISTRIBUTED_ITERATIONS : (int32_t)iterations;
    if (options->check_interval == 0)
        options->check_interval = options->reduce ? DISTRIBUTED_INTERVAL : interval;
    if (options->restart == 0)
        options->restart = DEFAULT_RESTART;
    options->check_interval = (int32_t)min64(options->check_interval, options->max_iterations);
    options->restart = has_cycles ? (int32_t)min64(options->restart, options->max_iterations) : 0;
}

static ferry_status allocate_arrays(ferry_solver *solver)
{
    const ferry_solver_options *options = &solver->options;
    unsigned needed = 1 << SOLVER_CHECKPOINT | solver->method->vectors;
    if (options->precondition && !options->restart)
        needed |= 1 << SOLVER_Z;
    if (options->jacobi || options->diagonal)
        needed |= 1 << SOLVER_JACOBI | solver->method->jacobi_vectors;
    if (!solver->skips_row_scaling)
        needed |= 1 << SOLVER_EQUATION_SCALES;
    TRY(krylov_allocate(solver, needed));
    if (solver->method->allocate)
        TRY(solver->method->allocate(solver));
    if (!options->diagonal)
        return FERRY_OK;
    TRY(solver_check_vector(solver, options->diagonal, "the diagonal"));
    return array_new_handle(&solver->arrays[SOLVER_DIAGONAL], options->diagonal);
}

/* The iterations up to the next check, or to the end of the cycle. */
static int32_t batch_length(const ferry_solver *solver)
{
    int32_t cycle = solver->options.restart, interval = solver->options.check_interval;
    return cycle ? (int32_t)min64(interval, cycle - solver->position % cycle) : interval;
}

static ferry_status queue_batch(ferry_solver *solver, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        TRY(solver->method->iterate(solver, i, count));
    return FERRY_OK;
}

static ferry_status capture_batch(ferry_solver *solver)
{
    REQUIRE_MEMORY(LIST_ADD(&solver->batches, NULL));
    TRY(ferry_capture_begin(solver->ctx));
    ferry_status status = queue_batch(solver, batch_length(solver));
    ferry_status ended =
        ferry_capture_end(status == FERRY_OK ? LIST_END(&solver->batches) - 1 : NULL, solver->ctx);
    solver->position += batch_length(solver);
    return status != FERRY_OK ? status : ended;
}

ferry_status iteration_capture_batches(ferry_solver *solver)
{
    solver_free_batches(solver);
    bool has_callbacks = solver->apply || solver->options.precondition || solver->options.reduce;
    if (has_callbacks && !solver->options.replay_callbacks)
        return FERRY_OK;
    ferry_status status;
    solver->position = 0;
    do
        status = capture_batch(solver);
    while (status == FERRY_OK && solver->position < solver->options.restart);
    if (status != FERRY_OK)
        solver_free_batches(solver);
    return status;
}

ferry_status iteration_renew_batches(ferry_solver *solver)
{
    if (solver->batches.count == 0 || !graph_outdated_by(solver->batches.items[0]))
        return FERRY_OK;
    if (!solver->ctx->capture)
        return iteration_capture_batches(solver);
    solver_free_batches(solver);
    return FERRY_OK;
}

ferry_status iteration_set_up(ferry_solver *solver)
{
    REQUIRE(!solver->options.jacobi || solver->matrix,
            "a matrix-free solver has no diagonal to take: set `diagonal`");
    REQUIRE(!solver->options.jacobi || solver->matrix->zero_diagonal < 0,
            "Jacobi needs a diagonal without zeros, but row %" PRId64 " (counting from 1) has one",
            solver->matrix->zero_diagonal + 1);
    fill_in_defaults(&solver->options, array_size(&solver->layout));
    TRY(allocate_arrays(solver));
    return iteration_capture_batches(solver);
}

static ferry_status queue_iterations(ferry_solver *solver, int32_t count)
{
    const ferry_solver_options *options = &solver->options;
    if (!options->restart && solver->batches.count == 0)
        return queue_batch(solver, count);
    for (int32_t length; count > 0; count -= length) {
        if (options->restart && solver->position == options->restart)
            TRY(residual_check(solver));
        length = (int32_t)min64(count, batch_length(solver));
        if (solver->batches.count > 0 && !solver->skips_batches && length == batch_length(solver))
            TRY(ferry_replay_at(solver->site,
                                solver->batches.items[solver->position / options->check_interval]));
        else
            TRY(queue_batch(solver, length));
        solver->position += options->restart ? length : 0;
    }
    return FERRY_OK;
}

static ferry_status iterate_until_stopped(ferry_solver *solver, krylov_progress *progress)
{
    while (progress->stop == KRYLOV_RUNNING) {
        TRY(queue_iterations(solver, (int32_t)min64(batch_length(solver),
                                                    solver->options.max_iterations - progress->iterations)));
        TRY(KRYLOV_DOWNLOAD(solver, progress, progress));
        if (progress->stop != KRYLOV_RUNNING) {
            TRY(residual_check(solver));
            TRY(KRYLOV_DOWNLOAD(solver, progress, progress));
        }
    }
    return FERRY_OK;
}

static ferry_status iterate_with_checks(ferry_solver *solver, krylov_progress *progress)
{
    TRY(KRYLOV_DOWNLOAD(solver, progress, progress));
    TRY(iterate_until_stopped(solver, progress));
    if (progress->stop != KRYLOV_UNEVEN)
        return FERRY_OK;
    TRY(residual_review(solver, progress));
    return iterate_until_stopped(solver, progress);
}

ferry_status iteration_run(ferry_solver *solver, krylov_progress *progress)
{
    const ferry_solver_options *options = &solver->options;
    /* Twice, for a b that is nearly constant: what rounding leaves of its mean may be most of what remains.
     */
    if (options->constant_null_space)
        TRY(krylov_remove_mean(solver, SOLVER_B, 2));
    TRY(residual_start(solver));
    if (options->fixed_count) {
        *progress = (krylov_progress){.iterations = options->max_iterations, .stop = FERRY_STOP_CONVERGED};
        TRY(queue_iterations(solver, options->max_iterations));
        TRY(residual_check(solver));
    } else {
        TRY(iterate_with_checks(solver, progress));
    }
    if (options->restart && (options->fixed_count || progress->stop != FERRY_STOP_CONVERGED))
        TRY(residual_check(solver)); /* undoes the last cycle, if that raised the residual */
    solver_count_iterations(solver, progress->iterations);
    return FERRY_OK;
}

ferry_status iteration_solve(ferry_solver *solver, const ferry_array *x, const ferry_array *b)
{
    REQUIRE(solver->options.fixed_count || !solver->ctx->capture,
            "a solve that looks at its residual cannot be captured in a graph: set fixed_count");
    solver->has_solved = false;
    TRY(iteration_renew_batches(solver));
    TRY(solver_take_vector(solver, SOLVER_X, x));
    TRY(solver_take_vector(solver, SOLVER_B, b));
    krylov_progress progress;
    TRY(iteration_run(solver, &progress));
    TRY(solver_give_vector(solver, x, SOLVER_X));
    solver->has_solved = true;
    if (progress.stop == FERRY_STOP_STAGNATED && solver->accepts_rounding) {
        ferry_solver_result result;
        TRY(iteration_download_result(solver, &result));
        progress.stop = (int32_t)result.stop;
    }
    return progress.stop == FERRY_STOP_CONVERGED ? FERRY_OK : iteration_failure(solver, progress);
}

ferry_status iteration_download_result(ferry_solver *solver, ferry_solver_result *out)
{
    krylov_progress progress;
    TRY(KRYLOV_DOWNLOAD(solver, &progress, progress));
    REQUIRE(progress.iterations > 0 || progress.stop != KRYLOV_RUNNING,
            "the solver has no result: its graph has not been replayed");
    if (progress.stop == KRYLOV_UNEVEN) /* after a fixed count */
        TRY(residual_review(solver, &progress));
    TRY(KRYLOV_DOWNLOAD(solver, &out->relative_residual, relative_residual));
    out->iterations = progress.iterations;
    /* With fixed_count, no iterations follow the final restart, so a solve still running counts as
     * stagnated. */
    out->stop = progress.stop > KRYLOV_RUNNING ? (ferry_stop)progress.stop : FERRY_STOP_STAGNATED;
    bool is_rounding = false;
    if (out->stop == FERRY_STOP_STAGNATED && solver->accepts_rounding)
        TRY(iteration_stalled_on_rounding(solver, &is_rounding));
    if (is_rounding)
        out->stop = FERRY_STOP_CONVERGED;
    return FERRY_OK;
}
