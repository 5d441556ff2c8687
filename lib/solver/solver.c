/* Solver set-up, and the host's part of a solve: queueing batches of iterations and checking their
 * progress. */
#include "solver/krylov.h"

#include "array/compare.h"
#include "array/copy.h"
#include "array/elementwise.h"
#include "base/versioned_struct.h"
#include "region/stack.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_CHECK_INTERVAL = 25,
    MAX_CHECK_INTERVAL = 1000,
    DISTRIBUTED_INTERVAL = 4,
    DISTRIBUTED_ITERATIONS = 10000
};

static solver_method *const methods[] = {[FERRY_CG] = &cg_method, [FERRY_BICGSTAB] = &bicgstab_method};

static ferry_status read_options(ferry_solver_options *options, const ferry_solver_options *given,
                                 const ferry_array *like)
{
    TRY(versioned_struct_read(options, sizeof *options, given));
    REQUIRE(is_float(like->dtype), "a solver works in f32 or f64, not %s", dtype_name(like->dtype));
    REQUIRE((unsigned)options->method < COUNT_OF(methods), "%d is not a ferry_method", (int)options->method);
    TRY(check_tolerances(options->rtol, options->atol));
    REQUIRE(!options->no_rtol || options->rtol == 0, "no_rtol is set, but rtol is %s",
            label_number(options->rtol, 6).string);
    REQUIRE(!options->no_rtol || options->atol > 0 || options->fixed_count, "no_rtol needs an atol above 0");
    REQUIRE(options->max_iterations >= 0, "max_iterations is %" PRId32, options->max_iterations);
    REQUIRE(options->check_interval >= 0 && options->check_interval <= MAX_CHECK_INTERVAL,
            "check_interval is %" PRId32 ", outside 0 to %d", options->check_interval, MAX_CHECK_INTERVAL);
    REQUIRE(!options->fixed_count || options->max_iterations > 0, "fixed_count needs max_iterations");
    REQUIRE(options->jacobi + !!options->diagonal + !!options->precondition <= 1,
            "choose one of jacobi, diagonal and precondition");
    if (options->rtol == 0 && !options->fixed_count && !options->no_rtol)
        options->rtol = like->dtype == FERRY_F32 ? 1e-5 : 1e-8;
    if (options->reduce) { /* no default may depend on this rank's size */
        options->max_iterations = options->max_iterations ? options->max_iterations : DISTRIBUTED_ITERATIONS;
        options->check_interval = options->check_interval ? options->check_interval : DISTRIBUTED_INTERVAL;
    }
    if (options->max_iterations == 0)
        options->max_iterations =
            (int32_t)min64(max64(10 * min64(array_size(like), INT32_MAX), 100), INT32_MAX);
    options->check_interval = (int32_t)min64(
        options->check_interval ? options->check_interval : DEFAULT_CHECK_INTERVAL, options->max_iterations);
    return FERRY_OK;
}

static ferry_status check_vector(const ferry_solver *solver, const ferry_array *vector, const char *role)
{
    const ferry_array *expected = solver->arrays[SOLVER_X];
    REQUIRE(vector, "%s is NULL", role);
    REQUIRE(vector->dtype == expected->dtype && array_size(vector) == array_size(expected) && !vector->count,
            "%s is %s%s, but the solver's vectors are %s", role, vector->count ? "a counted view of " : "",
            label_array(vector).string, label_array(expected).string);
    return FERRY_OK;
}

static ferry_status allocate_arrays(ferry_solver *solver, const ferry_array *like)
{
    const ferry_solver_options *options = &solver->options;
    unsigned needed = 1 << SOLVER_X | 1 << SOLVER_B | 1 << SOLVER_R | 1 << SOLVER_P | 1 << SOLVER_Q |
                      1 << SOLVER_CHECKPOINT | solver->method->vectors;
    if (options->precondition)
        needed |= 1 << SOLVER_Z;
    if (options->jacobi || options->diagonal)
        needed |= 1 << SOLVER_JACOBI | solver->method->jacobi_vectors;
    /* Zeros, because iterations queued after a solve has stopped still pass the vectors to the callbacks. */
    for (int i = 0; i < SOLVER_ARRAY_COUNT; i++)
        if (needed >> i & 1)
            TRY(ferry_zeros_at(solver->site, &solver->arrays[i], solver->ctx, like->dtype, like->ndim,
                               like->shape));
    int64_t words = divide_up(sizeof(krylov_state), sizeof(uint64_t));
    int64_t partials =
        KRYLOV_SUMS * max64(max_spans(array_size(like)), MAX_GROUPS) * (int64_t)sizeof(accumulator);
    if (options->reduce)
        TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_SUMS], solver->ctx, FERRY_F64, 1,
                           (int64_t[]){KRYLOV_SUMS}));
    TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_STATE], solver->ctx, FERRY_U64, 1, &words));
    TRY(array_allocate(solver->site, &solver->arrays[SOLVER_PARTIALS], solver->ctx, FERRY_U8, 1, &partials));
    if (!options->diagonal)
        return FERRY_OK;
    TRY(check_vector(solver, options->diagonal, "the diagonal"));
    return array_new_handle(&solver->arrays[SOLVER_DIAGONAL], options->diagonal);
}

static ferry_status capture_batch(ferry_solver *solver)
{
    bool has_callbacks = solver->apply || solver->options.precondition || solver->options.reduce;
    if (has_callbacks && !solver->options.replay_callbacks)
        return FERRY_OK;
    TRY(ferry_capture_begin(solver->ctx));
    ferry_status status = solver->method->iterate(solver, solver->options.check_interval);
    ferry_status ended = ferry_capture_end(status == FERRY_OK ? &solver->batch : NULL, solver->ctx);
    return status != FERRY_OK ? status : ended;
}

static ferry_status create(ferry_solver **out, ferry_solver wanted, const ferry_array *like,
                           const ferry_solver_options *options)
{
    REQUIRE(!wanted.ctx->capture, "a solver cannot be set up inside a capture: create it before");
    TRY(read_options(&wanted.options, options, like));
    wanted.method = methods[wanted.options.method];
    REQUIRE(!wanted.options.jacobi || wanted.matrix,
            "a matrix-free solver has no diagonal to take: set `diagonal`");
    REQUIRE(!wanted.options.jacobi || wanted.matrix->zero_diagonal < 0,
            "Jacobi needs a diagonal without zeros, but row %" PRId64 " (counting from 1) has one",
            wanted.matrix->zero_diagonal + 1);
    ferry_solver *solver = malloc(sizeof *solver);
    REQUIRE_MEMORY(solver);
    *solver = wanted;
    if (solver->matrix)
        csr_retain(solver->matrix);
    ferry_status status = allocate_arrays(solver, like);
    if (status == FERRY_OK)
        status = capture_batch(solver);
    if (status == FERRY_OK)
        *out = solver;
    else
        ferry_solver_free(solver);
    return status;
}

ferry_status ferry_solver_create_at(ferry_site site, ferry_solver **out, const ferry_csr *a,
                                    const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(a, "the matrix is NULL");
    REQUIRE(a->rows == a->columns, "a solver needs a square matrix, not %" PRId64 " by %" PRId64, a->rows,
            a->columns);
    ferry_array like = {.dtype = a->values->dtype, .ndim = 1, .shape = {a->rows}};
    return create(out,
                  (ferry_solver){.ctx = array_context(a->values), .site = site, .matrix = (ferry_csr *)a},
                  &like, options);
}

ferry_status ferry_solver_create_matrix_free_at(ferry_site site, ferry_solver **out, ferry_operator *a,
                                                const ferry_array *like, const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(a && like, "the %s is NULL", a ? "array that gives the vectors' shape" : "operator");
    return create(out, (ferry_solver){.ctx = array_context(like), .site = site, .apply = a}, like, options);
}

ferry_status ferry_solver_recapture_at(ferry_site site, ferry_solver *solver)
{
    REQUIRE(solver, "the solver is NULL");
    REQUIRE(!solver->ctx->capture, "a solver cannot be recaptured inside a capture: do it before");
    solver->site = site;
    ferry_graph_free(solver->batch);
    solver->batch = NULL;
    return capture_batch(solver);
}

void ferry_solver_free(ferry_solver *solver)
{
    if (!solver)
        return;
    ferry_graph_free(solver->batch);
    for (int i = 0; i < SOLVER_ARRAY_COUNT; i++)
        ferry_release(solver->arrays[i]);
    ferry_csr_free(solver->matrix);
    free(solver);
}

/* Download one word of the state. */
static ferry_status download_word(const ferry_solver *solver, void *word, size_t offset)
{
    _Static_assert(sizeof(krylov_progress) == sizeof(uint64_t), "a check is one word");
    ferry_array view = *solver->arrays[SOLVER_STATE];
    view.data += offset;
    view.ndim = 0;
    return array_download(solver->site, FERRY_REASON_SOLVER_CHECK, word, &view);
}

static ferry_status queue_iterations(ferry_solver *solver, int32_t count)
{
    int32_t interval = solver->options.check_interval;
    for (; solver->batch && count >= interval; count -= interval)
        TRY(ferry_replay_at(solver->site, solver->batch));
    return solver->method->iterate(solver, count);
}

static ferry_status iterate_with_checks(ferry_solver *solver, krylov_progress *progress)
{
    const ferry_solver_options *options = &solver->options;
    TRY(download_word(solver, progress, offsetof(krylov_state, progress)));
    while (progress->stop == KRYLOV_RUNNING) {
        TRY(queue_iterations(
            solver, (int32_t)min64(options->check_interval, options->max_iterations - progress->iterations)));
        TRY(download_word(solver, progress, offsetof(krylov_state, progress)));
        if (progress->stop != KRYLOV_RUNNING) {
            TRY(krylov_check_residual(solver));
            TRY(download_word(solver, progress, offsetof(krylov_state, progress)));
        }
    }
    return FERRY_OK;
}

/* Copy x or b into the solver's internal vectors, or x back out, so that one graph serves every x and b. */
static ferry_status move_vector(ferry_site site, const ferry_array *to, const ferry_array *from)
{
    OPERATION(op, site, "krylov_move");
    TRY(operation_uses(&op, to, USE_WRITE, "the vector"));
    TRY(operation_uses(&op, from, USE_READ, "the vector"));
    return elementwise_convert(&op, to, from);
}

static const char *stop_text(int32_t stop)
{
    switch (stop) {
    case FERRY_STOP_MAX_ITERATIONS: return "it reached max_iterations";
    case FERRY_STOP_BREAKDOWN: return "its recurrence broke down";
    case FERRY_STOP_NOT_FINITE: return "it met a NaN, an infinity or a b too large or small to square";
    default: return "rounding, or a singular matrix, keeps the true residual above the tolerance";
    }
}

ferry_status ferry_solve_at(ferry_site site, ferry_array *x, ferry_solver *solver, const ferry_array *b)
{
    REQUIRE(solver, "the solver is NULL");
    TRY(check_vector(solver, x, "x"));
    TRY(check_vector(solver, b, "b"));
    const ferry_solver_options *options = &solver->options;
    REQUIRE(options->fixed_count || !solver->ctx->capture,
            "a solve that looks at its residual cannot be captured in a graph: set fixed_count");
    IN_REGION(built_in_handle(&solver->method->region));
    solver->site = site;
    solver->has_solved = false;
    ferry_array solver_x = array_shaped_like(solver->arrays[SOLVER_X], x),
                solver_b = array_shaped_like(solver->arrays[SOLVER_B], b);
    TRY(move_vector(site, &solver_x, x));
    TRY(move_vector(site, &solver_b, b));
    TRY(krylov_start(solver));
    krylov_progress progress = {.stop = FERRY_STOP_CONVERGED};
    if (options->fixed_count) {
        TRY(queue_iterations(solver, options->max_iterations));
        TRY(krylov_check_residual(solver));
    } else {
        TRY(iterate_with_checks(solver, &progress));
    }
    TRY(move_vector(site, x, &solver_x));
    solver->has_solved = true;
    REQUIRE_OR(FERRY_ERR_NOT_CONVERGED, progress.stop == FERRY_STOP_CONVERGED,
               "%s did not converge in %" PRId32 " iteration%s: %s", solver->method->name,
               progress.iterations, plural((uint64_t)progress.iterations), stop_text(progress.stop));
    return FERRY_OK;
}

ferry_status ferry_solver_get_result_at(ferry_site site, ferry_solver_result *out, ferry_solver *solver)
{
    REQUIRE(solver, "the solver is NULL");
    REQUIRE(solver->has_solved, "the solver has no result: no solve has run to its end");
    solver->site = site;
    krylov_progress progress;
    ferry_solver_result result = {0};
    TRY(download_word(solver, &progress, offsetof(krylov_state, progress)));
    REQUIRE(progress.iterations > 0 || progress.stop != KRYLOV_RUNNING,
            "the solver has no result: its graph has not been replayed");
    TRY(download_word(solver, &result.relative_residual, offsetof(krylov_state, relative_residual)));
    result.iterations = progress.iterations;
    /* With fixed_count, no iterations follow the final restart, so a solve still running counts as
     * stagnated. */
    result.stop = progress.stop > KRYLOV_RUNNING ? (ferry_stop)progress.stop : FERRY_STOP_STAGNATED;
    return versioned_struct_write(out, &result, sizeof result);
}
