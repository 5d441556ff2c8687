/* Poisson's equation in the unit square or cube, for a solution that is known. It prints the error, which
 * falls with the square of the spacing, and the residual. */
#include <ferry/ferry.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(problem);

enum { PERIODIC, DIRICHLET, NEUMANN };

typedef struct {
    double value, curvature;
} factor;

/* The solution is a product of this function of each coordinate. It is no single Fourier mode, which would be
 * too easy. */
static inline factor factor_at(int boundary, double x)
{
    const double pi = 3.14159265358979323846;
    double wave = boundary == PERIODIC ? 2 * pi : pi, s = sin(wave * x), c = cos(wave * x);
    factor walls = {exp(x) * s, exp(x) * ((1 - pi * pi) * s + 2 * pi * c)};
    factor others = {exp(c), wave * wave * (s * s - c) * exp(c)};
    return boundary == DIRICHLET ? walls : others;
}

FERRY_KERNEL(pose, cell, FERRY_OUT(double, exact), FERRY_OUT(double, f), FERRY_VALUE(int64_t, size),
             FERRY_VALUE(int, dimensions), FERRY_VALUE(int, boundary))
{
    double product = 1, laplacian = 0;
    for (int64_t axis = 0, rest = cell; axis < dimensions; axis++, rest /= size) {
        factor along = factor_at(boundary, ((double)(rest % size) + 0.5) / (double)size);
        laplacian = laplacian * along.value + product * along.curvature;
        product *= along.value;
    }
    exact[cell] = product;
    f[cell] = -laplacian;
}

FERRY_KERNELS_END(problem);

typedef struct {
    int64_t size, dimensions;
    int boundary, method;
    bool json;
} settings;

static const char *const boundaries[] = {"periodic", "dirichlet", "neumann", NULL};
static const char *const methods[] = {"fft", "multigrid", NULL};

static double reduced(ferry_reduction reduction, const ferry_array *a)
{
    ferry_array *result;
    double value;
    FERRY_CHECK(ferry_zeros(&result, ferry_array_context(a), FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_reduce(result, reduction, a, FERRY_ALL_AXES));
    FERRY_CHECK(ferry_item(&value, result));
    ferry_release(result);
    return value;
}

static void remove_mean(ferry_array *a)
{
    FERRY_CHECK(
        ferry_binary_scalar(a, FERRY_SUBTRACT, a, reduced(FERRY_SUM, a) / (double)ferry_array_size(a)));
}

static ferry_solver *make_solver(const settings *given, const ferry_array *like)
{
    static const ferry_boundary sides[] = {FERRY_PERIODIC, FERRY_DIRICHLET, FERRY_NEUMANN};
    ferry_poisson equation = {.size = sizeof equation,
                              .method = given->method ? FERRY_POISSON_MULTIGRID : FERRY_POISSON_FFT};
    for (int axis = 0; axis < given->dimensions; axis++) {
        equation.spacing[axis] = 1 / (double)given->size;
        equation.low[axis] = equation.high[axis] = sides[given->boundary];
    }
    ferry_solver *solver;
    FERRY_CHECK(ferry_solver_create_poisson(&solver, like, &equation, NULL));
    return solver;
}

static void run(const settings *given, ferry_context *ctx)
{
    ferry_array *u, *f, *exact, *work;
    ferry_array **grids[] = {&u, &f, &exact, &work};
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++)
        FERRY_CHECK(ferry_zeros(grids[i], ctx, FERRY_F64, (int)given->dimensions,
                                (int64_t[]){given->size, given->size, given->size}));
    FERRY_CHECK(ferry_launch(pose, ferry_each_element(f), exact, f, given->size, (int)given->dimensions,
                             given->boundary));
    if (given->boundary != DIRICHLET) { /* without a wall to hold it, u is known only up to a constant */
        remove_mean(exact);
        remove_mean(f);
    }

    ferry_solver *solver = make_solver(given, u);
    ferry_timing solve;
    {
        FERRY_TIMED_REGION(solve, ctx, "solve");
        FERRY_CHECK(ferry_solve(u, solver, f));
    }
    ferry_solver_result result = {.size = sizeof result};
    FERRY_CHECK(ferry_solver_get_result(&result, solver));

    FERRY_CHECK(ferry_poisson_apply(work, solver, u));
    FERRY_CHECK(ferry_axpy(work, -1, f));
    double residual = reduced(FERRY_NORM, work) / fmax(reduced(FERRY_NORM, f), 1e-300);
    FERRY_CHECK(ferry_binary(work, FERRY_SUBTRACT, u, exact));
    FERRY_CHECK(ferry_unary(work, FERRY_ABS, work));
    printf(given->json ? "{\"iterations\": %d, \"relative_residual\": %.6g, \"max_error\": %.9g, "
                         "\"seconds\": %.6g, \"backend\": \"%s\"}\n"
                       : "iterations %d, relative residual %.2g, largest error %.3g; %.3g s on %s\n",
           (int)result.iterations, residual, reduced(FERRY_MAX, work), solve.elapsed,
           ferry_backend_name(ctx));

    ferry_solver_free(solver);
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++)
        ferry_release(*grids[i]);
}

static bool read_choice(int *out, const char *const *names, const char *word)
{
    for (*out = 0; word && names[*out]; ++*out)
        if (strcmp(word, names[*out]) == 0)
            return true;
    return false;
}

static bool read_number(int64_t *out, int64_t most, const char *word)
{
    char *end;
    return word && (*out = strtoll(word, &end, 10)) >= 1 && *out <= most && !*end;
}

static bool read_flags(settings *out, char **flag)
{
    bool is_valid = true;
    for (; is_valid && *flag; flag += is_valid) {
        if (strcmp(*flag, "--json") == 0)
            out->json = true;
        else if (strcmp(*flag, "--size") == 0)
            is_valid = read_number(&out->size, INT32_MAX, *++flag);
        else if (strcmp(*flag, "--dimensions") == 0)
            is_valid = read_number(&out->dimensions, 3, *++flag);
        else if (strcmp(*flag, "--boundary") == 0)
            is_valid = read_choice(&out->boundary, boundaries, *++flag);
        else
            is_valid = strcmp(*flag, "--method") == 0 && read_choice(&out->method, methods, *++flag);
    }
    return is_valid;
}

int main(int argc, char **argv)
{
    settings given = {.size = 128, .dimensions = 2};
    if (argc < 1 || !read_flags(&given, argv + 1)) {
        (void)fputs("Usage: poisson [--json] [--size 128] [--dimensions 2|3|1] [--boundary "
                    "periodic|dirichlet|neumann]\n"
                    "               [--method fft|multigrid]\n",
                    stderr);
        return 2;
    }
    ferry_context *ctx;
    FERRY_CHECK(ferry_open(&ctx, NULL));
    run(&given, ctx);
    ferry_close(ctx);
    return EXIT_SUCCESS;
}
