/* Benchmarks of the Poisson solver, beside plain CG. bench/field_peers.py has the same work in other
 * libraries. Usage: fields BACKEND SQUARE_SIDE CUBE_SIDE */
#include "grid_kernels.h"
#include "measure.h"

#include <stdlib.h>

static ferry_context *ctx;
static ferry_array *u, *f;
static ferry_solver *solver;

static void solve(void)
{
    FERRY_CHECK(ferry_solve(u, solver, f));
}

static void clear(void)
{
    FERRY_CHECK(ferry_fill(u, 0));
}

static double check(void)
{
    return sum_of_squares(u);
}

/* Measure `solver`, and free it. Its iterations get a row of their own. */
static void measure_solver(const char *what, const char *how, int calls)
{
    char name[100], count_name[120];
    (void)snprintf(name, sizeof name, "%s %lld%s%s", what, (long long)ferry_array_shape(u)[0],
                   ferry_array_ndim(u) == 2 ? "²" : "³", how);
    MEASURE(ctx, {name, solve, calls, clear, check});
    ferry_solver_result result = {.size = sizeof result};
    (void)snprintf(count_name, sizeof count_name, "iterations of %s", name);
    if (ferry_solver_get_result(&result, solver) == FERRY_OK)
        print_row(count_name, 0, 0, result.iterations);
    ferry_solver_free(solver);
}

static void create(ferry_boundary sides, ferry_poisson_method method)
{
    ferry_poisson equation = {.size = sizeof equation,
                              .low = {sides, sides, sides},
                              .high = {sides, sides, sides},
                              .method = method};
    FERRY_CHECK(ferry_solver_create_poisson(&solver, u, &equation, NULL));
}

static ferry_status apply(ferry_array *y, const ferry_array *x, void *poisson)
{
    return ferry_poisson_apply(y, poisson, x);
}

static void measure_cg(void)
{
    create(FERRY_DIRICHLET, FERRY_POISSON_MULTIGRID);
    ferry_solver *poisson = solver;
    ferry_solver_options options = {.size = sizeof options, .replay_callbacks = true, .user = poisson};
    FERRY_CHECK(ferry_solver_create_matrix_free(&solver, apply, u, &options));
    measure_solver("walls", " by CG", 1);
    ferry_solver_free(poisson);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("Usage: fields BACKEND SQUARE_SIDE CUBE_SIDE\n", stderr);
        return 2;
    }
    FERRY_CHECK(ferry_open(&ctx, argv[1]));
    for (int ndim = 2; ndim <= 3; ndim++) {
        int64_t side = strtoll(argv[ndim], NULL, 10);
        u = scrambled(ctx, ndim, (int64_t[]){side, side, side}, 1);
        f = scrambled(ctx, ndim, (int64_t[]){side, side, side}, 0);
        create(FERRY_PERIODIC, FERRY_POISSON_FFT);
        measure_solver("periodic", "", 10);
        create(FERRY_DIRICHLET, FERRY_POISSON_FFT);
        measure_solver("walls", ", FFT", 10);
        create(FERRY_DIRICHLET, FERRY_POISSON_MULTIGRID);
        measure_solver("walls", ", multigrid", 1);
        if (strcmp(ferry_backend_name(ctx), "cuda") == 0)
            measure_cg();
        ferry_release(u);
        ferry_release(f);
    }
    ferry_close(ctx);
    return EXIT_SUCCESS;
}
