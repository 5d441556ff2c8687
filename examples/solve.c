/* Solve A x = A 1 from x = 0, for a Matrix Market file or a Poisson matrix.
 * Run it under `ferry run` to see where the time goes and which lines move data. */
#include <ferry/ferry.h>

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CONVERGED = 0, NOT_CONVERGED = 1, BAD_INPUT = 2, GRID = 128 };

static const char usage[] =
    "Usage: solve [FILE.mtx] [--method cg|bicgstab|gmres] [--restart N] [--no-jacobi] [--rtol R]\n"
    "             [--atol A] [--max-iterations N] [--json]\n"
    "Solves A x = A 1 from x = 0, by default with CG, a Jacobi preconditioner and rtol 1e-8.\n"
    "Without a file, A is a Poisson matrix. Exit status: 0 converged, 1 not converged, 2 bad input.\n";

typedef struct {
    const char *path;
    ferry_solver_options solver;
    bool json;
} arguments;

static void require(bool condition, const char *message)
{
    if (!condition) {
        (void)fprintf(stderr, "solve: %s\n", message);
        exit(BAD_INPUT);
    }
}

static void check(ferry_status status)
{
    require(status == FERRY_OK, ferry_last_error());
}

static double number(const char *word)
{
    char *end;
    double value = strtod(word, &end);
    return *end || end == word ? NAN : value;
}

static ferry_method method_named(const char *name)
{
    if (strcmp(name, "cg") == 0)
        return FERRY_CG;
    require(strcmp(name, "bicgstab") == 0 || strcmp(name, "gmres") == 0, "--method is cg, bicgstab or gmres");
    return strcmp(name, "gmres") == 0 ? FERRY_GMRES : FERRY_BICGSTAB;
}

static arguments parse_arguments(int argc, char **argv)
{
    static const struct option flags[] = {{"method", required_argument, NULL, 'm'},
                                          {"rtol", required_argument, NULL, 'r'},
                                          {"atol", required_argument, NULL, 'a'},
                                          {"max-iterations", required_argument, NULL, 'n'},
                                          {"restart", required_argument, NULL, 's'},
                                          {"no-jacobi", no_argument, NULL, 'p'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    arguments given = {.solver = {.size = sizeof given.solver, .jacobi = true, .rtol = 1e-8}};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        double value = flag == 'r' || flag == 'a' || flag == 'n' || flag == 's' ? number(optarg) : 0;
        switch (flag) {
        case 'm': given.solver.method = method_named(optarg); break;
        case 'p': given.solver.jacobi = false; break;
        case 'r':
            require(value > 0 && isfinite(value), "--rtol needs a number above 0");
            given.solver.rtol = value;
            break;
        case 'a':
            require(value > 0 && isfinite(value), "--atol needs a number above 0");
            given.solver.atol = value;
            break;
        case 'n':
        case 's':
            require(value >= 1 && value <= INT32_MAX && value == floor(value),
                    "--max-iterations and --restart need a whole number from 1");
            *(flag == 'n' ? &given.solver.max_iterations : &given.solver.restart) = (int32_t)value;
            break;
        case 'j': given.json = true; break;
        case 'h': (void)fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: require(false, "see `solve --help`");
        }
    }
    require(argc - optind <= 1, "name one file at most");
    given.path = argv[optind];
    return given;
}

/* The five-point Laplacian on a square grid. */
static ferry_csr *poisson_matrix(ferry_context *ctx)
{
    static int32_t offsets[GRID * GRID + 1], columns[5 * GRID * GRID];
    static double values[5 * GRID * GRID];
    int32_t count = 0;
    for (int32_t row = 0; row < GRID * GRID; row++) {
        const int32_t neighbours[] = {row - GRID, row % GRID ? row - 1 : -1, row,
                                      (row + 1) % GRID ? row + 1 : -1, row + GRID};
        for (int k = 0; k < 5; k++)
            if (neighbours[k] >= 0 && neighbours[k] < GRID * GRID) {
                columns[count] = neighbours[k];
                values[count++] = neighbours[k] == row ? 4 : -1;
            }
        offsets[row + 1] = count;
    }
    ferry_csr_arrays arrays = {.size = sizeof arrays,
                               .rows = (int64_t)GRID * GRID,
                               .columns = (int64_t)GRID * GRID,
                               .dtype = FERRY_F64,
                               .index_dtype = FERRY_I32,
                               .nonzeros = count,
                               .row_offsets = offsets,
                               .column_indices = columns,
                               .values = values};
    ferry_csr *matrix;
    check(ferry_csr_create(&matrix, ctx, &arrays));
    return matrix;
}

static ferry_csr *load_matrix(ferry_context *ctx, const char *path)
{
    FERRY_REGION("load", "app");
    if (!path)
        return poisson_matrix(ctx);
    ferry_csr *matrix;
    check(ferry_csr_read(&matrix, ctx, FERRY_F64, path));
    return matrix;
}

/* Set b = A 1 and x = 0, and return |b|. */
static double set_up(ferry_array **x, ferry_array **b, ferry_context *ctx, const ferry_csr *a)
{
    FERRY_REGION("set up", "app");
    ferry_array *norm;
    check(ferry_zeros(x, ctx, FERRY_F64, 1, (int64_t[]){ferry_csr_columns(a)}));
    check(ferry_zeros(b, ctx, FERRY_F64, 1, (int64_t[]){ferry_csr_rows(a)}));
    check(ferry_zeros(&norm, ctx, FERRY_F64, 0, NULL));
    check(ferry_fill(*x, 1));
    check(ferry_spmv(*b, a, *x));
    check(ferry_fill(*x, 0));
    check(ferry_norm(norm, *b));
    double value;
    check(ferry_item(&value, norm));
    ferry_release(norm);
    return value;
}

static ferry_solver_result solve(ferry_array *x, ferry_solver *solver, const ferry_array *b)
{
    FERRY_REGION("solve", "app");
    ferry_status status = ferry_solve(x, solver, b);
    if (status == FERRY_ERR_NOT_CONVERGED)
        (void)fprintf(stderr, "solve: %s\n", ferry_last_error());
    else
        check(status);
    ferry_solver_result result = {.size = sizeof result};
    check(ferry_solver_get_result(&result, solver));
    return result;
}

static void print_json_number(const char *before, double value)
{
    if (isfinite(value))
        printf("%s%.17g", before, value);
    else
        printf("%snull", before);
}

int main(int argc, char **argv)
{
    arguments given = parse_arguments(argc, argv);
    ferry_context *ctx;
    check(ferry_open(&ctx, NULL));
    ferry_csr *a = load_matrix(ctx, given.path);
    ferry_solver *solver;
    check(ferry_solver_create(&solver, a, &given.solver));
    ferry_array *x, *b;
    double rhs_norm = set_up(&x, &b, ctx, a);
    ferry_solver_result result = solve(x, solver, b);

    bool converged = result.stop == FERRY_STOP_CONVERGED;
    if (given.json) {
        printf("{\"backend\": \"%s\", \"rows\": %" PRId64 ", \"nonzeros\": %" PRId64, ferry_backend_name(ctx),
               ferry_csr_rows(a), ferry_csr_nonzeros(a));
        print_json_number(", \"rhs_norm\": ", rhs_norm);
        printf(", \"iterations\": %" PRId32 ", \"converged\": %s", result.iterations,
               converged ? "true" : "false");
        print_json_number(", \"relative_residual\": ", result.relative_residual);
        printf("}\n");
    } else {
        printf("%" PRId64 " rows, %" PRId64 " nonzeros, on %s: %s after %" PRId32
               " iterations, residual %.2e\n",
               ferry_csr_rows(a), ferry_csr_nonzeros(a), ferry_backend_name(ctx),
               converged ? "converged" : "not converged", result.iterations, result.relative_residual);
    }
    ferry_solver_free(solver);
    ferry_release(x);
    ferry_release(b);
    ferry_csr_free(a);
    ferry_close(ctx);
    return converged ? CONVERGED : NOT_CONVERGED;
}
