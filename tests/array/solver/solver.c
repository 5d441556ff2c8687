/* Tests the CG and BiCGStab solvers: convergence, preconditioners, stop reasons, transfers and graph capture.
 * The references are residuals recomputed on the host, and a textbook CG in this file. */
#include "support/solvers.h"

typedef struct {
    const ferry_csr *matrix;
    const ferry_array *diagonal;
    int calls;
} callback_data;

static ferry_status multiply(ferry_array *y, const ferry_array *x, void *user)
{
    ((callback_data *)user)->calls++;
    return ferry_spmv(y, ((callback_data *)user)->matrix, x);
}

static ferry_status divide(ferry_array *y, const ferry_array *x, void *user)
{
    return ferry_binary(y, FERRY_DIVIDE, x, ((callback_data *)user)->diagonal);
}

static ferry_array *diagonal_of(host_matrix matrix, ferry_dtype dtype)
{
    double *diagonal = scratch((size_t)matrix.rows * 8);
    for (int64_t row = 0; row < matrix.rows; row++)
        for (int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++)
            diagonal[row] += matrix.indices[k] == row ? matrix.values[k] : 0;
    return array_of(dtype, 1, &matrix.rows, diagonal);
}

/* Solve one system and return the iteration count. `preconditioner` is 0 for none, 1 for Jacobi, 2 for a
 * callback. `form` is 0 for a CSR matrix, 1 for a callback, 2 for a callback that is captured and
 * replayed. */
static int solve_variant(ferry_method method, ferry_dtype dtype, int preconditioner, int form)
{
    host_matrix matrix = stencil(20, method == FERRY_CG ? 0 : 0.5, 1);
    callback_data data = {upload_matrix(matrix, dtype), diagonal_of(matrix, dtype)};
    double rtol = dtype == FERRY_F32 ? 1e-4 : 1e-10;
    ferry_solver_options *options =
        OPTIONS(.method = method, .rtol = rtol, .jacobi = preconditioner == 1 && !form,
                .replay_callbacks = form == 2, .diagonal = preconditioner == 1 && form ? data.diagonal : NULL,
                .precondition = preconditioner == 2 ? divide : NULL, .user = &data);
    ferry_array *x = array_of(dtype, SHAPE(400), random_reals(400));
    ferry_array *b = array_of(dtype, SHAPE(400), host_product(matrix, random_reals(400)));
    ferry_solver *solver;
    OK(form ? ferry_solver_create_matrix_free(&solver, multiply, x, options)
            : ferry_solver_create(&solver, data.matrix, options));
    int calls_in_set_up = data.calls;
    OK(ferry_solve(x, kept_solver(solver), b));
    ferry_solver_result result = result_of(solver);
    CHECK(result.stop == FERRY_STOP_CONVERGED && result.relative_residual <= rtol);
    NEAR(result.relative_residual, host_residual(matrix, x, b), 0.02);
    CHECK(form != 1 || data.calls >= result.iterations);
    CHECK(form != 2 || data.calls - calls_in_set_up <= 6);
    release_all();
    return result.iterations;
}

TEST("both methods converge in both types, on a matrix or a callback, with each preconditioner")
{
    for (int variant = 0; variant < 12; variant++) {
        ferry_method method = variant % 2 ? FERRY_BICGSTAB : FERRY_CG;
        ferry_dtype dtype = variant / 2 % 2 ? FERRY_F32 : FERRY_F64;
        int plain = solve_variant(method, dtype, 0, variant / 4);
        CHECK(solve_variant(method, dtype, 1, variant / 4) < plain);
        CHECK(solve_variant(method, dtype, 2, variant / 4) < plain);
    }
}

/* Textbook unpreconditioned CG on the host, starting from x = 0. */
static double *plain_cg(host_matrix matrix, const double *b, int iterations)
{
    size_t bytes = (size_t)matrix.rows * 8;
    double *x = scratch(bytes), *r = memcpy(scratch(bytes), b, bytes), *p = scratch(bytes), previous = 1;
    while (iterations-- > 0) {
        double rho = 0, pq = 0;
        for (int64_t i = 0; i < matrix.rows; i++)
            rho += r[i] * r[i];
        for (int64_t i = 0; i < matrix.rows; i++)
            p[i] = r[i] + rho / previous * p[i];
        const double *q = host_product(matrix, p);
        for (int64_t i = 0; i < matrix.rows; i++)
            pq += p[i] * q[i];
        for (int64_t i = 0; i < matrix.rows; i++) {
            x[i] += rho / pq * p[i];
            r[i] -= rho / pq * q[i];
        }
        previous = rho;
    }
    return x;
}

TEST("a fixed count takes the textbook's steps, with no transfer and no allocation")
{
    host_matrix matrix = stencil(70, 0, 0);
    double *values = random_reals(4900);
    ferry_array *b = array_of(FERRY_F64, SHAPE(70, 70), values), *x = zeros(FERRY_F64, SHAPE(70, 70));
    ferry_solver *solver =
        solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.max_iterations = 57, .fixed_count = true));
    ferry_counter *counted = counter();
    uint64_t before = allocations();
    OK(ferry_solve(x, solver, b));
    CHECK(ferry_counter_count(counted, ALL_KINDS) == 0 && allocations() == before);
    CHECK(result_of(solver).iterations == 57 && result_of(solver).stop == FERRY_STOP_MAX_ITERATIONS);
    const double *actual = values_of(x), *expected = plain_cg(matrix, values, 57);
    for (int i = 0; i < 4900; i++)
        CHECK(fabs(actual[i] - expected[i]) < 1e-10);
}

TEST("a fixed count far past convergence keeps the solution")
{
    for (int round = 0; round < 4; round++) {
        ferry_dtype dtype = round % 2 ? FERRY_F64 : FERRY_F32;
        ferry_solver *solver = solver_for(upload_matrix(stencil(16, 0, 1), dtype),
                                          OPTIONS(.method = (ferry_method)(round / 2), .jacobi = true,
                                                  .fixed_count = true, .max_iterations = 3000));
        OK(ferry_solve(zeros(dtype, SHAPE(256)), solver, array_of(dtype, SHAPE(256), random_reals(256))));
        CHECK(result_of(solver).relative_residual < (dtype == FERRY_F32 ? 1e-4 : 1e-12));
        EQUAL(result_of(solver).stop, FERRY_STOP_STAGNATED);
    }
}

TEST("the host looks at fixed intervals, and iterations queued past convergence change nothing")
{
    for (int method = FERRY_CG; method <= FERRY_BICGSTAB; method++) {
        const ferry_csr *matrix = upload_matrix(stencil(16, 0, 1), FERRY_F64);
        ferry_array *b = array_of(FERRY_F64, SHAPE(256), random_reals(256)), *x[2];
        for (int i = 0, interval = 1; i < 2; i++, interval = 40) {
            ferry_solver *solver = solver_for(
                matrix, OPTIONS(.method = (ferry_method)method, .jacobi = true, .check_interval = interval));
            x[i] = zeros(FERRY_F64, SHAPE(256));
            ferry_counter *counted = counter();
            OK(ferry_solve(x[i], solver, b));
            ferry_transfer_row row = row_at(counted, 0);
            CHECK(ferry_counter_rows(counted) == 1 && row.site.line == __LINE__ - 2);
            CHECK(row.reason == FERRY_REASON_SOLVER_CHECK && row.bytes == 8 * row.count);
            int batches = (result_of(solver).iterations + interval - 1) / interval;
            EQUAL(row.count, batches + 2); /* plus the true residual's check, before and after */
        }
        CHECK(memcmp(bytes_in(x[0]), bytes_in(x[1]), ferry_array_bytes(b)) == 0);
    }
}

TEST("a solve gives the same bits as on the host backend, also with rows longer than a tile")
{
    host_matrix matrix = stencil(300, 0, 0.25);
    double *b = random_reals(matrix.rows);
    for (int variant = 0; variant < 3; variant++) {
        if (variant == 2) /* merge the first 1000 rows' entries into one long row */
            memset(matrix.offsets, 0, 1000 * sizeof *matrix.offsets);
        void *bits[2];
        ferry_context *own = ctx;
        for (int i = 0; i < 2; i++) {
            ctx = i ? own : context_on("host");
            ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows);
            ferry_solver *solver =
                solver_for(upload_matrix(matrix, FERRY_F64),
                           OPTIONS(.method = variant ? FERRY_BICGSTAB : FERRY_CG, .jacobi = variant < 2,
                                   .max_iterations = 12, .fixed_count = true));
            OK(ferry_solve(x, solver, array_of(FERRY_F64, 1, &matrix.rows, b)));
            bits[i] = bytes_in(x);
            EQUAL(result_of(solver).iterations, 12);
        }
        CHECK(memcmp(bits[0], bits[1], (size_t)matrix.rows * 8) == 0);
    }
}

TEST("Jacobi finds the diagonal of a row that is longer than a tile")
{
    enum { N = 4000 };
    host_matrix matrix = {2, 2, (int64_t[]){0, N, 2L * N}, scratch(16UL * N), scratch(16UL * N)};
    for (int k = 0; k < 2 * N; k++) {
        matrix.indices[k] = k / N;
        matrix.values[k] = k < N ? 1 : 4;
    }
    ferry_array *x = zeros(FERRY_F64, SHAPE(2));
    ferry_solver *solver = solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.jacobi = true));
    OK(ferry_solve(x, solver, VECTOR(FERRY_F64, N, 8 * N)));
    EQUAL(result_of(solver).iterations, 1);
    NEAR(values_of(x)[1], 2, 1e-14);
}

TEST("a zero right-hand side gives x = 0 at once, and a good guess needs no iteration")
{
    host_matrix matrix = stencil(2, 0, 0);
    ferry_solver *solver = solver_for(upload_matrix(matrix, FERRY_F64), NULL);
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, NAN, 4);
    OK(ferry_solve(x, solver, zeros(FERRY_F64, SHAPE(4))));
    VALUES(x, 0, 0, 0, 0);
    CHECK(result_of(solver).iterations == 0 && result_of(solver).relative_residual == 0);
    OK(ferry_fill(x, 1));
    OK(ferry_solve(x, solver, VECTOR(FERRY_F64, 2, 2, 2, 2)));
    EQUAL(result_of(solver).iterations, 0);
    ferry_array *empty = zeros(FERRY_F64, SHAPE(0));
    OK(ferry_solve(empty, solver_for(upload_matrix(stencil(0, 0, 0), FERRY_F64), OPTIONS(.jacobi = true)),
                   empty));
}

TEST("in f32, a recurrence that says converged is judged by the true residual")
{
    host_matrix matrix = stencil(40, 0, 0);
    ferry_array *x = zeros(FERRY_F32, SHAPE(1600)), *b = array_of(FERRY_F32, SHAPE(1600), random_reals(1600));
    ferry_solver *solver = solver_for(upload_matrix(matrix, FERRY_F32), OPTIONS(.rtol = 1e-10));
    FAILS(FERRY_ERR_NOT_CONVERGED, "rounding", ferry_solve(x, solver, b));
    CHECK(result_of(solver).stop == FERRY_STOP_STAGNATED && result_of(solver).relative_residual < 1e-5);
    NEAR(result_of(solver).relative_residual, host_residual(matrix, x, b), 0.2);
}

TEST("a breakdown, a NaN and the iteration limit are each named, and the solver still works")
{
    host_matrix swap = {2, 2, (int64_t[]){0, 1, 2}, (int64_t[]){1, 0}, (double[]){1, 1}};
    for (int method = FERRY_CG; method <= FERRY_BICGSTAB; method++) {
        ferry_solver *solver =
            solver_for(upload_matrix(swap, FERRY_F64), OPTIONS(.method = (ferry_method)method));
        ferry_array *x = zeros(FERRY_F64, SHAPE(2));
        FAILS(FERRY_ERR_NOT_CONVERGED, "broke down", ferry_solve(x, solver, VECTOR(FERRY_F64, 1, 0)));
        EQUAL(result_of(solver).stop, FERRY_STOP_BREAKDOWN);
        FAILS(FERRY_ERR_NOT_CONVERGED, "NaN", ferry_solve(x, solver, VECTOR(FERRY_F64, 1, NAN)));
        EQUAL(result_of(solver).stop, FERRY_STOP_NOT_FINITE);
        FAILS(FERRY_ERR_NOT_CONVERGED, "too large or small",
              ferry_solve(x, solver, VECTOR(FERRY_F64, 1e-200, 1e-200)));
        OK(ferry_solve(x, solver, VECTOR(FERRY_F64, 3, 3)));
        VALUES(x, 3, 3);
    }
    ferry_solver *solver =
        solver_for(upload_matrix(stencil(30, 0, 0), FERRY_F64), OPTIONS(.max_iterations = 30));
    FAILS(FERRY_ERR_NOT_CONVERGED, "CG did not converge in 30 iterations",
          ferry_solve(zeros(FERRY_F64, SHAPE(900)), solver,
                      array_of(FERRY_F64, SHAPE(900), random_reals(900))));
}

static ferry_status refuse(ferry_array *y, const ferry_array *x, void *user)
{
    (void)y, (void)x, (void)user;
    return FERRY_ERR_IO;
}

TEST("wrong options and vectors are refused, and a callback's error comes back")
{
    host_matrix hollow = {2, 2, (int64_t[]){0, 1, 2}, (int64_t[]){0, 0}, (double[]){1, 1}};
    const ferry_csr *matrix = upload_matrix(hollow, FERRY_F64);
    ferry_array *x = zeros(FERRY_F64, SHAPE(2));
    ferry_solver *solver;
    FAILS(FERRY_ERR_ARGUMENT, "row 2 ", ferry_solver_create(&solver, matrix, OPTIONS(.jacobi = true)));
    FAILS(FERRY_ERR_ARGUMENT, "rtol is -1", ferry_solver_create(&solver, matrix, OPTIONS(.rtol = -1)));
    FAILS(FERRY_ERR_ARGUMENT, "needs max_iterations",
          ferry_solver_create(&solver, matrix, OPTIONS(.fixed_count = true)));
    FAILS(FERRY_ERR_ARGUMENT, "no diagonal",
          ferry_solver_create_matrix_free(&solver, refuse, x, OPTIONS(.jacobi = true)));
    FAILS(FERRY_ERR_ARGUMENT, "b is f32[2]",
          ferry_solve(x, solver_for(matrix, NULL), zeros(FERRY_F32, SHAPE(2))));
    EQUAL(ferry_solver_create_matrix_free(&solver, refuse, x, OPTIONS(.replay_callbacks = true)),
          FERRY_ERR_IO);
    OK(ferry_solver_create_matrix_free(&solver, refuse, x, NULL));
    EQUAL(ferry_solve(x, kept_solver(solver), x), FERRY_ERR_IO);
    FAILS(FERRY_ERR_ARGUMENT, "no result",
          ferry_solver_get_result(&(ferry_solver_result){.size = 8}, solver));
}

TEST("a fixed-count solve can be part of a graph, and one that looks cannot")
{
    const ferry_csr *matrix = upload_matrix(stencil(2, 0, 0), FERRY_F64);
    ferry_solver *fixed =
        solver_for(matrix, OPTIONS(.max_iterations = 30, .fixed_count = true, .rtol = 1e-12));
    ferry_solver *looking = solver_for(matrix, NULL);
    ferry_array *x = zeros(FERRY_F64, SHAPE(4)), *b = zeros(FERRY_F64, SHAPE(4));
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    FAILS(FERRY_ERR_ARGUMENT, "set fixed_count", ferry_solve(x, looking, b));
    OK(ferry_binary_scalar(b, FERRY_ADD, b, 2));
    OK(ferry_solve(x, fixed, b));
    OK(ferry_capture_end(&graph, ctx));
    for (int step = 1; step <= 3; step++) {
        OK(ferry_replay(graph));
        VALUES(x, step, step, step, step);
    }
    ferry_graph_free(graph);
}

TEST("with no_rtol, only atol ends a solve")
{
    host_matrix matrix = stencil(20, 0, 0);
    const ferry_csr *uploaded = upload_matrix(matrix, FERRY_F64);
    ferry_array *b = zeros(FERRY_F64, SHAPE(400)), *x = zeros(FERRY_F64, SHAPE(400));
    OK(ferry_fill(b, 50)); /* |b| is 1000, so the default rtol stops at 1e-5 */
    OK(ferry_solve(x, solver_for(uploaded, OPTIONS(.atol = 1e-9)), b));
    CHECK(1000 * host_residual(matrix, x, b) > 1e-9);
    OK(ferry_solve(x, solver_for(uploaded, OPTIONS(.atol = 1e-9, .no_rtol = true)), b));
    CHECK(1000 * host_residual(matrix, x, b) <= 1e-9);
    ferry_solver *solver;
    FAILS(FERRY_ERR_ARGUMENT, "needs an atol",
          ferry_solver_create(&solver, uploaded, OPTIONS(.no_rtol = true)));
    FAILS(FERRY_ERR_ARGUMENT, "but rtol is 0.5",
          ferry_solver_create(&solver, uploaded, OPTIONS(.rtol = 0.5, .atol = 1, .no_rtol = true)));
}

typedef struct {
    const ferry_csr *matrix;
    double shift;
    int calls;
} shifted_matrix;

static ferry_status multiply_shifted(ferry_array *y, const ferry_array *x, void *user)
{
    shifted_matrix *a = user;
    a->calls++;
    ferry_status status = ferry_spmv(y, a->matrix, x);
    return status == FERRY_OK ? ferry_axpy(y, a->shift, x) : status;
}

TEST("a solver that has recaptured its callbacks follows their new scalar, as one that calls them does")
{
    shifted_matrix a = {.matrix = upload_matrix(stencil(20, 0, 0), FERRY_F64), .shift = 1};
    ferry_array *b = array_of(FERRY_F64, SHAPE(400), random_reals(400));
    ferry_array *x = zeros(FERRY_F64, SHAPE(400)), *expected = zeros(FERRY_F64, SHAPE(400));
    ferry_solver *replaying, *calling;
    OK(ferry_solver_create_matrix_free(&replaying, multiply_shifted, x,
                                       OPTIONS(.replay_callbacks = true, .user = &a)));
    OK(ferry_solver_create_matrix_free(&calling, multiply_shifted, x, OPTIONS(.user = &a)));
    OK(ferry_solve(zeros(FERRY_F64, SHAPE(400)), kept_solver(replaying), b));
    a.shift = 0.1;
    OK(ferry_solve(expected, kept_solver(calling), b));
    OK(ferry_solver_recapture(replaying));
    a.calls = 0;
    OK(ferry_solve(x, replaying, b));
    EQUAL(a.calls, 4); /* twice for the sizes of the rows, and for the true residual before and after */
    EQUAL(result_of(replaying).iterations, result_of(calling).iterations);
    CHECK(memcmp(bytes_in(x), bytes_in(expected), ferry_array_bytes(x)) == 0);
    OK(ferry_capture_begin(ctx));
    FAILS(FERRY_ERR_ARGUMENT, "inside a capture", ferry_solver_recapture(replaying));
    OK(ferry_capture_end(NULL, ctx));
}
