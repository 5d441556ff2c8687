/* The checks of libferry-mpi that run on every rank. Each argument names a check. tests/array/mpi/exchange.c
 * and tests/mpich.sh start this program. */
#include <ferry/mpi.h>

#include <math.h>
#include <stdlib.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__LINE__, #__VA_ARGS__))
#define FAILS(status, part, ...) CHECK((__VA_ARGS__) == (status) && strstr(ferry_last_error(), part))

static ferry_context *ctx;
static int rank, ranks, next, previous;
static ferry_array *held[256];
static int held_count;

static void fail(int line, const char *what)
{
    (void)fprintf(stderr, "ranks.c:%d, rank %d: %s (last error: %s)\n", line, rank, what, ferry_last_error());
    MPI_Abort(MPI_COMM_WORLD, 9);
    abort();
}

/* A new array whose elements are start, start + 1, ... It is one-dimensional if `columns` is 0. */
static ferry_array *ramp(ferry_dtype dtype, int64_t rows, int64_t columns, double start)
{
    FERRY_CHECK(ferry_zeros(&held[held_count], ctx, dtype, columns ? 2 : 1, (int64_t[]){rows, columns}));
    FERRY_CHECK(ferry_iota(held[held_count], start, 1));
    return held[held_count++];
}

static ferry_array *column(const ferry_array *grid, int64_t index)
{
    FERRY_CHECK(ferry_select(&held[held_count], grid, 1, index));
    return held[held_count++];
}

static double at(const ferry_array *array, int64_t index)
{
    ferry_array *flat, *one;
    double value;
    FERRY_CHECK(ferry_reshape(&flat, array, 1, (int64_t[]){-1}));
    FERRY_CHECK(ferry_select(&one, flat, 0, index));
    FERRY_CHECK(ferry_item(&value, one));
    ferry_release(one);
    ferry_release(flat);
    return value;
}

static void lend_columns(void)
{
    ferry_array *grid = ramp(FERRY_F64, 3, 2, 100 * rank), *row = ramp(FERRY_F64, 3, 0, 0),
                *sent = column(grid, 1);
    ferry_mpi_buffer out, in;
    for (int step = 0; step < 3; step++) {
        FERRY_REGION(step ? "later" : "first", "app");
        FERRY_CHECK(ferry_binary_scalar(grid, FERRY_ADD, grid, 1));      /* still queued */
        FERRY_CHECK(ferry_mpi_buffer_begin(&out, sent, FERRY_MPI_SEND)); /* lent to MPI */
        FERRY_CHECK(ferry_mpi_buffer_begin(&in, row, FERRY_MPI_RECEIVE));
        MPI_Sendrecv(out.data, (int)out.count, MPI_DOUBLE, next, 0, in.data, (int)in.count, MPI_DOUBLE,
                     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        FERRY_CHECK(ferry_mpi_buffer_end(&out));
        FERRY_CHECK(ferry_mpi_buffer_end(&in));
    }
    CHECK(at(row, 2) == 100 * previous + 5 + 3);
    FAILS(FERRY_ERR_NESTING, "already ended", ferry_mpi_buffer_end(&in));
    FERRY_CHECK(ferry_mpi_buffer_begin(&in, sent, FERRY_MPI_SEND_AND_RECEIVE));
    MPI_Bcast(in.data, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    FERRY_CHECK(ferry_mpi_buffer_end(&in));
    CHECK(at(grid, 1) == 4 && at(grid, 3) == 100 * rank + 6);
}

/* The ranks form a ring: a single rank is its own neighbour, and with two ranks `next` equals `previous`. */
static void exchange_halos(void)
{
    for (ferry_mpi_halo_mode mode = FERRY_MPI_HALO_REPLACE; mode <= FERRY_MPI_HALO_ADD; mode++) {
        ferry_array *grid = ramp(FERRY_I32, 5, 4, 100 * rank), *empty = ramp(FERRY_I32, 0, 0, 0);
        ferry_mpi_shift shifts[] = {{next, previous, column(grid, 2), column(grid, 0)},
                                    {previous, next, column(grid, 1), column(grid, 3)},
                                    {MPI_PROC_NULL, MPI_PROC_NULL},
                                    {next, previous, empty, empty}};
        ferry_mpi_exchange *exchange;
        FERRY_CHECK(ferry_mpi_exchange_create(&exchange, MPI_COMM_WORLD, shifts, 4, mode));
        FAILS(FERRY_ERR_NESTING, "has not begun", ferry_mpi_exchange_end(exchange));
        FERRY_CHECK(ferry_mpi_exchange_begin(exchange));
        FAILS(FERRY_ERR_NESTING, "already begun", ferry_mpi_exchange_begin(exchange));
        FERRY_CHECK(ferry_fill(grid, 7)); /* written after the begin, so not sent */
        FERRY_CHECK(ferry_mpi_exchange_end(exchange));
        CHECK(at(grid, 16) == 100 * previous + 18 + 7 * (int)mode &&
              at(grid, 7) == 100 * next + 5 + 7 * (int)mode && at(grid, 5) == 7);
        FERRY_CHECK(ferry_mpi_exchange_begin(exchange));
        ferry_mpi_exchange_free(exchange);
    }
}

static void refuse_mismatches(void)
{
    ferry_mpi_exchange *exchange;
    ferry_mpi_migration *migration;
    ferry_array *odd = ramp(FERRY_F64, rank == 1 ? 4 : 3, 0, 0), *usual = ramp(FERRY_F64, 3, 0, 0),
                *typed = ramp(rank ? FERRY_F64 : FERRY_I64, 3, 0, 0);
#define REFUSED(part, count, ...)                                                                      \
    FAILS(FERRY_ERR_ARGUMENT, part,                                                                    \
          ferry_mpi_exchange_create(&exchange, MPI_COMM_WORLD, &(ferry_mpi_shift){__VA_ARGS__}, count, \
                                    FERRY_MPI_HALO_REPLACE))
    REFUSED("on rank 1, shift 0 receives 4 elements, but rank 0 sends 3", 1, next, previous, usual, odd);
    REFUSED("of another type", 1, next, previous, typed, typed);
    REFUSED("does not name that rank as its source", 1, next, rank ? previous : MPI_PROC_NULL, usual, usual);
    REFUSED("different numbers of shifts", rank > 0, next, previous, usual, usual);
    REFUSED("on rank 1, shift 0 names rank 99", 1, rank == 1 ? 99 : next, previous, usual, usual);
    REFUSED("on rank 0, an array of shift 0 is NULL", 1, next, previous, rank ? usual : NULL, usual);
    ferry_array *count = ramp(FERRY_I64, 1, 0, 2), *counted;
    FERRY_CHECK(ferry_counted(&counted, usual, count));
    held[held_count++] = counted;
    REFUSED("on rank 1, an array of shift 0 is a counted view", 1, next, previous,
            rank == 1 ? counted : usual, usual);
    REFUSED("is a counted view", 1, next, previous, usual, counted);
    CHECK(!exchange);
    FAILS(FERRY_ERR_ARGUMENT, "no counted view", ferry_mpi_all_reduce(counted, FERRY_SUM, MPI_COMM_WORLD));
    FAILS(FERRY_ERR_ARGUMENT, "differ in the type, the size",
          ferry_mpi_all_reduce(odd, FERRY_SUM, MPI_COMM_WORLD));
    FAILS(FERRY_ERR_ARGUMENT, "on rank 1, the array is NULL",
          ferry_mpi_all_reduce(rank == 1 ? NULL : usual, FERRY_SUM, MPI_COMM_WORLD));
    FAILS(FERRY_ERR_ARGUMENT, "ranks differ",
          ferry_mpi_migration_create(&migration, MPI_COMM_WORLD, &(ferry_mpi_shift){next, previous}, 1,
                                     &typed, 1));
    FERRY_CHECK(ferry_mpi_all_reduce(usual, FERRY_SUM, MPI_COMM_WORLD));
    CHECK(at(usual, 2) == 2 * ranks);
    ferry_array *most = ramp(FERRY_U8, 2, 2, rank);
    FERRY_CHECK(ferry_mpi_all_reduce(column(most, 1), FERRY_MAX, MPI_COMM_WORLD));
    CHECK(at(most, 3) == ranks + 2 && at(most, 2) == rank + 2);
}

/* Rank 0 has 1 and the others a value with the top bit set, in enough elements for MPI's vector code. */
static void reduce_unsigned(void)
{
    const ferry_dtype types[] = {FERRY_U8, FERRY_U32, FERRY_U64};
    const double large[] = {200, 4e9, 0x1.8p63}, range[] = {0x1p8, 0x1p32, 0x1p64};
    for (size_t k = 0; k < 3; k++)
        for (ferry_reduction reduction = FERRY_SUM; reduction <= FERRY_MAX; reduction++) {
            ferry_array *values = ramp(types[k], 100, 0, 0);
            FERRY_CHECK(ferry_fill(values, rank || reduction == FERRY_SUM ? large[k] : 1));
            FERRY_CHECK(ferry_mpi_all_reduce(values, reduction, MPI_COMM_WORLD));
            double expected = reduction == FERRY_SUM                ? ranks * large[k]
                              : reduction == FERRY_MAX && ranks > 1 ? large[k]
                                                                    : 1;
            while (expected >= range[k])
                expected -= range[k];
            CHECK(at(values, 0) == expected && at(values, 99) == expected);
        }
    ferry_array *guarded = ramp(FERRY_U32, 2, 0, 5);
    FERRY_CHECK(ferry_guard_push(FERRY_TO_DEVICE, FERRY_GUARD_FORBID));
    (void)ferry_mpi_all_reduce(guarded, FERRY_MAX, MPI_COMM_WORLD); /* fails if MPI stages through the host */
    FERRY_CHECK(ferry_guard_pop());
    CHECK(at(guarded, 1) == 6);
    ferry_array *uneven = ramp(FERRY_U32, rank + 1, 0, 5);
    CHECK((ferry_mpi_all_reduce(uneven, FERRY_MAX, MPI_COMM_WORLD) == FERRY_OK) == (ranks == 1) &&
          at(uneven, 0) == 5);
}

/* Of each rank's 8 particles, ids 0 and 4 stay, 1 and 5 move to the next rank, 2 and 6 are absorbed, and 3
 * and 7 move to the previous rank. */
static void migrate(void)
{
    ferry_array *tight[] = {ramp(FERRY_I64, 8, 0, 100 * rank), ramp(FERRY_F32, 8, 3, 0)},
                *routes = ramp(FERRY_I32, 8, 0, 0), *count = ramp(FERRY_I64, 1, 0, 8);
    ferry_mpi_shift shifts[] = {{next, previous}, {MPI_PROC_NULL, MPI_PROC_NULL}, {previous, next}};
    ferry_mpi_migration *migration;
    FERRY_CHECK(ferry_mpi_migration_create(&migration, MPI_COMM_WORLD, shifts, 3, tight, 2));
    FERRY_CHECK(ferry_binary_scalar(routes, FERRY_MODULO, routes, 4));
    FERRY_CHECK(ferry_mpi_migration_begin(migration, count, tight, routes));
    CHECK(at(count, 0) == 2);
    ferry_array *small[] = {ramp(FERRY_I64, 5, 0, 0), ramp(FERRY_F32, 5, 3, 0)};
    FAILS(FERRY_ERR_MEMORY, "2 particles stay and 4 arrive",
          ferry_mpi_migration_end(migration, count, small));
    CHECK(ferry_mpi_migration_rows_needed(migration) == 6);
    FERRY_CHECK(ferry_mpi_migration_end(migration, count, tight));
    const int owners[] = {rank, rank, previous, previous, next, next}, ids[] = {0, 4, 1, 5, 3, 7};
    CHECK(at(count, 0) == 6);
    for (int64_t i = 0; i < 6; i++)
        CHECK(at(tight[0], i) == 100 * owners[i] + ids[i] && at(tight[1], 3 * i + 2) == 3 * ids[i] + 2);

    FERRY_CHECK(ferry_fill(routes, 0));
    {
        FERRY_REGION("nobody leaves", "app");
        FERRY_CHECK(ferry_mpi_migration_begin(migration, count, tight, routes));
        FERRY_CHECK(ferry_mpi_migration_end(migration, count, tight));
    }
    CHECK(at(count, 0) == 6);
    FERRY_CHECK(ferry_fill(routes, 9));
    FAILS(FERRY_ERR_ARGUMENT, "9 is outside", ferry_mpi_migration_begin(migration, count, tight, routes));
    ferry_mpi_migration_free(migration);
}

static void send_large(void)
{
    int64_t length = (INT64_C(1) << 28) + 1000;
    ferry_array *data = ramp(FERRY_I64, length, 0, rank);
    ferry_mpi_exchange *exchange;
    FERRY_CHECK(ferry_mpi_exchange_create(
        &exchange, MPI_COMM_WORLD,
        &(ferry_mpi_shift){rank ? MPI_PROC_NULL : 1, rank ? 0 : MPI_PROC_NULL, data, data}, 1,
        FERRY_MPI_HALO_REPLACE));
    FERRY_CHECK(ferry_mpi_exchange_begin(exchange));
    FERRY_CHECK(ferry_mpi_exchange_end(exchange));
    ferry_mpi_exchange_free(exchange);
    CHECK(at(data, 5) == 5 && at(data, length - 1) == (double)(length - 1));
    FERRY_CHECK(ferry_mpi_all_reduce(data, FERRY_SUM, MPI_COMM_WORLD));
    CHECK(at(data, length - 1) == 2 * (double)(length - 1));
}

typedef struct {
    ferry_array *diagonal, *cubes;
    bool is_linear;
} chain;

/* y = diagonal x, plus 2 times the last element on the previous rank; and unless it is linear, plus x^3. */
static ferry_status couple(ferry_array *y, const ferry_array *x, void *user)
{
    const chain *of = user;
    double last = at(x, ferry_array_size(x) - 1), arrived;
    MPI_Sendrecv(&last, 1, MPI_DOUBLE, next, 0, &arrived, 1, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    FERRY_CHECK(ferry_binary(y, FERRY_MULTIPLY, x, of->diagonal));
    FERRY_CHECK(ferry_binary_scalar(y, FERRY_ADD, y, 2 * arrived));
    FERRY_CHECK(ferry_binary_scalar(of->cubes, FERRY_POWER, x, 3));
    return ferry_axpy(y, !of->is_linear, of->cubes);
}

static void solve_across_ranks(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    int64_t rows = 10 + 7 * rank;
    ferry_array *wanted = ramp(FERRY_F64, rows, 0, rank - 4), *b = ramp(FERRY_F64, rows, 0, 0),
                *x = ramp(FERRY_F64, rows, 0, 0);
    chain of = {.diagonal = ramp(FERRY_F64, rows, 0, 3), .cubes = ramp(FERRY_F64, rows, 0, 0)};
    for (int variant = 0; variant < 4; variant++) {
        of.is_linear = variant < 2;
        ferry_solver_options options = {.size = sizeof options,
                                        .method = FERRY_GMRES,
                                        .rtol = 1e-12,
                                        .restart = 7,
                                        .user = &of,
                                        .reduce = ferry_mpi_reducer,
                                        .reduce_user = &world,
                                        .reduces_any_count = variant % 2};
        ferry_solver *solver;
        FERRY_CHECK(of.is_linear ? ferry_solver_create_matrix_free(&solver, couple, x, &options)
                                 : ferry_solver_create_newton(&solver, couple, x, NULL, &options));
        FERRY_CHECK(couple(b, wanted, &of));
        FERRY_CHECK(ferry_fill(x, 0));
        FERRY_CHECK(ferry_solve(x, solver, b));
        ferry_solver_free(solver);
        for (int64_t i = 0; i < rows; i++)
            CHECK(fabs(at(x, i) - (double)(rank - 4 + i)) < 1e-7);
    }
    FERRY_CHECK(ferry_zeros(&held[held_count], ctx, FERRY_C128, 0, NULL));
    ferry_array *z = held[held_count++];
    FERRY_CHECK(ferry_imaginary_part(&held[held_count++], z));
    FERRY_CHECK(ferry_fill(held[held_count - 1], 2));
    FERRY_CHECK(ferry_mpi_all_reduce(z, FERRY_SUM, world));
    CHECK(at(held[held_count - 1], 0) == 2 * ranks);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {{"buffer", lend_columns},          {"halos", exchange_halos},
                  {"mismatches", refuse_mismatches}, {"migration", migrate},
                  {"unsigned", reduce_unsigned},     {"large", send_large},
                  {"solvers", solve_across_ranks}};
    FAILS(FERRY_ERR_UNAVAILABLE, "MPI is not running", ferry_mpi_open(&ctx, NULL, MPI_COMM_WORLD));
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    FERRY_CHECK(ferry_mpi_open(&ctx, NULL, MPI_COMM_WORLD));
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof checks / sizeof *checks; k++)
            if (strcmp(argv[i], checks[k].name) == 0) {
                checks[k].run();
                printf("%s passed\n", argv[i]);
            }
    while (held_count > 0)
        ferry_release(held[--held_count]);
    ferry_close(ctx);
    ferry_mpi_exchange *late;
    FERRY_CHECK(ferry_mpi_exchange_create(&late, MPI_COMM_WORLD, NULL, 0, FERRY_MPI_HALO_REPLACE));
    MPI_Finalize();
    FAILS(FERRY_ERR_UNAVAILABLE, "MPI is not running", ferry_mpi_exchange_begin(late));
    ferry_mpi_exchange_free(late);
    return EXIT_SUCCESS;
}
