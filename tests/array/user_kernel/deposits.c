/* Tests deposits against plain loops, at the sizes and orders that select each of their methods, and the mode
 * that repeats bit for bit. */
#include "support/layouts.h"

#include "common/bins.h"

FERRY_KERNELS_BEGIN(deposit_tests);

#define SPREAD(type)                                                                                         \
    FERRY_KERNEL(spread_##type, i, FERRY_DEPOSIT(type, grid, 2), FERRY_IN(int64_t, cell), FERRY_IN(type, x)) \
    {                                                                                                        \
        if (cell[i] >= 0)                                                                                    \
            ferry_deposit(grid, cell[i] / grid.shape[1], cell[i] % grid.shape[1], x[i]);                     \
    }
SPREAD(float)
SPREAD(double)
SPREAD(int32_t)
SPREAD(int64_t)
SPREAD(uint32_t)
SPREAD(uint64_t)

static inline void count_in(FERRY_TARGET(int32_t, 1) bins, int64_t value)
{
    ferry_deposit(bins, value % bins.shape[0], 1);
}

FERRY_KERNEL(tally, (i, j), FERRY_DEPOSIT(int32_t, few, 1), FERRY_DEPOSIT(double, many, 3),
             FERRY_DEPOSIT(float, rows, 4), FERRY_REDUCE(FERRY_SUM, int64_t, items))
{
    count_in(few, i + j);
    ferry_deposit(many, i, j, 1, 0.5);
    ferry_deposit(rows, 0, 1, i, 0, 2);
    ferry_contribute(items, 1);
}

FERRY_KERNEL(project, (i, j, k), FERRY_DEPOSIT(int64_t, columns, 1))
{
    ferry_deposit(columns, k, i + j);
}

FERRY_KERNEL(flood, i, FERRY_DEPOSIT(double, sum, 1), FERRY_VALUE(double, value))
{
    for (int n = 0; n < 1 << 16; n++)
        ferry_deposit(sum, 0, value);
}

FERRY_KERNELS_END(deposit_tests);

static void spread(ferry_dtype dtype, ferry_array *grid, const ferry_array *cells, const ferry_array *x)
{
#define LAUNCH(type, its_dtype, wide, unused) \
    if (dtype == (its_dtype))                 \
        OK(ferry_launch(spread_##type, ferry_each_row(cells), grid, cells, x));
    FERRY_WORD_TYPES_(LAUNCH, 0)
}

typedef enum { AT_RANDOM, SORTED, NEARLY_SORTED, ORDERS } particle_order;

static void check_spread(ferry_dtype dtype, dimensions of, int64_t count, particle_order order)
{
    exact *x = summands(dtype, count, 4, 0), *expected = summands(dtype, of.size, 4, 0),
          *cells = exact_zeros(count);
    ferry_array *grid = scattered(dtype, of, expected);
    int64_t live = random_below(4) ? count : random_below(count + 1);
    bool has_gaps = random_below(2);
    for (int64_t i = 0; i < count; i++) {
        int64_t near = i * of.size / count + (order == NEARLY_SORTED && random_below(4) == 0);
        int64_t cell = has_gaps && random_below(9) == 0 ? -1
                       : order == AT_RANDOM             ? random_below(of.size)
                                                        : near % of.size;
        cells[i] = (exact)cell;
        if (cell >= 0 && i < live)
            expected[cell] = add_summand(dtype, expected[cell], x[i]);
    }
    dimensions line = dimensions_of(SHAPE(count));
    spread(dtype, grid, with_count(scattered(FERRY_I64, line, cells), live), scattered(dtype, line, x));
    ALL_VALUES(grid, expected);
}

TEST("deposits agree with a plain loop, for every type, size of grid, stride and order of particles")
{
    static const int64_t sides[] = {1, 5, 20, 45, 70, 400};
    ROUNDS(round, 216) {
        int64_t side = sides[round / 6 % 6];
        OK(ferry_set_repeatable_deposits(ctx, round >= 108));
        check_spread((ferry_dtype)(round % 6), dimensions_of(SHAPE(side, side + random_below(3))),
                     random_below(random_below(2) ? 3000 : 30000), (particle_order)(round / 36 % ORDERS));
    }
    ROUNDS(round, 4) {
        OK(ferry_set_repeatable_deposits(ctx, round % 2));
        check_spread(FERRY_F64, dimensions_of(SHAPE(40, round % 2 ? 40 : 120)), 1500000,
                     round < 2 ? AT_RANDOM : NEARLY_SORTED);
    }
}

TEST("a kernel deposits into small and large arrays at once, beside a reduction, over several indices")
{
    enum { ROWS = 300, COLUMNS = 701 };
    ROUNDS(repeatable, 2) {
        ferry_array *few = zeros(FERRY_I32, SHAPE(3)), *many = zeros(FERRY_F64, SHAPE(ROWS, COLUMNS, 9));
        ferry_array *rows = zeros(FERRY_F32, SHAPE(1, 2, ROWS, 1)), *items = zeros(FERRY_I64, 0, NULL);
        ferry_items all = ferry_each_index(ctx, 2, (int64_t[]){0, 0}, (int64_t[]){ROWS, COLUMNS});
        OK(ferry_set_repeatable_deposits(ctx, repeatable));
        OK(ferry_check_agreement(NULL, NULL, tally, all, few, many, rows, items));
        OK(ferry_launch(tally, all, few, many, rows, items));
        VALUES(few, 70100, 70100, 70100);
        VALUES(items, 210300);
        const double *halves = values_of(many), *twos = values_of(rows);
        int64_t wrong = 0;
        for (int64_t n = 0; n < (int64_t)ROWS * COLUMNS * 9; n++)
            wrong += halves[n] != (n % 9 == 1 ? 0.5 : 0) ||
                     (n / ROWS < 2 && twos[n] != (n < ROWS ? 0 : 2 * COLUMNS));
        EQUAL(wrong, 0);
    }
    ferry_array *columns = zeros(FERRY_I64, SHAPE(3));
    OK(ferry_launch(project, ferry_each_index(ctx, 3, (int64_t[]){0, 0, 1}, (int64_t[]){1000, 501, 3}),
                    columns));
    VALUES(columns, 0, 501 * 499500.0 + 1000 * 125250.0, 501 * 499500.0 + 1000 * 125250.0);
}

TEST("a warp keeps apart the deposits whose addresses differ only above their lowest 32 bits")
{
    enum { APART = 1 << 29, N = 64 };
    ferry_array *grid, *ends;
    SKIP_UNLESS(on_backend("cuda") && ferry_zeros(&grid, ctx, FERRY_F64, SHAPE(1, APART + 1)) == FERRY_OK,
                "it needs 4 GiB on a GPU");
    double cells[N], x[N];
    for (int i = 0; i < N; i++)
        cells[i] = i % 4 ? 0 : APART, x[i] = 1;
    spread(FERRY_F64, kept(grid), array_of(FERRY_I64, SHAPE(N), cells), array_of(FERRY_F64, SHAPE(N), x));
    OK(ferry_slice(&ends, grid, 1, 0, APART + 1, APART));
    VALUES(kept(ends), 48, 16);
}

/* The sums of `values`, deposited in a random order into the first cells of a grid. */
static const double *shuffled_sums(int64_t cells, int64_t count, const double *values)
{
    double *x = scratch((size_t)count * sizeof *x), *where = scratch((size_t)count * sizeof *where);
    for (int64_t i = 0; i < count; i++) {
        int64_t other = random_below(i + 1);
        x[i] = x[other], where[i] = where[other];
        x[other] = values[i], where[other] = (double)(i % 7);
    }
    ferry_array *grid = zeros(FERRY_F64, SHAPE(1, cells));
    OK(ferry_set_repeatable_deposits(ctx, true));
    spread(FERRY_F64, grid, array_of(FERRY_I64, SHAPE(count), where), array_of(FERRY_F64, SHAPE(count), x));
    return values_of(grid);
}

TEST("repeatable deposits have the same bits in any order, by any method and on the host, and are accurate")
{
    enum { N = 70000 };
    static const int scales[] = {0, 900, -1050, 13};
    ferry_context *own = ctx;
    for (size_t s = 0; s < COUNT_OF(scales); s++) {
        double *values = random_reals(N), largest = ldexp(1, scales[s] + 60);
        exact expected[7] = {0};
        for (int i = 0; i < N; i++) {
            values[i] = ldexp(values[i], scales[s] + (int)random_below(60));
            expected[i % 7] += values[i];
        }
        ctx = context_on("host");
        const double *on_host = shuffled_sums(7, N, values);
        ctx = own;
        const double *small = shuffled_sums(7, N, values), *large = shuffled_sums(1 << 20, N, values);
        for (int cell = 0; cell < 7; cell++) {
            EQUAL(small[cell], on_host[cell]);
            EQUAL(large[cell], on_host[cell]);
            CHECK(fabsl(small[cell] - expected[cell]) <= 100 * DBL_EPSILON * largest);
        }
    }
}

TEST("repeatable deposits keep single values exactly, and infinities and NaN")
{
    const double values[] = {DBL_MAX, -0x1p-1074, 0.1,  INFINITY, -INFINITY, NAN, INFINITY,
                             0,       0,          -0.0, -DBL_MAX, 1,         1,   -INFINITY};
    const double *sums = shuffled_sums(7, COUNT_OF(values), values);
    CHECK(sums[0] == DBL_MAX && sums[1] == -0x1p-1074 && sums[2] == 0.1);
    CHECK(sums[3] == INFINITY && sums[4] == -INFINITY && isnan(sums[5]) && isnan(sums[6]));
}

SCENARIO(deposit_in_a_graph)
{
    open_context();
    enum { N = 200000 };
    ferry_array *grid = zeros(FERRY_F64, SHAPE(1, 1)), *cells = zeros(FERRY_I64, SHAPE(N));
    ferry_array *x = array_of(FERRY_F64, SHAPE(N), random_reals(N));
    ferry_graph *step;
    OK(ferry_capture_begin(ctx));
    spread(FERRY_F64, grid, cells, x);
    OK(ferry_capture_end(&step, ctx));
    OK(ferry_replay(step));
    OK(ferry_replay(step));
    ferry_graph_free(step);
    printf("%a\n", item_of(grid));
}

TEST("a setting makes an unchanged program's deposits repeat, with any number of threads")
{
    const char *run = "ferry run -o none --repeatable-deposits -- $SELF deposit_in_a_graph";
    const char *alone = SUCCEEDS("FERRY_BACKEND=host OMP_NUM_THREADS=1 %s", run).out;
    CONTAINS(alone, "0x1.");
    CONTAINS(SUCCEEDS("OMP_WAIT_POLICY=passive OMP_NUM_THREADS=3 %s", run).out, alone);
}

/* Adding a sum to itself doubles the number of its terms. */
TEST("a repeatable sum is exact up to 2^32 terms, and beyond that either right or marked")
{
    ROUNDS(round, 200) {
        double term = ldexp(random_real(), (int)random_below(200) - 100);
        uint64_t words[BIN_WORDS];
        for (unsigned n = 0; n < BIN_WORDS; n++)
            words[bins_part(term, n).word] = bins_part(term, n).bits;
        int doublings = 0;
        for (; doublings < 70 && !bins_have_overflowed(words); doublings++) {
            NEAR(bins_value(words), ldexp(term, doublings), 1e-15);
            for (int word = 0; word < BIN_WORDS; word++)
                words[word] = bins_add(words[word], words[word]);
        }
        CHECK(doublings > 32 && doublings < 70);
    }
}

TEST("a repeatable deposit that overflows is an error")
{
    SKIP_UNLESS(getenv("FERRY_TEST_LARGE"), "it takes a minute: set FERRY_TEST_LARGE");
    ferry_array *sum = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_set_repeatable_deposits(ctx, true));
    OK(ferry_launch(flood, ferry_each(ctx, (1 << 16) + 64), sum, 0x1.fffffffffffffp+5));
    FAILS(FERRY_ERR_ARGUMENT, "element 0 of a repeatable deposit has overflowed", ferry_sync(ctx));
}
