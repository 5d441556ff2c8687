/* Tests that the solvers recover: BiCGStab from its breakdowns, and both methods from the divergence that a
 * singular matrix causes. The references are exact solutions, and residuals recomputed on the host. */
#include "support/solvers.h"

static host_matrix empty_matrix(int64_t rows, int64_t entries_per_row)
{
    size_t bytes = (size_t)(rows * entries_per_row) * 8;
    return (host_matrix){.rows = rows,
                         .columns = rows,
                         .offsets = scratch((size_t)(rows + 1) * 8),
                         .indices = scratch(bytes),
                         .values = scratch(bytes)};
}

/* Rows must be added in order, and none left empty. */
static void add_entry(host_matrix *matrix, int64_t row, int64_t column, double value)
{
    int64_t k = matrix->offsets[row + 1] ? matrix->offsets[row + 1] : matrix->offsets[row];
    matrix->indices[k] = column;
    matrix->values[k] = value;
    matrix->offsets[row + 1] = k + 1;
}

/* -u'' = 0 on [0, 1], with `boundary` times the identity in the first and the last row. */
static host_matrix dirichlet_line(int64_t n, double boundary)
{
    host_matrix matrix = empty_matrix(n, 3);
    add_entry(&matrix, 0, 0, boundary);
    for (int64_t i = 1; i < n - 1; i++)
        for (int64_t j = i - 1; j <= i + 1; j++)
            add_entry(&matrix, i, j, (j == i ? 2 : -1) * (double)((n - 1) * (n - 1)));
    add_entry(&matrix, n - 1, n - 1, boundary);
    return matrix;
}

TEST("BiCGStab solves Poisson's equation with identity rows on the boundary, also with a fixed count")
{
    enum { N = 12 };
    for (int variant = 0; variant < 16; variant++) {
        ferry_dtype dtype = variant & 1 ? FERRY_F32 : FERRY_F64;
        double boundary = variant & 2 ? 49 : 1; /* 49 * (1 / 49) is not 1, so the breakdown is not exact */
        ferry_array *x = zeros(dtype, SHAPE(N)), *b = array_of(dtype, SHAPE(N), (double[N]){boundary});
        ferry_solver *solver =
            solver_for(upload_matrix(dirichlet_line(N, boundary), dtype),
                       OPTIONS(.method = FERRY_BICGSTAB, .jacobi = variant & 4, .fixed_count = variant & 8,
                               .max_iterations = 4 * N, .rtol = dtype == FERRY_F32 ? 1e-4 : 1e-10));
        OK(ferry_solve(x, solver, b));
        const double *u = values_of(x);
        for (int i = 0; i < N; i++)
            EXPECT(fabs(u[i] - (1 - i / (N - 1.0))) < (dtype == FERRY_F32 ? 1e-3 : 1e-8),
                   "variant %d: u[%d] is %g", variant, i, u[i]);
    }
}

TEST("BiCGStab goes on where one of its other divisors vanishes")
{
    static const double systems[][9] = {
        {1, 1, 0, 1, 0, 0, 0, 0, 1},       /* omega, in the first iteration */
        {-1, 0, 1, -1, -1, -1, 0, -1, -1}, /* that of alpha, just after a restart */
        {-1, -1, 1, 0, -1, 1, 1, 1, 0}};   /* that of alpha, but for rounding */
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        host_matrix matrix = empty_matrix(3, 3);
        for (int k = 0; k < 9; k++)
            add_entry(&matrix, k / 3, k % 3, systems[i][k]);
        ferry_array *x = zeros(FERRY_F64, SHAPE(3)), *b = VECTOR(FERRY_F64, 1, 0, 0);
        OK(ferry_solve(x, solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.method = FERRY_BICGSTAB)),
                       b));
        CHECK(host_residual(matrix, x, b) < 1e-7);
    }
}

enum { SIDE = 24, CELLS = SIDE * SIDE };

/* The five-point stencil on a periodic grid. Its null space is the constants. */
static host_matrix periodic_grid(void)
{
    host_matrix matrix = empty_matrix(CELLS, 5);
    for (int64_t cell = 0; cell < CELLS; cell++) {
        add_entry(&matrix, cell, cell, 4);
        for (int64_t step = -1; step <= 1; step += 2) {
            add_entry(&matrix, cell, (cell + step * SIDE + CELLS) % CELLS, -1);
            add_entry(&matrix, cell, cell / SIDE * SIDE + (cell + step + SIDE) % SIDE, -1);
        }
    }
    return matrix;
}

/* A right-hand side whose part in the null space, which no x can match, is `inconsistency` times its norm. */
static ferry_array *nearly_consistent(host_matrix matrix, ferry_dtype dtype, double inconsistency)
{
    double *b = host_product(matrix, random_reals(CELLS)), square = 0;
    for (int i = 0; i < CELLS; i++)
        square += b[i] * b[i];
    for (int i = 0; i < CELLS; i++)
        b[i] += inconsistency * sqrt(square / CELLS);
    return array_of(dtype, SHAPE(CELLS), b);
}

TEST("on a singular system, no larger count of iterations loses the accuracy that a smaller one had")
{
    static const struct {
        ferry_dtype dtype;
        double inconsistency, reachable;
    } cases[] = {{FERRY_F64, 0, 1e-14},
                 {FERRY_F64, 1e-12, 1e-11},
                 {FERRY_F64, 1e-7, 1e-6},
                 {FERRY_F32, 0, 1e-5},
                 {FERRY_F32, 1e-5, 1e-4}};
    for (size_t variant = 0; variant < 2 * COUNT_OF(cases); variant++) {
        ferry_dtype dtype = cases[variant / 2].dtype;
        host_matrix matrix = periodic_grid();
        const ferry_csr *uploaded = upload_matrix(matrix, dtype);
        ferry_array *b = nearly_consistent(matrix, dtype, cases[variant / 2].inconsistency);
        double best = INFINITY, reachable = cases[variant / 2].reachable;
        for (int count = 40; count < 600; count += 3 + count / 12) {
            ferry_array *x = zeros(dtype, SHAPE(CELLS));
            OK(ferry_solve(x,
                           solver_for(uploaded, OPTIONS(.method = (ferry_method)(variant % 2),
                                                        .fixed_count = true, .max_iterations = count)),
                           b));
            double residual = host_residual(matrix, x, b);
            EXPECT(best > reachable || residual <= 3 * best,
                   "variant %zu: %g after %d iterations, but %g before", variant, residual, count, best);
            best = fmin(best, residual);
        }
        EXPECT(best <= reachable, "variant %zu reached %g", variant, best);
        release_all();
    }
}

TEST("a tolerance that a singular system cannot meet leaves a good answer, whatever the interval and the "
     "backend")
{
    host_matrix matrix = periodic_grid();
    const double *wanted = values_of(nearly_consistent(matrix, FERRY_F64, 1e-7));
    void *bits[2];
    ferry_context *own = ctx;
    for (int i = 0; i < 2; i++) {
        ctx = i ? own : context_on("host");
        ferry_array *x = zeros(FERRY_F64, SHAPE(CELLS)), *b = array_of(FERRY_F64, SHAPE(CELLS), wanted);
        ferry_solver *solver =
            solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.check_interval = i ? 24 : 1));
        ctx = own;
        FAILS(FERRY_ERR_NOT_CONVERGED, "singular", ferry_solve(x, solver, b));
        CHECK(host_residual(matrix, x, b) < 1e-6);
        bits[i] = bytes_in(x);
    }
    CHECK(memcmp(bits[0], bits[1], CELLS * sizeof(double)) == 0);
}

TEST("solving a singular system again and again from its own solution keeps that solution")
{
    host_matrix matrix = periodic_grid();
    ferry_array *x = zeros(FERRY_F64, SHAPE(CELLS)), *b = nearly_consistent(matrix, FERRY_F64, 0);
    ferry_solver *solver =
        solver_for(upload_matrix(matrix, FERRY_F64), OPTIONS(.fixed_count = true, .max_iterations = 150));
    for (int step = 0; step < 10; step++) {
        OK(ferry_solve(x, solver, b));
        CHECK(host_residual(matrix, x, b) < 1e-14);
    }
}
