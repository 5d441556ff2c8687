/* Tests reductions inside kernels against plain loops, and that they repeat bit for bit. */
#include "support/layouts.h"

FERRY_KERNELS_BEGIN(reduction_tests);

#define SUMMARISE(type)                                                                               \
    FERRY_KERNEL(summarise_##type, i, FERRY_IN(type, x), FERRY_REDUCE(FERRY_SUM, type, sum),          \
                 FERRY_REDUCE(FERRY_MIN, type, low), FERRY_REDUCE(FERRY_MAX, type, high),             \
                 FERRY_REDUCE(FERRY_ARGMIN, type, lowest), FERRY_REDUCE(FERRY_ARGMAX, type, highest)) \
    {                                                                                                 \
        ferry_contribute(sum, x[i]);                                                                  \
        ferry_contribute(low, x[i]);                                                                  \
        ferry_contribute(high, x[i]);                                                                 \
        ferry_contribute(lowest, x[i]);                                                               \
        ferry_contribute(highest, x[i]);                                                              \
    }
SUMMARISE(float)
SUMMARISE(double)
SUMMARISE(int32_t)
SUMMARISE(int64_t)
SUMMARISE(uint32_t)
SUMMARISE(uint64_t)
SUMMARISE(uint8_t)

static inline void add_twice(FERRY_REDUCER(double) sum, double value)
{
    ferry_contribute(sum, value);
    ferry_contribute(sum, value);
}

FERRY_KERNEL(survey, (i, j, k), FERRY_IN(double, u, 3), FERRY_REDUCE(FERRY_SUM, double, positives),
             FERRY_REDUCE(FERRY_ARGMAX, double, peak))
{
    ferry_contribute(peak, FERRY_AT(u, i, j, k));
    if (FERRY_AT(u, i, j, k) <= 0)
        return;
    add_twice(positives, FERRY_AT(u, i, j, k));
}

FERRY_KERNEL(weigh, (i, j), FERRY_REDUCE(FERRY_SUM, int64_t, moment),
             FERRY_REDUCE(FERRY_ARGMIN, int64_t, nearest))
{
    ferry_contribute(moment, i * j * j);
    ferry_contribute(nearest, (i - 7) * (i - 7) + (j + 2) * (j + 2));
}

FERRY_KERNEL(grow, i, FERRY_INOUT(double, x), FERRY_DEVICE_VALUE(double, by),
             FERRY_REDUCE(FERRY_MAX, double, next))
{
    x[i] += by;
    ferry_contribute(next, x[i]);
}

FERRY_KERNEL(take_norm, i, FERRY_REDUCE(FERRY_NORM, double, norm))
{
    ferry_contribute(norm, 1);
}

FERRY_KERNELS_END(reduction_tests);

typedef struct {
    ferry_array *sum, *low, *high, *lowest, *highest;
} summary;

static summary summarise(ferry_dtype dtype, const ferry_array *x)
{
    summary s = {VECTOR(dtype, 9), VECTOR(dtype, 9), VECTOR(dtype, 9), VECTOR(FERRY_I64, 9),
                 VECTOR(FERRY_I64, 9)};
#define LAUNCH(type, its_dtype, wide, unused) \
    if (dtype == (its_dtype))                 \
        OK(ferry_launch(summarise_##type, ferry_each_row(x), x, s.sum, s.low, s.high, s.lowest, s.highest));
    FERRY_DTYPES_(LAUNCH, 0)
    return s;
}

static void check_summary(ferry_dtype dtype, int64_t count, int64_t live)
{
    exact *x = summands(dtype, count, random_below(2) ? 2 : 22, 0);
    summary found = summarise(dtype, with_count(scattered(dtype, dimensions_of(SHAPE(count)), x), live));
    exact sum = 0, low = highest_of(dtype), high = lowest_of(dtype), lowest = -1, highest = -1;
    for (int64_t i = 0; i < live; i++) {
        sum = add_summand(dtype, sum, x[i]);
        lowest = i == 0 || x[i] < low ? (exact)i : lowest;
        highest = i == 0 || x[i] > high ? (exact)i : highest;
        low = x[i] < low ? x[i] : low;
        high = x[i] > high ? x[i] : high;
    }
    sum = as_stored(dtype, sum);
    ALL_VALUES(found.sum, &sum);
    ALL_VALUES(found.low, &low);
    ALL_VALUES(found.high, &high);
    ALL_VALUES(found.lowest, &lowest);
    ALL_VALUES(found.highest, &highest);
}

TEST("a kernel's sums, extremes and first indices agree with a plain loop, for every type and count")
{
    ROUNDS(round, 105) {
        int64_t count = round < DTYPES ? 0 : random_below(round % 3 ? 3000 : 70000);
        check_summary((ferry_dtype)(round % DTYPES), count, round % 2 ? count : random_below(count + 1));
    }
    check_summary(FERRY_F64, 4500000, 4400001);
}

TEST("a NaN spreads through a kernel's reductions, and the first one is the extreme")
{
    double *values = random_reals(5000);
    values[3000] = values[1300] = NAN;
    summary found = summarise(FERRY_F64, array_of(FERRY_F64, SHAPE(5000), values));
    CHECK(isnan(item_of(found.sum)) && isnan(item_of(found.low)) && isnan(item_of(found.high)));
    VALUES(found.lowest, 1300);
    VALUES(found.highest, 1300);
    found = summarise(FERRY_F64, VECTOR(FERRY_F64, -INFINITY, -INFINITY));
    VALUES(found.highest, 0);
}

TEST("an item may contribute twice or not at all, and an extreme has all of its indices")
{
    ROUNDS(round, 12) {
        dimensions of =
            dimensions_of(SHAPE(3 + random_below(40), 3 + random_below(40), 3 + random_below(400)));
        exact *u = summands(FERRY_F64, of.size, 20, 0), sum = 0, peak[3], best = -INFINITY;
        for (int64_t i = 1; i < of.shape[0] - 1; i++)
            for (int64_t j = 1; j < of.shape[1] - 1; j++)
                for (int64_t k = 1; k < of.shape[2] - 1; k++) {
                    exact value = u[(i * of.shape[1] + j) * of.shape[2] + k];
                    sum += value > 0 ? 2 * value : 0;
                    if (value > best)
                        best = value, peak[0] = (exact)i, peak[1] = (exact)j, peak[2] = (exact)k;
                }
        ferry_array *given = scattered(FERRY_F64, of, u), *positives = zeros(FERRY_F64, 0, NULL);
        ferry_array *where = scattered(FERRY_I64, dimensions_of(SHAPE(3)), exact_zeros(3));
        OK(ferry_launch(survey, ferry_each_interior(given, 1), given, positives, where));
        ALL_VALUES(positives, &sum);
        ALL_VALUES(where, peak);
    }
    ferry_array *moment = zeros(FERRY_I64, 0, NULL), *nearest = zeros(FERRY_I64, SHAPE(2));
    OK(ferry_launch(weigh, ferry_each_index(ctx, 2, (int64_t[]){1, -5}, (int64_t[]){1001, 6}), moment,
                    nearest));
    VALUES(moment, 500500.0 * 110);
    VALUES(nearest, 7, -2);
    OK(ferry_launch(weigh, ferry_each_index(ctx, 2, (int64_t[]){1, 6}, (int64_t[]){9, 6}), moment, nearest));
    VALUES(moment, 0);
    VALUES(nearest, -1, -1);
}

SCENARIO(sum_in_a_kernel)
{
    open_context();
    enum { N = 1500001 };
    printf("%a\n", item_of(summarise(FERRY_F64, array_of(FERRY_F64, SHAPE(N), random_reals(N))).sum));
}

TEST("a kernel's sum has the same bits on every backend, and with any number of threads")
{
    const char *alone = SUCCEEDS("FERRY_BACKEND=host OMP_NUM_THREADS=1 $SELF sum_in_a_kernel").out;
    CONTAINS(alone, "0x1.");
    CONTAINS(SUCCEEDS("OMP_WAIT_POLICY=passive OMP_NUM_THREADS=3 $SELF sum_in_a_kernel").out, alone);
}

TEST("a reduction may replace a value that its kernel reads, in a graph that allocates nothing")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(100000)), *by = VECTOR(FERRY_F64, 1);
    ferry_graph *step;
    OK(ferry_check_agreement(NULL, NULL, grow, ferry_each_row(x), x, by, by));
    OK(ferry_capture_begin(ctx));
    for (int i = 0; i < 2; i++)
        OK(ferry_launch(grow, ferry_each_row(x), x, by, by));
    OK(ferry_capture_end(&step, ctx));
    uint64_t before = allocations();
    for (int i = 0; i < 5; i++)
        OK(ferry_replay(step));
    EQUAL(allocations(), before);
    ferry_graph_free(step);
    VALUES(by, 512);
    OK(ferry_sum(by, x));
    VALUES(by, 512e5);
}

TEST("a reduction's kind, type and array are checked")
{
    ferry_array *one = zeros(FERRY_F64, SHAPE(1)), *cube = zeros(FERRY_F64, SHAPE(2, 2, 2));
    FAILS(FERRY_ERR_ARGUMENT, "norm of take_norm: a kernel reduces by FERRY_SUM",
          ferry_launch(take_norm, ferry_each(ctx, 1), one));
    FAILS(FERRY_ERR_ARGUMENT, "peak receives an item's indices, so it must be i64[3], not i64[1]",
          ferry_launch(survey, ferry_each_element(cube), cube, one, zeros(FERRY_I64, SHAPE(1))));
    FAILS(FERRY_ERR_ARGUMENT, "next must have one element, not f64[2,2,2]",
          ferry_launch(grow, ferry_each(ctx, 1), cube, one, cube));
    FAILS(FERRY_ERR_ARGUMENT, "x and next may overlap",
          ferry_launch(grow, ferry_each(ctx, 1), one, one, one));
}
