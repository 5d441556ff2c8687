/* Heat diffusing in a square plate whose edges stay at zero, with the rows shared out among MPI ranks. */

/* Usage: mpirun -n 4 ferry run --save run.%r.json -- ./heat && ferry report run.*.json
 *
 * A step is explicit, or with --implicit a backward Euler step by distributed CG. The initial field is a sum
 * of two eigenvectors of the discrete Laplacian, which only decay, so the exact answer is known. */
#include <ferry/mpi.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(heat);

enum { SIDE = 250, STEPS = 100 };

static const double pi = 3.14159265358979323846;

static inline double mode(int waves, int64_t row, int64_t column)
{
    return sin(waves * pi * (double)(row + 1) / (SIDE + 1)) * sin(pi * (double)(column + 1) / (SIDE + 1));
}

FERRY_KERNEL(add_mode, i, FERRY_INOUT(double, u), FERRY_VALUE(int64_t, first_row), FERRY_VALUE(int, waves),
             FERRY_VALUE(double, height))
{
    u[i] += height * mode(waves, first_row + i / SIDE, i % SIDE);
}

/* out = u + rate * (its Laplacian), from the cell `first` on. `padded` is u, with a row of halo at either
 * end. */
FERRY_KERNEL(diffuse, item, FERRY_OUT(double, out), FERRY_IN(double, padded), FERRY_VALUE(int64_t, first),
             FERRY_VALUE(double, rate))
{
    int64_t i = first + item;
    const double *u = padded + SIDE;
    double left = i % SIDE > 0 ? u[i - 1] : 0, right = i % SIDE < SIDE - 1 ? u[i + 1] : 0;
    out[i] = u[i] + rate * (left + right + u[i - SIDE] + u[i + SIDE] - 4 * u[i]);
}

FERRY_KERNELS_END(heat);

typedef struct {
    ferry_context *ctx;
    int64_t first_row, rows;
    double rate;
    ferry_array *u, *padded, *inside;
    ferry_mpi_exchange *halos;
} plate;

/* The rows that need no halo are computed while the messages travel. */
static ferry_status apply(ferry_array *out, const ferry_array *in, void *user)
{
    const plate *p = user;
    int64_t inner = p->rows > 2 ? p->rows - 2 : 0;
    FERRY_CHECK(ferry_convert(p->inside, in));
    FERRY_CHECK(ferry_mpi_exchange_begin(p->halos));
    FERRY_CHECK(ferry_launch(diffuse, ferry_each(p->ctx, inner * SIDE), out, p->padded, SIDE, p->rate));
    FERRY_CHECK(ferry_mpi_exchange_end(p->halos));
    FERRY_CHECK(ferry_launch(diffuse, ferry_each(p->ctx, SIDE), out, p->padded, 0, p->rate));
    return ferry_launch(diffuse, ferry_each(p->ctx, SIDE), out, p->padded, (p->rows - 1) * SIDE, p->rate);
}

static void set_up(plate *p, int rank, int ranks)
{
    FERRY_REGION("set-up", "app");
    FERRY_CHECK(ferry_mpi_open(&p->ctx, NULL, MPI_COMM_WORLD));
    FERRY_CHECK(ferry_compile_kernels(p->ctx, 0));
    p->first_row = (int64_t)SIDE * rank / ranks;
    p->rows = (int64_t)SIDE * (rank + 1) / ranks - p->first_row;
    FERRY_CHECK(ferry_zeros(&p->u, p->ctx, FERRY_F64, 2, (int64_t[]){p->rows, SIDE}));
    FERRY_CHECK(ferry_zeros(&p->padded, p->ctx, FERRY_F64, 2, (int64_t[]){p->rows + 2, SIDE}));
    FERRY_CHECK(ferry_slice(&p->inside, p->padded, 0, 1, p->rows + 1, 1));

    ferry_array *row[4]; /* the halo above, the first row, the last row and the halo below */
    for (int i = 0; i < 4; i++)
        FERRY_CHECK(ferry_select(&row[i], p->padded, 0, i < 2 ? i : p->rows + i - 2));
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    ferry_mpi_shift shifts[] = {{above, below, row[1], row[3]}, {below, above, row[2], row[0]}};
    FERRY_CHECK(ferry_mpi_exchange_create(&p->halos, MPI_COMM_WORLD, shifts, 2, FERRY_MPI_HALO_REPLACE));
    for (int i = 0; i < 4; i++)
        ferry_release(row[i]);
}

/* Add the two modes, times `sign`, with their exact amplitudes after `steps` steps. */
static void add_exact(const plate *p, int steps, double sign)
{
    for (int waves = 1; waves <= 7; waves += 6) {
        double eigenvalue = 2 * cos(waves * pi / (SIDE + 1)) + 2 * cos(pi / (SIDE + 1)) - 4;
        double height = sign * pow(1 + p->rate * eigenvalue, p->rate > 0 ? steps : -steps);
        FERRY_CHECK(
            ferry_launch(add_mode, ferry_each(p->ctx, p->rows * SIDE), p->u, p->first_row, waves, height));
    }
}

static double norm_of(const plate *p)
{
    ferry_array *squares;
    double value;
    FERRY_CHECK(ferry_zeros(&squares, p->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_dot(squares, p->u, p->u));
    FERRY_CHECK(ferry_mpi_all_reduce(squares, FERRY_SUM, MPI_COMM_WORLD));
    FERRY_CHECK(ferry_item(&value, squares));
    ferry_release(squares);
    return sqrt(value);
}

static void run(plate *p, bool is_implicit)
{
    MPI_Comm everyone = MPI_COMM_WORLD;
    ferry_solver_options options = {sizeof options, .rtol = 1e-12, .user = p, .reduce = ferry_mpi_reducer,
                                    .reduce_user = &everyone};
    ferry_solver *solver = NULL;
    if (is_implicit)
        FERRY_CHECK(ferry_solver_create_matrix_free(&solver, apply, p->u, &options));
    for (int step = 0; step < STEPS; step++) {
        FERRY_REGION("step", "app");
        FERRY_CHECK(solver ? ferry_solve(p->u, solver, p->u) : apply(p->u, p->u, p));
    }
    ferry_solver_free(solver);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool is_implicit = argc == 2 && strcmp(argv[1], "--implicit") == 0;
    if (argc > 1 + is_implicit || ranks > SIDE) {
        (void)fprintf(stderr, "Usage: heat [--implicit], on up to %d ranks\n", SIDE);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    plate p = {.rate =
                   is_implicit ? -2 : 0.2}; /* a backward step solves u - 2 * (its Laplacian) = the old u */
    set_up(&p, rank, ranks);
    add_exact(&p, 0, 1);
    run(&p, is_implicit);
    double norm = norm_of(&p);
    add_exact(&p, STEPS, -1);
    double error = norm_of(&p);
    if (rank == 0)
        printf("{\"ranks\": %d, \"norm\": %.15g, \"relative_error\": %.3g}\n", ranks, norm, error / norm);

    ferry_mpi_exchange_free(p.halos);
    ferry_release(p.u);
    ferry_release(p.padded);
    ferry_release(p.inside);
    ferry_close(p.ctx);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
