/* Tests Newton's method on Bratu's problem, whose solutions are published, and on functions that need its
 * line search. */
#include "support/solvers.h"

#define NEWTON(...) (&(ferry_newton_options){.size = sizeof(ferry_newton_options), __VA_ARGS__})

/** -laplace(u) = lambda exp(u) in the unit interval or square, with u = 0 on the boundary. */
typedef struct {
    double lambda;
    ferry_solver *laplace;
    ferry_array *work, *slope;
    int linearized;
} bratu;

static ferry_status bratu_residual(ferry_array *f, const ferry_array *u, void *user)
{
    bratu *problem = user;
    OK(ferry_poisson_apply(f, problem->laplace, u));
    OK(ferry_unary(problem->work, FERRY_EXP, u));
    return ferry_axpy(f, -problem->lambda, problem->work);
}

static ferry_status bratu_linearize(const ferry_array *u, void *user)
{
    bratu *problem = user;
    problem->linearized++;
    return ferry_unary(problem->slope, FERRY_EXP, u);
}

static ferry_status bratu_jacobian(ferry_array *y, const ferry_array *v, void *user)
{
    bratu *problem = user;
    OK(ferry_poisson_apply(y, problem->laplace, v));
    OK(ferry_binary(problem->work, FERRY_MULTIPLY, problem->slope, v));
    return ferry_axpy(y, -problem->lambda, problem->work);
}

static ferry_status bratu_precondition(ferry_array *y, const ferry_array *x, void *user)
{
    return ferry_poisson_precondition(y, ((bratu *)user)->laplace, x);
}

static ferry_solver *bratu_solver(bratu *problem, ferry_array *u, const ferry_newton_options *newton,
                                  bool replays)
{
    double h = 1 / (double)ferry_array_shape(u)[0];
    ferry_poisson equation = {.size = sizeof equation,
                              .spacing = {h, h},
                              .low = {FERRY_DIRICHLET, FERRY_DIRICHLET},
                              .high = {FERRY_DIRICHLET, FERRY_DIRICHLET},
                              .method = FERRY_POISSON_MULTIGRID};
    ferry_solver *solver;
    OK(ferry_solver_create_poisson(&solver, u, &equation, NULL));
    problem->laplace = kept_solver(solver);
    problem->work = zeros(FERRY_F64, ferry_array_ndim(u), ferry_array_shape(u));
    problem->slope = zeros(FERRY_F64, ferry_array_ndim(u), ferry_array_shape(u));
    OK(ferry_solver_create_newton(&solver, bratu_residual, u, newton,
                                  OPTIONS(.precondition = bratu_precondition, .user = problem,
                                          .replay_callbacks = replays, .max_iterations = 60)));
    return kept_solver(solver);
}

static double middle_of(const ferry_array *u)
{
    return values_of(u)[ferry_array_size(u) / 2];
}

/* In one dimension, u(1/2) = 2 log cosh(theta / 4), where theta = sqrt(2 lambda) cosh(theta / 4) (Gelfand,
 * 1963). */
TEST("Newton's method finds both solutions of Bratu's problem in one dimension")
{
    static const double thetas[] = {1.5171645990507544, 10.938702772122106};
    ferry_array *u = zeros(FERRY_F64, SHAPE(401));
    bratu problem = {.lambda = 1};
    ferry_solver *solver = bratu_solver(&problem, u, NULL, false);
    for (int branch = 0; branch < 2; branch++) {
        NEAR(thetas[branch], sqrt(2) * cosh(thetas[branch] / 4), 1e-14);
        OK(ferry_binary_scalar(u, FERRY_MULTIPLY, u,
                               28)); /* the first solution, enlarged, is a guess for the second */
        OK(ferry_solve(u, solver, NULL));
        NEAR(middle_of(u), 2 * log(cosh(thetas[branch] / 4)), 2e-5);
    }
}

/* For lambda = 6 in the square, u(1/2, 1/2) is 0.7971. There is no solution above lambda = 6.8081. */
TEST("in two dimensions it converges in a few steps, by differences or a Jacobian, and says when there is no "
     "solution")
{
    for (int variant = 0; variant < 4; variant++) {
        ferry_array *u = zeros(FERRY_F64, SHAPE(63, 63));
        bratu problem = {.lambda = 6};
        ferry_solver *solver = bratu_solver(
            &problem, u,
            variant % 2 ? NEWTON(.linearize = bratu_linearize, .jacobian = bratu_jacobian) : NULL,
            variant >= 2);
        uint64_t before = allocations();
        OK(ferry_solve(u, solver, NULL));
        EQUAL(allocations(), before);
        NEAR(middle_of(u), 0.7971, 1e-3);
        ferry_solver_result result = result_of(solver);
        CHECK(result.iterations <= 6 && result.inner_iterations <= 25 && result.relative_residual <= 1e-8);
        EQUAL(problem.linearized, variant % 2 ? result.iterations : 0);
        if (variant == 3) {
            problem.lambda = 7;
            OK(ferry_solver_recapture(solver));
            FAILS(FERRY_ERR_NOT_CONVERGED, "no step made the residual smaller, with a relative residual of",
                  ferry_solve(u, solver, NULL));
        }
    }
}

static ferry_status of_each(ferry_array *f, const ferry_array *x, void *function)
{
    return ferry_unary(f, *(ferry_function *)function, x);
}

TEST("the line search rescues steps that overshoot or leave the function's domain, in both precisions")
{
    for (ferry_dtype dtype = FERRY_F32; dtype <= FERRY_F64; dtype++) {
        ferry_function function = FERRY_ATAN;
        ferry_array *x = VECTOR(dtype, 10, 10, 10), *b = VECTOR(dtype, 0.5, 0.5, 0.5);
        ferry_solver *solver;
        OK(ferry_solver_create_newton(&solver, of_each, x, NULL, OPTIONS(.user = &function)));
        OK(ferry_solve(x, kept_solver(solver), b));
        NEAR(values_of(x)[1], tan(0.5), 1e-4);
        function = FERRY_LOG;
        OK(ferry_solve(x = VECTOR(dtype, 90, 50, 70), solver, b));
        NEAR(values_of(x)[1], exp(0.5), 1e-4);
        FAILS(FERRY_ERR_NOT_CONVERGED, "cannot start", ferry_solve(x = VECTOR(dtype, 1, -1, 1), solver, b));
        VALUES(x, 1, -1, 1);
        EQUAL(result_of(solver).stop, FERRY_STOP_NOT_FINITE);
    }
}

TEST("a Newton solver keeps to max_steps, and refuses what it cannot do")
{
    ferry_function function = FERRY_EXP;
    ferry_array *x = VECTOR(FERRY_F64, 9);
    ferry_solver *solver;
    FAILS(FERRY_ERR_ARGUMENT, "no fixed_count",
          ferry_solver_create_newton(&solver, of_each, x, NULL,
                                     OPTIONS(.fixed_count = true, .max_iterations = 1)));
    FAILS(FERRY_ERR_ARGUMENT, "needs `linearize`",
          ferry_solver_create_newton(&solver, of_each, x, NEWTON(.jacobian = of_each), NULL));
    CHECK(!solver);
    OK(ferry_solver_create_newton(&solver, of_each, x, NEWTON(.max_steps = 3), OPTIONS(.user = &function)));
    FAILS(FERRY_ERR_NOT_CONVERGED, "in 3 steps: it reached max_steps",
          ferry_solve(x, kept_solver(solver), NULL));
    NEAR(item_of(x), 6, 1e-5); /* each step for exp(x) = 0 subtracts 1 */
    OK(ferry_capture_begin(ctx));
    FAILS(FERRY_ERR_ARGUMENT, "cannot be captured", ferry_solve(x, solver, NULL));
    (void)ferry_capture_end(NULL, ctx);
}

static ferry_status backward_euler(ferry_array *y, const ferry_array *u, void *user)
{
    (void)user;
    OK(ferry_binary_scalar(y, FERRY_POWER, u, 3));
    OK(ferry_binary_scalar(y, FERRY_SUBTRACT, y, 2));
    OK(ferry_binary_scalar(y, FERRY_MULTIPLY, y, 0.5));
    return ferry_add(y, y, u);
}

TEST("implicit steps of u' = 2 - u^3 keep converging at its steady state, where only rounding is left")
{
    for (ferry_dtype dtype = FERRY_F32; dtype <= FERRY_F64; dtype++) {
        ferry_array *u = array_of(dtype, SHAPE(3), (double[]){1, 0.3, 2}), *before = zeros(dtype, SHAPE(3));
        ferry_solver *solver;
        OK(ferry_solver_create_newton(&solver, backward_euler, u, NULL, NULL));
        kept_solver(solver);
        for (int step = 0; step < 50; step++) {
            OK(ferry_copy(before, u));
            OK(ferry_solve(u, solver, before));
        }
        CHECK(fabs(values_of(u)[1] - cbrt(2)) < (dtype == FERRY_F32 ? 1e-5 : 1e-13));
    }
}
