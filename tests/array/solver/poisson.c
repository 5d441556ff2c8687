/* Tests the Poisson solver against a plain loop over its stencil, and against solutions that are known. */
#include "support/layouts.h"
#include "support/solvers.h"

/** An equation with its arrays on the host. */
typedef struct {
    dimensions of;
    ferry_poisson equation;
    double *a, *c; /* or NULL */
} problem;

static problem problem_on(int ndim, const int64_t *shape, ferry_boundary sides, ferry_poisson_method method)
{
    return (problem){.of = dimensions_of(ndim, shape),
                     .equation = {.size = sizeof(ferry_poisson),
                                  .spacing = {1, 1, 1},
                                  .low = {sides, sides, sides},
                                  .high = {sides, sides, sides},
                                  .method = method}};
}

static ferry_array *cells_of(const problem *p, ferry_dtype dtype, const double *values)
{
    return values ? array_of(dtype, p->of.ndim, p->of.shape, values) : zeros(dtype, p->of.ndim, p->of.shape);
}

static ferry_solver *solver_of(problem *p, ferry_dtype dtype, const ferry_solver_options *options)
{
    ferry_solver *solver;
    p->equation.coefficient = p->a ? cells_of(p, dtype, p->a) : NULL;
    p->equation.shifts = p->c ? cells_of(p, dtype, p->c) : NULL;
    OK(ferry_solver_create_poisson(&solver, cells_of(p, dtype, NULL), &p->equation, options));
    return kept_solver(solver);
}

/* The flow out of cell i through one face. Beyond a wall lies a ghost cell, which mirrors it. */
static double outflow(const problem *p, const double *u, int64_t i, int axis, int direction)
{
    int64_t stride = 1, cells = p->of.shape[axis];
    for (int d = axis + 1; d < p->of.ndim; d++)
        stride *= p->of.shape[d];
    int64_t at = i / stride % cells, other = i + ((at + direction + cells) % cells - at) * stride;
    ferry_boundary side = (direction < 0 ? p->equation.low : p->equation.high)[axis];
    bool is_wall = side != FERRY_PERIODIC && (at + direction < 0 || at + direction == cells);
    double beyond = !is_wall ? u[other] : side == FERRY_DIRICHLET ? -u[i] : u[i];
    double a = !p->a ? 1 : is_wall ? p->a[i] : 2 / (1 / p->a[i] + 1 / p->a[other]);
    return a * (u[i] - beyond) / pow(p->equation.spacing[axis], 2);
}

static double *product_by_loop(const problem *p, const double *u)
{
    double *f = scratch((size_t)p->of.size * sizeof *f);
    for (int64_t i = 0; i < p->of.size; i++) {
        f[i] = (p->equation.shift + (p->c ? p->c[i] : 0)) * u[i];
        for (int axis = 0; axis < p->of.ndim; axis++)
            f[i] += outflow(p, u, i, axis, -1) + outflow(p, u, i, axis, 1);
    }
    return f;
}

static double distance(const double *found, const double *wanted, int64_t count)
{
    double error = 0, square = DBL_MIN;
    for (int64_t i = 0; i < count; i++)
        error += pow(found[i] - wanted[i], 2), square += pow(wanted[i], 2);
    return sqrt(error / square);
}

static double *without_mean(double *values, int64_t count)
{
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (int64_t i = 0; i < count; i++)
        values[i] -= mean;
    return values;
}

static double *random_positives(int64_t count)
{
    double *values = random_reals(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)exp(values[i]);
    return values;
}

static problem random_problem(ferry_poisson_method method)
{
    int64_t shape[] = {1 + random_below(14), 1 + random_below(14), 1 + random_below(14)};
    problem p = problem_on(1 + (int)random_below(3), shape, FERRY_PERIODIC, method);
    bool is_general = method == FERRY_POISSON_MULTIGRID;
    for (int d = 0; d < 3; d++) {
        p.equation.spacing[d] = exp(random_real());
        p.equation.low[d] = p.equation.high[d] = (ferry_boundary)random_below(3);
        if (is_general && p.equation.low[d] != FERRY_PERIODIC)
            p.equation.high[d] = (ferry_boundary)(1 + random_below(2));
    }
    p.equation.shift = random_below(3) ? 0 : exp(random_real());
    p.a = is_general && random_below(2) ? random_positives(p.of.size) : NULL;
    p.c = is_general && !random_below(4) ? random_positives(p.of.size) : NULL;
    return p;
}

TEST("both methods recover a random solution, for any shape, spacing, sides and coefficients")
{
    ROUNDS(round, 160) {
        problem p = random_problem(round % 2 ? FERRY_POISSON_FFT : FERRY_POISSON_MULTIGRID);
        ferry_dtype dtype = round % 8 < 2 ? FERRY_F32 : FERRY_F64;
        ferry_solver *solver = solver_of(&p, dtype, OPTIONS(.rtol = dtype == FERRY_F32 ? 1e-5 : 1e-12));
        double *wanted = without_mean(random_reals(p.of.size), p.of.size), *f = product_by_loop(&p, wanted);
        exact *none = exact_zeros(p.of.size);
        ferry_array *u = scattered(dtype, p.of, none), *product = scattered(dtype, p.of, none);
        OK(ferry_poisson_apply(product, solver, cells_of(&p, dtype, wanted)));
        CHECK(distance(values_of(product), f, p.of.size) < (dtype == FERRY_F32 ? 1e-6 : 1e-14));
        OK(ferry_solve(u, solver, product));
        EXPECT(distance(values_of(u), wanted, p.of.size) < (dtype == FERRY_F32 ? 2e-3 : 1e-9),
               "round %d is off by %g", round, distance(values_of(u), wanted, p.of.size));
    }
}

static int iterations_for(problem p)
{
    ferry_solver *solver = solver_of(&p, FERRY_F64, NULL);
    double *f = random_reals(p.of.size);
    for (int64_t i = 0; i < p.of.size; i++)
        f[i] += sin(5.0 * (double)i / (double)p.of.size);
    ferry_array *u = cells_of(&p, FERRY_F64, NULL);
    OK(ferry_solve(u, solver, cells_of(&p, FERRY_F64, without_mean(f, p.of.size))));
    CHECK(distance(product_by_loop(&p, values_of(u)), f, p.of.size) <= 1.01e-8);
    return result_of(solver).iterations;
}

TEST("multigrid reaches 1e-8 in at most 12 iterations, whatever the size, the sides and the spacings")
{
    static const int64_t shapes[][4] = {{1, 2049},    {2, 128, 128},   {2, 129, 257},  {2, 3, 1100},
                                        {2, 101, 67}, {3, 33, 33, 33}, {3, 17, 40, 23}};
    ROUNDS(round, 4 * (int)COUNT_OF(shapes)) {
        const int64_t *shape = shapes[round / 4];
        problem p =
            problem_on((int)shape[0], shape + 1, (ferry_boundary)(round % 3), FERRY_POISSON_MULTIGRID);
        if (round % 4 == 3)
            p.equation.spacing[0] = 0.07, p.equation.spacing[2] = 1.4;
        int iterations = iterations_for(p);
        EXPECT(iterations <= 12, "round %d took %d", round, iterations);
    }
}

TEST("multigrid converges where the coefficient jumps by 10^4, in a disc or as a chequerboard")
{
    enum { SIDE = 75 };
    for (int pattern = 0; pattern < 3; pattern++) {
        problem p = problem_on(SHAPE(SIDE, SIDE), FERRY_DIRICHLET, FERRY_POISSON_AUTO);
        p.a = random_reals(p.of.size);
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                p.a[i * SIDE + j] = pattern == 2                 ? ((i / 13 + j / 13) % 2 ? 1e4 : 1)
                                    : hypot(i - 35, j - 40) > 20 ? 1
                                    : pattern                    ? 1e4
                                                                 : 1e-4;
        int iterations = iterations_for(p);
        EXPECT(iterations <= (pattern == 2 ? 60 : 15), "pattern %d took %d", pattern, iterations);
    }
}

/* u = exp(x) cos(2 y) and a = 1 + x on the unit square, with u given at x = 0 and y = 1, and its derivative
 * on the other sides. */
static double error_with_boundary_values(int64_t n)
{
    problem p = problem_on(SHAPE(n, n), FERRY_DIRICHLET, FERRY_POISSON_AUTO);
    double h = p.equation.spacing[0] = p.equation.spacing[1] = 1 / (double)n;
    p.equation.high[0] = p.equation.low[1] = FERRY_NEUMANN;
    p.equation.shift = 2;
    double *wanted = random_reals(n * n), *f = random_reals(n * n), *left = random_reals(n),
           *right = random_reals(n), *top = random_reals(n);
    p.a = random_reals(n * n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            double x = ((double)i + 0.5) * h, y = ((double)j + 0.5) * h;
            p.a[i * n + j] = 1 + x;
            wanted[i * n + j] = exp(x) * cos(2 * y);
            f[i * n + j] = (3 * (1 + x) - 1 + 2) * wanted[i * n + j];
            left[j] = cos(2 * y), right[j] = exp(1) * cos(2 * y) * 2 / (2 - h / 2), top[i] = exp(x) * cos(2);
        }
    ferry_solver *solver = solver_of(&p, FERRY_F64, OPTIONS(.rtol = 1e-11));
    ferry_array *u = cells_of(&p, FERRY_F64, NULL), *b = cells_of(&p, FERRY_F64, f);
    OK(ferry_poisson_add_boundary(b, solver, 0, FERRY_LOW_SIDE, array_of(FERRY_F64, SHAPE(n), left)));
    OK(ferry_poisson_add_boundary(b, solver, 0, FERRY_HIGH_SIDE, array_of(FERRY_F64, SHAPE(n), right)));
    OK(ferry_poisson_add_boundary(b, solver, 1, FERRY_LOW_SIDE, zeros(FERRY_F64, 0, NULL)));
    OK(ferry_poisson_add_boundary(b, solver, 1, FERRY_HIGH_SIDE, array_of(FERRY_F64, SHAPE(n), top)));
    OK(ferry_solve(u, solver, b));
    return distance(values_of(u), wanted, n * n);
}

TEST("with boundary values, mixed sides and a varying coefficient, the error falls with the square of the "
     "spacing")
{
    NEAR(error_with_boundary_values(21) / error_with_boundary_values(63), 9, 0.03);
}

TEST("the FFT takes a negative shift, and a singular solve ignores the mean of f")
{
    for (ferry_boundary sides = FERRY_PERIODIC; sides <= FERRY_NEUMANN; sides++) {
        problem p = problem_on(SHAPE(9, 12), sides, FERRY_POISSON_AUTO);
        p.equation.shift = -1.2345;
        double *f = random_reals(p.of.size);
        ferry_array *u = cells_of(&p, FERRY_F64, f);
        OK(ferry_solve(u, solver_of(&p, FERRY_F64, NULL), u));
        CHECK(distance(product_by_loop(&p, values_of(u)), f, p.of.size) < 1e-11);
    }
    for (ferry_poisson_method method = FERRY_POISSON_FFT; method <= FERRY_POISSON_MULTIGRID; method++) {
        problem p = problem_on(SHAPE(7, 9), FERRY_NEUMANN, method);
        ferry_array *u = cells_of(&p, FERRY_F64, random_reals(p.of.size)), *f = cells_of(&p, FERRY_F64, NULL),
                    *norm = zeros(FERRY_F64, 0, NULL);
        OK(ferry_fill(f, 0.1));
        OK(ferry_solve(u, solver_of(&p, FERRY_F64, NULL), f));
        OK(ferry_norm(norm, u));
        CHECK(item_of(norm) < 1e-14);
    }
}

TEST("an update takes a new shift, and the coefficient's new values")
{
    for (int kind = 0; kind < 3; kind++) {
        problem p =
            problem_on(SHAPE(11, 10), FERRY_PERIODIC, kind ? FERRY_POISSON_MULTIGRID : FERRY_POISSON_FFT);
        p.a = kind == 2 ? random_positives(p.of.size) : NULL;
        ferry_solver *solver = solver_of(&p, FERRY_F64, NULL);
        if (p.a)
            OK(ferry_to_device((ferry_array *)p.equation.coefficient, p.a = random_positives(p.of.size),
                               8 * (size_t)p.of.size));
        OK(ferry_poisson_update(solver, p.equation.shift = 0.3));
        double *f = random_positives(p.of.size);
        ferry_array *u = cells_of(&p, FERRY_F64, NULL);
        OK(ferry_solve(u, solver, cells_of(&p, FERRY_F64, f)));
        CHECK(distance(product_by_loop(&p, values_of(u)), f, p.of.size) < 1e-8);
    }
}

TEST("a solve allocates nothing; multigrid checks once an iteration, and the report shows its iterations")
{
    OK(ferry_enable_tags("ferry.solver"));
    ferry_profile_reset();
    for (ferry_poisson_method method = FERRY_POISSON_FFT; method <= FERRY_POISSON_MULTIGRID; method++) {
        problem p = problem_on(SHAPE(40, 30), FERRY_DIRICHLET, method);
        ferry_solver *solver = solver_of(&p, FERRY_F64, NULL);
        ferry_array *u = cells_of(&p, FERRY_F64, NULL), *f = cells_of(&p, FERRY_F64, random_reals(p.of.size));
        ferry_counter *counted = counter();
        uint64_t before = allocations();
        OK(ferry_solve(u, solver, f));
        uint64_t checks = ferry_counter_count(counted, ALL_KINDS);
        EQUAL(allocations(), before);
        ferry_solver_result result = result_of(solver);
        EQUAL(checks, method == FERRY_POISSON_FFT ? 0 : result.iterations + 2);
        if (method == FERRY_POISSON_FFT)
            CHECK(isnan(result.relative_residual));
        else
            EQUAL(number_in(region_row(profile_now(), "ferry.solver.multigrid"), "iterations"),
                  result.iterations);
    }
    CONTAINS(profile_text(FERRY_OUTPUT_DETAILED), "iter/solve");
}

TEST("multigrid gives the host's bits, also as a graph of a fixed count")
{
    ROUNDS(round, 6) {
        problem p = problem_on(2 + round % 2, (int64_t[]){19, 70, 37}, (ferry_boundary)(round % 3),
                               FERRY_POISSON_MULTIGRID);
        p.a = round < 3 ? random_positives(p.of.size) : NULL;
        double *f = random_reals(p.of.size);
        ferry_solver *fixed = solver_of(&p, FERRY_F64, OPTIONS(.fixed_count = true, .max_iterations = 5));
        ferry_array *u = cells_of(&p, FERRY_F64, NULL), *b = cells_of(&p, FERRY_F64, f);
        ferry_graph *graph;
        OK(ferry_capture_begin(ctx));
        OK(ferry_solve(u, fixed, b));
        OK(ferry_capture_end(&graph, ctx));
        ferry_status replayed = ferry_replay(graph);
        ferry_graph_free(graph);
        OK(replayed);
        ferry_context *own = ctx;
        ctx = context_on("host");
        ferry_array *reference = cells_of(&p, FERRY_F64, NULL);
        ferry_status status = ferry_solve(reference, solver_of(&p, FERRY_F64, OPTIONS(.max_iterations = 5)),
                                          cells_of(&p, FERRY_F64, f));
        ctx = own;
        EQUAL(status, FERRY_ERR_NOT_CONVERGED);
        CHECK(memcmp(bytes_in(u), bytes_in(reference), ferry_array_bytes(u)) == 0);
    }
}

static ferry_status by_poisson(ferry_array *y, const ferry_array *x, void *solver)
{
    return ferry_poisson_precondition(y, solver, x);
}

TEST("a cycle or an FFT solve preconditions the Krylov methods for another matrix")
{
    enum { SIDE = 60 };
    ROUNDS(round, 6) {
        problem p = problem_on(SHAPE(SIDE, SIDE), FERRY_DIRICHLET,
                               round < 3 ? FERRY_POISSON_FFT : FERRY_POISSON_MULTIGRID);
        ferry_method method = (ferry_method)(round % 3);
        host_matrix matrix = stencil(SIDE, method == FERRY_CG ? 0 : 0.03, 0);
        ferry_solver *solver =
            solver_for(upload_matrix(matrix, FERRY_F64),
                       OPTIONS(.method = method, .precondition = by_poisson,
                               .user = solver_of(&p, FERRY_F64, NULL), .replay_callbacks = true));
        ferry_array *x = zeros(FERRY_F64, 1, &matrix.rows),
                    *b = array_of(FERRY_F64, 1, &matrix.rows, random_reals(matrix.rows));
        OK(ferry_solve(x, solver, b));
        CHECK(host_residual(matrix, x, b) <= 1.01e-8 && result_of(solver).iterations <= 20);
    }
}

TEST("an equation that cannot be solved is refused, with the reason")
{
    ferry_solver *solver;
    ferry_array *grid = zeros(FERRY_F64, SHAPE(4, 5));
#define REFUSES(part, ...)                           \
    FAILS(FERRY_ERR_ARGUMENT, part,                  \
          ferry_solver_create_poisson(&solver, grid, \
                                      &(ferry_poisson){.size = sizeof(ferry_poisson), __VA_ARGS__}, NULL))
    REFUSES("axis 1 is periodic on one side only", .low[1] = FERRY_NEUMANN);
    REFUSES("the spacing of axis 0 is -1", .spacing[0] = -1);
    REFUSES("the coefficient or the shifts vary", .method = FERRY_POISSON_FFT, .coefficient = grid);
    REFUSES("one Dirichlet and one Neumann side", .method = FERRY_POISSON_FFT, .low[0] = FERRY_NEUMANN,
            .high[0] = FERRY_DIRICHLET);
    REFUSES("multigrid needs one of at least 0", .method = FERRY_POISSON_MULTIGRID, .shift = -1);
    REFUSES("is f64[5,4], but the grid is f64[4,5]", .shifts = zeros(FERRY_F64, SHAPE(5, 4)));
    FAILS(FERRY_ERR_ARGUMENT, "1 to 3 axes",
          ferry_solver_create_poisson(&solver, zeros(FERRY_F64, SHAPE(2, 0)), NULL, NULL));
    FAILS(FERRY_ERR_ARGUMENT, "take no method",
          ferry_solver_create_poisson(&solver, grid, NULL, OPTIONS(.jacobi = true)));
    OK(ferry_solver_create_poisson(&solver, grid, NULL, NULL));
    FAILS(FERRY_ERR_ARGUMENT, "axis 0 is periodic",
          ferry_poisson_add_boundary(grid, kept_solver(solver), 0, FERRY_LOW_SIDE, grid));
    FAILS(FERRY_ERR_ARGUMENT, "not one of ferry_solver_create_poisson",
          ferry_poisson_update(solver_for(upload_matrix(stencil(2, 0, 0), FERRY_F64), NULL), 0));

    problem p = problem_on(SHAPE(20, 20), FERRY_DIRICHLET, FERRY_POISSON_AUTO);
    p.a = random_reals(p.of.size);
    FAILS(FERRY_ERR_NOT_CONVERGED, "multigrid needs a coefficient above 0",
          ferry_solve(cells_of(&p, FERRY_F64, NULL), solver_of(&p, FERRY_F64, OPTIONS(.max_iterations = 20)),
                      cells_of(&p, FERRY_F64, p.a)));
}

TEST("in f32, multigrid succeeds where rounding stops it, unless a tolerance was asked for")
{
    problem p = problem_on(SHAPE(100, 100), FERRY_DIRICHLET, FERRY_POISSON_MULTIGRID);
    double *wanted = scratch((size_t)p.of.size * sizeof *wanted);
    for (int i = 0; i < 100; i++)
        for (int j = 0; j < 100; j++)
            wanted[100 * i + j] = sin(M_PI * (i + 0.5) / 100) * sin(M_PI * (j + 0.5) / 100);
    ferry_array *f = cells_of(&p, FERRY_F32, product_by_loop(&p, wanted)), *u = cells_of(&p, FERRY_F32, NULL);
    ferry_solver *solver = solver_of(&p, FERRY_F32, NULL);
    OK(ferry_solve(u, solver, f));
    CHECK(distance(values_of(u), wanted, p.of.size) < 1e-5);
    ferry_solver_result result = {.size = sizeof result};
    OK(ferry_solver_get_result(&result, solver));
    CHECK(result.stop == FERRY_STOP_CONVERGED && result.relative_residual > 1e-5);
    OK(ferry_solver_set_tolerances(solver, 1e-5, 0));
    FAILS(FERRY_ERR_NOT_CONVERGED, "rounding", ferry_solve(u, solver, f));
}

TEST("a shift at a resonance is refused, on every kind of side, and one beside it is solved")
{
    ROUNDS(round, 30) {
        problem p = random_problem(FERRY_POISSON_FFT);
        p.equation.shift = 0;
        /* A product of one cosine or sine for each axis is an eigenvector. The loop gives its eigenvalue. */
        double *mode = random_reals(p.of.size), waves[3] = {0};
        exact top = 0, bottom = 0;
        if (p.of.ndim < 1 || p.of.ndim > 3)
            abort();
        for (int d = 0; d < p.of.ndim; d++)
            waves[d] = (double)(random_below(p.of.shape[d]) + (p.equation.low[d] == FERRY_DIRICHLET));
        for (int64_t i = 0; i < p.of.size; i++) {
            mode[i] = 1;
            for (int64_t d = p.of.ndim - 1, rest = i; d >= 0; rest /= p.of.shape[d--]) {
                double angle =
                    M_PI * waves[d] * ((double)(rest % p.of.shape[d]) + 0.5) / (double)p.of.shape[d];
                ferry_boundary side = p.equation.low[d];
                mode[i] *= side == FERRY_PERIODIC  ? cos(2 * angle + 1)
                           : side == FERRY_NEUMANN ? cos(angle)
                                                   : sin(angle);
            }
        }
        const double *product = product_by_loop(&p, mode);
        for (int64_t i = 0; i < p.of.size; i++)
            top += mode[i] * product[i], bottom += mode[i] * mode[i];
        if (top < 1e-9)
            continue;
        ferry_solver *solver = solver_of(&p, FERRY_F64, NULL);
        FAILS(FERRY_ERR_ARGUMENT, "is a resonance", ferry_poisson_update(solver, (double)(-top / bottom)));
        OK(ferry_poisson_update(solver, p.equation.shift = (double)(-top / bottom) * (1 + 1e-4)));
        ferry_array *u = cells_of(&p, FERRY_F64, mode);
        OK(ferry_solve(u, solver, u));
        CHECK(distance(product_by_loop(&p, values_of(u)), mode, p.of.size) < 1e-6);
    }
}

static void free_graph(void *graph)
{
    ferry_graph_free(graph);
}

TEST("a graph refuses to replay a solve whose shift or tolerance has changed since")
{
    for (ferry_poisson_method method = FERRY_POISSON_FFT; method <= FERRY_POISSON_MULTIGRID; method++)
        for (int changes_shift = 0; changes_shift < 2; changes_shift++) {
            problem p = problem_on(SHAPE(8), FERRY_PERIODIC, method);
            p.equation.shift = 1;
            ferry_solver *solver =
                solver_of(&p, FERRY_F64, OPTIONS(.fixed_count = true, .max_iterations = 9));
            ferry_array *u = cells_of(&p, FERRY_F64, NULL), *f = VECTOR(FERRY_F64, 1, 1, 1, 1, 1, 1, 1, 1);
            ferry_graph *graph;
            OK(ferry_capture_begin(ctx));
            OK(ferry_solve(u, solver, f));
            OK(ferry_capture_end(&graph, ctx));
            until_end(graph, free_graph);
            OK(ferry_poisson_update(solver, 1));
            OK(ferry_replay(graph));
            OK(changes_shift ? ferry_poisson_update(solver, 4)
                             : ferry_solver_set_tolerances(solver, 1e-3, 0));
            FAILS(FERRY_ERR_ARGUMENT,
                  changes_shift ? "before ferry_poisson_update" : "before ferry_solver_set",
                  ferry_replay(graph));
        }
}

static ferry_status poisson_operator(ferry_array *y, const ferry_array *x, void *solver)
{
    return ferry_poisson_apply(y, solver, x);
}

TEST("a solver that replays its callbacks follows an update of a Poisson solver that they use")
{
    problem p = problem_on(SHAPE(12), FERRY_DIRICHLET, FERRY_POISSON_FFT);
    ferry_solver *poisson = solver_of(&p, FERRY_F64, NULL), *solver;
    double *f = random_reals(12);
    ferry_array *u = cells_of(&p, FERRY_F64, NULL);
    OK(ferry_solver_create_matrix_free(
        &solver, poisson_operator, u,
        OPTIONS(.user = poisson, .replay_callbacks = true, .fixed_count = true, .max_iterations = 12)));
    OK(ferry_poisson_update(poisson, p.equation.shift = 5));
    OK(ferry_solve(u, kept_solver(solver), cells_of(&p, FERRY_F64, f)));
    CHECK(distance(product_by_loop(&p, values_of(u)), f, 12) < 1e-10);
}

TEST("multigrid does not take a source that a singular system cannot balance for rounding")
{
    problem p = problem_on(SHAPE(30, 30), FERRY_NEUMANN, FERRY_POISSON_MULTIGRID);
    p.c = scratch(900 * sizeof(double));
    double *f = without_mean(random_reals(900), 900);
    for (int i = 0; i < 900; i++)
        f[i] += 1e-4;
    FAILS(FERRY_ERR_NOT_CONVERGED, "set constant_null_space",
          ferry_solve(cells_of(&p, FERRY_F32, NULL), solver_of(&p, FERRY_F32, NULL),
                      cells_of(&p, FERRY_F32, f)));
}
