/* Tests that success means solved, in any units and from any guess. Each system is built around a known
 * solution, and then has its unknowns and its equations rescaled. */
#include "support/layouts.h"
#include "support/solvers.h"

enum { MOST = 400 };

/** F(x) = equation_units * shape(x / unknown_units), computed on the host. */
typedef struct system system_in_units;
struct system {
    int n;
    ferry_dtype dtype;
    void (*shape)(double *f, const double *u, const system_in_units *of);
    double unknown_units[MOST], equation_units[MOST];
    double root[MOST], offset[MOST]; /* shape(root) = offset */
    double coupling;
};

static void put(ferry_array *to, const double *values, int n)
{
    float narrow[MOST];
    for (int i = 0; i < n; i++)
        narrow[i] = (float)values[i];
    bool is_single = ferry_array_dtype(to) == FERRY_F32;
    OK(ferry_to_device(to, is_single ? (const void *)narrow : values, ferry_array_bytes(to)));
}

static void get(double *values, const ferry_array *from, int n)
{
    float narrow[MOST];
    bool is_single = ferry_array_dtype(from) == FERRY_F32;
    OK(ferry_to_host(is_single ? (void *)narrow : values, from, ferry_array_bytes(from)));
    for (int i = 0; is_single && i < n; i++)
        values[i] = narrow[i];
}

static double rounded(const system_in_units *of, double value)
{
    return of->dtype == FERRY_F32 ? (float)value : value;
}

static ferry_status evaluate(ferry_array *y, const ferry_array *x, void *user)
{
    const system_in_units *of = user;
    double u[MOST], f[MOST];
    get(u, x, of->n);
    for (int i = 0; i < of->n; i++)
        u[i] /= of->unknown_units[i];
    of->shape(f, u, of);
    for (int i = 0; i < of->n; i++)
        f[i] = (rounded(of, f[i]) - rounded(of, of->offset[i])) * of->equation_units[i];
    put(y, f, of->n);
    return FERRY_OK;
}

static system_in_units *system_of(int n, ferry_dtype dtype,
                                  void (*shape)(double *, const double *, const system_in_units *))
{
    system_in_units *of = scratch(sizeof *of);
    *of = (system_in_units){.n = n, .dtype = dtype, .shape = shape};
    for (int i = 0; i < n; i++) {
        of->unknown_units[i] = of->equation_units[i] = 1;
        of->root[i] = 1.5 + random_real() / 2;
    }
    return of;
}

/* Solve from `guess`, which is in the units of the shape and receives the result. */
static ferry_status solve_from(double *guess, system_in_units *of)
{
    double values[MOST];
    for (int i = 0; i < of->n; i++)
        values[i] = guess[i] * of->unknown_units[i];
    ferry_array *x = zeros(of->dtype, SHAPE(of->n));
    put(x, values, of->n);
    ferry_solver *solver;
    OK(ferry_solver_create_newton(&solver, evaluate, x, NULL, OPTIONS(.user = of)));
    ferry_status status = ferry_solve(x, kept_solver(solver), NULL);
    get(guess, x, of->n);
    for (int i = 0; i < of->n; i++)
        guess[i] /= of->unknown_units[i];
    return status;
}

static double largest_error(const double *found, const system_in_units *of)
{
    double largest = 0;
    for (int i = 0; i < of->n; i++)
        largest = fmax(largest, isnan(found[i]) ? INFINITY : fabs(found[i] - of->root[i]));
    return largest;
}

static void expect_root(double *guess, system_in_units *of, int round)
{
    of->shape(of->offset, of->root, of);
    EXPECT(solve_from(guess, of) == FERRY_OK, "round %d: %s", round, ferry_last_error());
    double error = largest_error(guess, of);
    EXPECT(error < (of->dtype == FERRY_F32 ? 1e-3 : 1e-6), "round %d is off by %g", round, error);
}

static double neighbours(const double *u, int i, int n)
{
    return (i > 0 ? u[i - 1] : 0) + (i + 1 < n ? u[i + 1] : 0);
}

/* Each of these is monotone, and so has one root. */

static void linear(double *f, const double *u, const system_in_units *of)
{
    for (int i = 0; i < of->n; i++)
        f[i] = (1 + i % 3) * u[i] + of->coupling * (2 * u[i] - neighbours(u, i, of->n));
}

static void cubic(double *f, const double *u, const system_in_units *of)
{
    linear(f, u, of);
    for (int i = 0; i < of->n; i++)
        f[i] += u[i] * u[i] * u[i];
}

static void exponential(double *f, const double *u, const system_in_units *of)
{
    for (int i = 0; i < of->n; i++)
        f[i] = exp(u[i]) + of->coupling * (2 * u[i] - neighbours(u, i, of->n));
}

static double random_unit(ferry_dtype dtype)
{
    return pow(10, random_real() * (dtype == FERRY_F32 ? 8 : 20));
}

TEST("Newton's method solves a system whose unknowns and equations each have units of their own")
{
    static void (*const shapes[])(double *, const double *, const system_in_units *) = {linear, cubic,
                                                                                        exponential};
    ROUNDS(round, 240) {
        int n = round % 8 == 0 ? 40 + (int)random_below(60) : 1 + (int)random_below(6);
        system_in_units *of = system_of(n, random_below(4) ? FERRY_F64 : FERRY_F32, shapes[round % 3]);
        of->coupling = random_below(2) ? 1 : 0;
        int64_t scaled = random_below(4); /* the unknowns, the equations, both alike, or both apart */
        double guess[MOST];
        for (int i = 0; i < n; i++) {
            double unit = random_unit(of->dtype);
            of->unknown_units[i] = scaled == 1 ? 1 : unit;
            of->equation_units[i] = scaled == 0 ? 1 : scaled == 3 ? random_unit(of->dtype) : unit;
            guess[i] = random_below(4) ? 1.5 + random_real() : of->root[i];
        }
        expect_root(guess, of, round);
    }
}

TEST("it solves a system in any one unit, from zero and from far away")
{
    ROUNDS(round, 96) {
        ferry_dtype dtype = round % 4 ? FERRY_F64 : FERRY_F32;
        int n = round % 5 ? 1 + (int)random_below(3) : 50;
        system_in_units *of = system_of(n, dtype, round % 3 ? cubic : linear);
        of->coupling = (double)random_below(2);
        double unknown_unit = random_unit(dtype), equation_unit = random_unit(dtype), guess[MOST];
        double start = random_below(2) ? 0 : pow(10, 2 + 2 * random_real()) * (random_below(2) ? 1 : -1);
        for (int i = 0; i < n; i++) {
            of->unknown_units[i] = unknown_unit;
            of->equation_units[i] = equation_unit;
            guess[i] = start;
        }
        expect_root(guess, of, round);
    }
}

TEST("from any guess in any units, it either finds the root or fails")
{
    int solved = 0;
    ROUNDS(round, 120) {
        int n = 1 + (int)random_below(4);
        system_in_units *of =
            system_of(n, round % 4 ? FERRY_F64 : FERRY_F32, round % 2 ? cubic : exponential);
        of->coupling = (double)random_below(2);
        double guess[MOST];
        for (int i = 0; i < n; i++) {
            of->unknown_units[i] = random_unit(of->dtype);
            of->equation_units[i] = random_unit(of->dtype);
            guess[i] = random_below(3) ? random_real() * pow(10, 3 * random_real()) : 0;
        }
        of->shape(of->offset, of->root, of);
        if (solve_from(guess, of) != FERRY_OK)
            continue;
        solved++;
        double error = largest_error(guess, of);
        EXPECT(error < (of->dtype == FERRY_F32 ? 1e-3 : 1e-6), "round %d is off by %g", round, error);
    }
    EXPECT(solved >= 60, "only %d were solved", solved);
}

TEST("it solves exp(x) = 2 from 30, and a density of 1e19 beside a temperature")
{
    system_in_units *of = system_of(1, FERRY_F64, exponential);
    of->root[0] = log(2);
    expect_root((double[]){30}, of, 0);
    of = system_of(2, FERRY_F64, cubic);
    of->unknown_units[0] = 1e19;
    expect_root((double[]){of->root[0], 1}, of, 1);
}

TEST("it finds a root that is zero, in all unknowns or in some")
{
    ROUNDS(round, 48) {
        int n = round % 4 ? 1 + (int)random_below(5) : 60;
        system_in_units *of =
            system_of(n, round % 3 ? FERRY_F64 : FERRY_F32, round % 2 ? cubic : exponential);
        of->coupling = (double)random_below(2);
        double guess[MOST];
        for (int i = 0; i < n; i++) {
            of->root[i] *= round < 24 ? 0 : (double)random_below(2);
            guess[i] = 1 + random_real() / 2;
        }
        expect_root(guess, of, round);
    }
}

static void without_root(double *f, const double *u, const system_in_units *of)
{
    cubic(f, u, of);
    f[of->n - 1] = of->root[0] > 1.5 || of->n > 2 ? u[of->n - 1] * u[of->n - 1] + 1 : fabs(u[of->n - 1]) + 1;
}

TEST("an equation without a root fails, however small its units are beside the others")
{
    ROUNDS(round, 24) {
        int n = round % 3 ? 2 : 40;
        system_in_units *of = system_of(n, FERRY_F64, without_root);
        of->coupling = (double)random_below(2);
        of->unknown_units[n - 1] = round % 2 ? 1 : 1e-19;
        of->equation_units[n - 1] = round % 4 < 2 ? 1e-19 : 1;
        double guess[MOST];
        for (int i = 0; i < n; i++)
            guess[i] = 2 + random_real();
        cubic(of->offset, of->root, of);
        of->offset[n - 1] = 0;
        EXPECT(solve_from(guess, of) == FERRY_ERR_NOT_CONVERGED, "round %d passed", round);
    }
}

/* Two diffusing fields, one after the other, that react with each other. */
static void two_fields(double *f, const double *u, const system_in_units *of)
{
    int cells = of->n / 2;
    for (int i = 0; i < of->n; i++) {
        int cell = i % cells;
        f[i] = u[i] + u[i] * u[i] * u[i] + 0.3 * u[(i + cells) % of->n] +
               of->coupling * (2 * u[i] - neighbours(u + i - cell, cell, cells));
    }
}

TEST("it solves two fields of very different units, one of which changes its sign")
{
    ROUNDS(round, 6) {
        system_in_units *of = system_of(202, FERRY_F64, two_fields);
        of->coupling = round % 2 ? 30 : 1;
        double guess[MOST];
        for (int i = 0; i < 202; i++) {
            of->root[i] = i < 101 ? 1 + sin(i / 30.0) / 2 : sin(2 * M_PI * (i - 101) / 100);
            of->unknown_units[i] = i < 101 ? 1e19 : 1;
            of->equation_units[i] = round < 4 ? of->unknown_units[i] : 1;
            guess[i] = round / 2 == 1 && i >= 101 ? 0 : 0.8 * of->root[i];
        }
        expect_root(guess, of, round);
    }
}

/* An implicit step of u' = (u + u^3)'', or without the linear term, of the porous medium equation. */
static void diffusion_step(double *f, const double *u, const system_in_units *of)
{
    double potential[MOST];
    for (int i = 0; i < of->n; i++)
        potential[i] = of->root[0] * u[i] + u[i] * u[i] * u[i];
    for (int i = 0; i < of->n; i++)
        f[i] = u[i] + of->coupling * (2 * potential[i] - neighbours(potential, i, of->n));
}

TEST("a field that decays to nothing is solved to the precision of its peak, in step after step")
{
    ROUNDS(round, 16) {
        int n = round & 8 ? 24 : 300;
        system_in_units *of = system_of(n, round & 4 ? FERRY_F32 : FERRY_F64, diffusion_step);
        of->coupling = 2;
        of->root[0] = round & 1;
        double u[MOST], f[MOST];
        for (int i = 0; i < n; i++)
            u[i] = round & 2 ? exp(-pow((i - n / 2.0) * 30 / n, 2)) : abs(i - n / 2) < 3;
        for (int step = 0; step < 4; step++) {
            memcpy(of->offset, u, sizeof u);
            EXPECT(solve_from(u, of) == FERRY_OK, "round %d: %s", round, ferry_last_error());
            diffusion_step(f, u, of);
            for (int i = 0; i < n; i++)
                CHECK(fabs(f[i] - of->offset[i]) < (of->dtype == FERRY_F32 ? 1e-4 : 1e-7));
        }
    }
}

/* A bulk species and a trace, in the units of each. Only the trace depends on the other. */
static void bulk_and_trace(double *f, const double *u, const system_in_units *of)
{
    int cells = of->n / 2;
    for (int i = 0; i < of->n; i++) {
        int cell = i % cells;
        f[i] = u[i] + 0.1 * u[i] * u[cell] +
               (i < cells ? 1 : 10) * (2 * u[i] - neighbours(u + i - cell, cell, cells));
    }
}

TEST("a trace species is solved to its own precision, although its rows look like those of the bulk")
{
    ROUNDS(round, 12) {
        system_in_units *of = system_of(64, round % 3 ? FERRY_F64 : FERRY_F32, bulk_and_trace);
        double guess[MOST];
        for (int i = 0; i < 64; i++) {
            of->unknown_units[i] = of->equation_units[i] = i < 32 ? 1e18 : pow(10, 14 - round);
            guess[i] = 1;
        }
        expect_root(guess, of, round);
    }
}

/* The first equation holds at zero, and has no constant that a difference could be lost in. */
static void chain(double *f, const double *u, const system_in_units *of)
{
    for (int i = 0; i < of->n; i++)
        f[i] = of->coupling * sinh(u[i]) + 2 * u[i] - neighbours(u, i, of->n);
}

TEST("a guess of zeros that satisfies all equations but one leads to the root")
{
    ROUNDS(round, 24) {
        system_in_units *of = system_of(round % 2 ? 2 + round : 64, FERRY_F64, chain);
        of->coupling = round % 3 ? 0.2 : 0;
        double u[MOST] = {0}, f[MOST];
        of->offset[of->n - 1] = 1 + random_real() / 2;
        EXPECT(solve_from(u, of) == FERRY_OK, "round %d: %s", round, ferry_last_error());
        chain(f, u, of);
        for (int i = 0; i < of->n; i++)
            CHECK(fabs(f[i] - of->offset[i]) < 1e-7);
    }
}

TEST("a species may decay through the smallest numbers to zero, beside others at rest")
{
    system_in_units *of = system_of(3, FERRY_F32, cubic);
    double u[MOST] = {1, 1, 1e-25};
    cubic(of->offset, u, of);
    for (int step = 0; step < 50; step++) {
        of->offset[2] = u[2];
        EXPECT(solve_from(u, of) == FERRY_OK, "step %d: %s", step, ferry_last_error());
    }
    CHECK(fabs(u[2]) < 1e-33 && fabs(u[0] - 1) < 1e-5);
}

static ferry_status writes_the_first(ferry_array *y, const ferry_array *x, void *count)
{
    (void)x;
    ferry_array *part;
    OK(ferry_slice(&part, y, 0, 0, *(int64_t *)count, 1));
    return ferry_fill(kept(part), 0);
}

TEST("a function that leaves its output unwritten is refused")
{
    ferry_array *x = VECTOR(FERRY_F32, 1, 2, 3);
    int64_t count;
    ferry_solver *solver;
    OK(ferry_solver_create_newton(&solver, writes_the_first, x, NULL, OPTIONS(.user = &count)));
    kept_solver(solver);
    for (count = 2; count >= 0; count--)
        FAILS(FERRY_ERR_ARGUMENT, format("left %d of the 3 elements of its output unwritten", 3 - (int)count),
              ferry_solve(x, solver, NULL));
}

static ferry_status multiply(ferry_array *y, const ferry_array *x, void *matrix)
{
    return ferry_spmv(y, matrix, x);
}

/* Solve a stencil's system whose rows and columns lie in three blocks, each with its own units. It is a
 * failure of the test if the solver succeeds with a wrong x. */
static ferry_status solve_in_blocks(ferry_solver_options *options, bool is_matrix_free,
                                    const double row_units[3], const double column_units[3])
{
    host_matrix matrix = stencil(6 + random_below(3), 0, 1);
    int64_t n = matrix.rows;
    double *wanted = random_reals(n), *b = host_product(matrix, wanted);
    for (int64_t row = 0; row < n; row++) {
        b[row] *= row_units[row * 3 / n];
        for (int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++)
            matrix.values[k] *= row_units[row * 3 / n] * column_units[matrix.indices[k] * 3 / n];
    }
    ferry_csr *a = options->user = upload_matrix(matrix, FERRY_F64);
    ferry_array *x = zeros(FERRY_F64, 1, &n);
    ferry_solver *solver;
    OK(is_matrix_free ? ferry_solver_create_matrix_free(&solver, multiply, x, options)
                      : ferry_solver_create(&solver, a, options));
    ferry_status status = ferry_solve(x, kept_solver(solver), array_of(FERRY_F64, 1, &n, b));
    const double *found = values_of(x);
    for (int64_t i = 0; status == FERRY_OK && i < n; i++) {
        double error = found[i] * column_units[i * 3 / n] - wanted[i];
        EXPECT(fabs(error) < 1e-3, "x[%d] is off by %g", (int)i, error);
    }
    return status;
}

TEST("a Krylov method either solves a rescaled system or fails, and with Jacobi CG solves it")
{
    ROUNDS(round, 120) {
        ferry_method method = (ferry_method)(round % 3);
        bool has_jacobi = random_below(2);
        int64_t scaled = method == FERRY_CG ? 2 : random_below(3); /* the rows, the columns, or both */
        double rows[3], columns[3];
        for (int k = 0; k < 3; k++) {
            double unit = pow(10, 12 * random_real());
            rows[k] = scaled == 1 ? 1 : unit;
            columns[k] = scaled == 0 ? 1 : unit;
        }
        ferry_status status = solve_in_blocks(OPTIONS(.method = method, .jacobi = has_jacobi),
                                              !has_jacobi && random_below(2), rows, columns);
        EXPECT(status == FERRY_OK || !has_jacobi || method != FERRY_CG, "round %d: %s", round,
               ferry_last_error());
    }
}

TEST("rows that weigh little in both the plain and the scaled residual are not overlooked")
{
    ROUNDS(round, 10)
        (void)solve_in_blocks(OPTIONS(.method = FERRY_GMRES), round % 2, (double[]){1e3, 1e-9, 1},
                              (double[]){1e-9, 1e-6, 1e-3});
}

TEST("a Krylov method goes on until a small part that the rest does not drive is solved too")
{
    ROUNDS(round, 18) {
        host_matrix matrix = stencil(12, 0, 0);
        double *wanted = random_reals(144), unit = pow(10, -5 - (double)random_below(10));
        for (int64_t row = 0; row < 144; row++) {
            wanted[row] = (2 + wanted[row]) * (row < 72 ? 1 : unit);
            for (int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++) {
                matrix.values[k] *= (row < 72) == (matrix.indices[k] < 72);
                matrix.values[k] += row < 72 && matrix.indices[k] == row ? 4 : 0;
            }
        }
        ferry_array *x = zeros(FERRY_F64, SHAPE(144));
        OK(ferry_solve(x,
                       solver_for(upload_matrix(matrix, FERRY_F64),
                                  OPTIONS(.method = (ferry_method)(round % 3), .jacobi = round % 2)),
                       array_of(FERRY_F64, SHAPE(144), host_product(matrix, wanted))));
        const double *found = values_of(x);
        for (int i = 0; i < 144; i++)
            NEAR(found[i], wanted[i], 1e-4);
    }
}

TEST("a penalty of 1e30 on the boundary does not hide the equations inside")
{
    for (int method = FERRY_CG; method <= FERRY_GMRES; method++) {
        host_matrix matrix = stencil(9, 0, 0);
        double *wanted = random_reals(matrix.rows);
        for (int64_t row = 0; row < 9; row++)
            for (int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++)
                matrix.values[k] += matrix.indices[k] == row ? 1e30 : 0;
        ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows),
                    *b = array_of(FERRY_F64, 1, &matrix.rows, host_product(matrix, wanted));
        ferry_csr *a = upload_matrix(matrix, FERRY_F64);
        OK(ferry_solve(x, solver_for(a, OPTIONS(.method = (ferry_method)method, .jacobi = true)), b));
        for (int64_t i = 0; i < matrix.rows; i++)
            CHECK(fabs(values_of(x)[i] - wanted[i]) < 1e-4);
        OK(ferry_fill(x, 0));
        FAILS(FERRY_ERR_NOT_CONVERGED, "differ greatly in size",
              ferry_solve(x, solver_for(a, OPTIONS(.method = (ferry_method)method, .max_iterations = 3)), b));
    }
}

TEST("constant_null_space fails on a matrix that has none")
{
    host_matrix matrix = stencil(6, 0, 0);
    ferry_array *b = array_of(FERRY_F64, SHAPE(36), random_reals(36));
    for (int method = FERRY_CG; method <= FERRY_GMRES; method++)
        FAILS(FERRY_ERR_NOT_CONVERGED, "may not sum to zero",
              ferry_solve(zeros(FERRY_F64, SHAPE(36)),
                          solver_for(upload_matrix(matrix, FERRY_F64),
                                     OPTIONS(.method = (ferry_method)method, .constant_null_space = true)),
                          b));
}
