/* Tests GMRES: systems that the other methods fail on, its iteration counts, its preconditioners and its
 * reducers. */
#include "support/layouts.h"
#include "support/solvers.h"

/* A periodic three-point stencil. */
static host_matrix ring(int64_t rows, double before, double middle, double after)
{
    host_matrix matrix = {rows, rows, scratch(8 * (size_t)(rows + 1)), scratch(24 * (size_t)rows),
                          scratch(24 * (size_t)rows)};
    for (int64_t row = 0; row < rows; row++) {
        matrix.offsets[row + 1] = 3 * row + 3;
        for (int k = 0; k < 3; k++) {
            matrix.indices[3 * row + k] = (row + k - 1 + rows) % rows;
            matrix.values[3 * row + k] = k == 0 ? before : k == 1 ? middle : after;
        }
    }
    return matrix;
}

static ferry_array *random_vector(ferry_dtype dtype, int64_t rows)
{
    return array_of(dtype, 1, &rows, random_reals(rows));
}

TEST("GMRES solves an implicit step of central advection at a CFL number of 64")
{
    host_matrix matrix = ring(1000, -32, 1, 32);
    ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows), *b = random_vector(FERRY_F64, matrix.rows);
    ferry_solver *solver = solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.method = FERRY_GMRES));
    uint64_t before = allocations();
    OK(ferry_solve(x, solver, b));
    EQUAL(allocations(), before);
    CHECK(host_residual(matrix, x, b) <= 1e-8);
    NEAR(result_of(solver).relative_residual, host_residual(matrix, x, b), 1e-4);
}

/* For a cyclic shift of n places and a unit vector, no space of fewer than n directions holds anything better
 * than 0. */
TEST("a cyclic shift takes exactly as many iterations as it has rows, and a shorter restart says that it "
     "stalls")
{
    host_matrix matrix = ring(23, 1, 0, 0);
    ferry_csr *shift = upload_matrix(matrix, FERRY_F64);
    ferry_array *x = zeros(FERRY_F64, SHAPE(23)), *b = array_of(FERRY_F64, SHAPE(23), (double[23]){1});
    FAILS(FERRY_ERR_NOT_CONVERGED, "with a relative residual of 1; A is singular, or needs a longer restart",
          ferry_solve(x, solver_for(shift, OPTIONS(.method = FERRY_GMRES, .restart = 22)), b));
    ferry_solver *solver = solver_for(shift, OPTIONS(.method = FERRY_GMRES));
    OK(ferry_solve(x, solver, b));
    EQUAL(result_of(solver).iterations, 23);
    EQUAL(host_residual(matrix, x, b), 0);
}

TEST("the result has the host's bits, for any restart, check interval and precision, with Jacobi or a fixed "
     "count")
{
    ROUNDS(round, 12) {
        ferry_dtype dtype = round % 2 ? FERRY_F32 : FERRY_F64;
        host_matrix matrix = stencil(round < 2 ? 70 : 5 + random_below(15), 0.4, round % 3 ? 0 : 1);
        ferry_solver_options options = *OPTIONS(.method = FERRY_GMRES, .restart = 4 + (int)random_below(20),
                                                .jacobi = round % 3 == 0, .rtol = 1e-4);
        double *values = random_reals(matrix.rows);
        ferry_context *own = ctx;
        ctx = context_on("host");
        ferry_array *reference = zeros(dtype, 1, &matrix.rows), *x, *b;
        ferry_solver *on_host = solver_for(upload_matrix(matrix, dtype), &options);
        ferry_status status = ferry_solve(reference, on_host, array_of(dtype, 1, &matrix.rows, values));
        ctx = own;
        OK(status);
        options.check_interval = 1 + (int)random_below(30);
        options.fixed_count = round % 4 == 2;
        options.max_iterations = result_of(on_host).iterations + 40;
        ferry_solver *solver = solver_for(upload_matrix(matrix, dtype), &options);
        OK(ferry_solve(x = zeros(dtype, 1, &matrix.rows), solver,
                       b = array_of(dtype, 1, &matrix.rows, values)));
        CHECK(host_residual(matrix, x, b) <= 1.1e-4);
        EQUAL(result_of(solver).iterations, result_of(on_host).iterations);
        CHECK(memcmp(bytes_in(x), bytes_in(reference), ferry_array_bytes(x)) == 0);
    }
}

static ferry_status by_rough_solve(ferry_array *y, const ferry_array *x, void *inner)
{
    ferry_status status = ferry_fill(y, 0);
    return status == FERRY_OK ? ferry_solve(y, inner, x) : status;
}

TEST("the preconditioner may change in each iteration, as a rough inner solve does")
{
    host_matrix matrix = stencil(30, 0.3, 0);
    ferry_csr *a = upload_matrix(matrix, FERRY_F64);
    ferry_solver *inner = solver_for(a, OPTIONS(.method = FERRY_BICGSTAB, .rtol = 0.05));
    ferry_solver *solver =
        solver_for(a, OPTIONS(.method = FERRY_GMRES, .precondition = by_rough_solve, .user = inner));
    ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows), *b = random_vector(FERRY_F64, matrix.rows);
    OK(ferry_solve(x, solver, b));
    CHECK(host_residual(matrix, x, b) <= 1e-8);
    CHECK(result_of(solver).iterations <= 7); /* 0.05^7 is below 1e-8 */
}

typedef struct {
    int64_t calls, longest;
} reductions;

/* As if a second rank held the same part. */
static ferry_status doubled(ferry_site site, ferry_array *sums, void *user)
{
    reductions *seen = user;
    seen->calls++;
    seen->longest = ferry_array_size(sums) > seen->longest ? ferry_array_size(sums) : seen->longest;
    return ferry_binary_scalar_at(site, sums, FERRY_MULTIPLY, sums, 2);
}

TEST("a reducer gets exactly two sums, unless it takes any count")
{
    host_matrix matrix = stencil(12, 0.3, 0);
    ferry_array *b = random_vector(FERRY_F64, matrix.rows);
    reductions seen[2] = {{0}};
    for (int any = 0; any < 2; any++) {
        ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows);
        OK(ferry_solve(x,
                       solver_for(upload_matrix(matrix, FERRY_F64),
                                  OPTIONS(.method = FERRY_GMRES, .reduce = doubled, .reduce_user = &seen[any],
                                          .reduces_any_count = any)),
                       b));
        CHECK(host_residual(matrix, x, b) <= 1e-8);
    }
    EQUAL(seen[0].longest, 2);
    EQUAL(seen[1].longest, 31);
    CHECK(seen[1].calls < seen[0].calls / 4);
}

TEST("every method takes a constant null space, and without it the failure suggests one")
{
    host_matrix matrix = ring(40, -1, 2, -1);
    ferry_csr *a = upload_matrix(matrix, FERRY_F64);
    double *wanted = random_reals(40), mean = 0;
    for (int i = 0; i < 40; i++)
        mean += wanted[i] / 40;
    ferry_array *b = array_of(FERRY_F64, SHAPE(40), host_product(matrix, wanted));
    OK(ferry_binary_scalar(b, FERRY_ADD, b, 0.01));
    for (ferry_method method = FERRY_CG; method <= FERRY_GMRES; method++) {
        ferry_array *x = random_vector(FERRY_F64, 40);
        OK(ferry_solve(
            x, solver_for(a, OPTIONS(.method = method, .constant_null_space = true, .rtol = 1e-12)), b));
        for (int i = 0; i < 40; i++)
            NEAR(values_of(x)[i] + 3, wanted[i] - mean + 3, 1e-9);
        FAILS(FERRY_ERR_NOT_CONVERGED, "set constant_null_space",
              ferry_solve(x, solver_for(a, OPTIONS(.method = method)), b));
    }
}

TEST("tolerances change between solves, and a failure states the residual and its likely cause")
{
    host_matrix matrix = stencil(20, 0, 0);
    ferry_csr *a = upload_matrix(matrix, FERRY_F64);
    ferry_array *b = random_vector(FERRY_F64, matrix.rows);
    for (ferry_method method = FERRY_CG; method <= FERRY_GMRES; method++) {
        ferry_solver *solver = solver_for(a, OPTIONS(.method = method, .rtol = 1e-2));
        ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows);
        OK(ferry_solve(x, solver, b));
        CHECK(host_residual(matrix, x, b) > 1e-4);
        OK(ferry_solver_set_tolerances(solver, 1e-11, 0));
        OK(ferry_solve(x, solver, b));
        CHECK(host_residual(matrix, x, b) <= 1.01e-11);
        FAILS(FERRY_ERR_ARGUMENT, "rtol or atol must be above 0", ferry_solver_set_tolerances(solver, 0, 0));
        OK(ferry_solver_set_tolerances(solver, 0, 1e-17));
        FAILS(FERRY_ERR_NOT_CONVERGED, "raise the tolerance", ferry_solve(x, solver, b));
        OK(ferry_fill(x, 0));
        FAILS(FERRY_ERR_NOT_CONVERGED, "raise max_iterations",
              ferry_solve(x, solver_for(a, OPTIONS(.method = method, .max_iterations = 9)), b));
        const char *message = format("%s", ferry_last_error());
        CONTAINS(message, format("relative residual of %.3g;", host_residual(matrix, x, b)));
    }
    ferry_solver *cg =
        solver_for(upload_matrix(ring(400, -1, 0.7, -1), FERRY_F64), OPTIONS(.max_iterations = 50));
    FAILS(FERRY_ERR_NOT_CONVERGED, "not definite, which CG needs: try GMRES",
          ferry_solve(zeros(FERRY_F64, SHAPE(400)), cg, b));
}

TEST("a NaN stops GMRES and leaves x finite, and a restart beyond the limit is refused")
{
    host_matrix matrix = ring(9, 1, 3, 2);
    ferry_solver *solver;
    ferry_array *x = zeros(FERRY_F64, SHAPE(9)),
                *diagonal = array_of(FERRY_F64, SHAPE(9), (double[9]){NAN, 1, 1, 1, 1, 1, 1, 1, 1});
    ferry_csr *a = upload_matrix(matrix, FERRY_F64);
    FAILS(FERRY_ERR_NOT_CONVERGED, "NaN",
          ferry_solve(x, solver_for(a, OPTIONS(.method = FERRY_GMRES, .diagonal = diagonal)),
                      random_vector(FERRY_F64, 9)));
    VALUES(x, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    FAILS(FERRY_ERR_ARGUMENT, "restart is 1001", ferry_solver_create(&solver, a, OPTIONS(.restart = 1001)));
}
