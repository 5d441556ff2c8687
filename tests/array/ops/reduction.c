/* Tests reductions and prefix sums against plain loops in long double, and their accuracy and bitwise
 * reproducibility across backends and thread counts. */
#include "support/layouts.h"

enum { DOT = 0 };

static exact plain(int reduction, ferry_dtype dtype, ferry_dtype out, const exact *a, const exact *b,
                   int64_t length, int64_t stride)
{
    ferry_dtype multiplies_in = is_float(dtype) ? FERRY_F64 : out;
    exact total = 0, low = highest_of(dtype), high = lowest_of(dtype), lowest = -1, highest = -1;
    for (int64_t i = 0; i < length * stride; i += stride) {
        exact factor = reduction == FERRY_SUM ? 1 : reduction == DOT ? b[i] : a[i];
        if (reduction < FERRY_ARGMIN)
            total = add_summand(out, total, stored_product(multiplies_in, a[i], factor));
        lowest = i == 0 || a[i] < low ? (exact)i / stride : lowest;
        highest = i == 0 || a[i] > high ? (exact)i / stride : highest;
        low = a[i] < low ? a[i] : low;
        high = a[i] > high ? a[i] : high;
    }
    if (reduction == FERRY_MIN || reduction == FERRY_MAX)
        return reduction == FERRY_MIN ? low : high;
    if (reduction >= FERRY_ARGMIN)
        return reduction == FERRY_ARGMIN ? lowest : highest;
    return as_stored(out, reduction == FERRY_NORM ? sqrt((double)total) : total);
}

/* Inputs with an exact sum: with fewer than 2^21 terms, each term may use 32 of a double's 53 bits. */
static exact *inputs_for(int reduction, ferry_dtype dtype, int64_t count)
{
    if (reduction != FERRY_MIN && reduction != FERRY_MAX)
        return summands(dtype, count, reduction == FERRY_SUM ? 32 : 16, random_exponent(dtype));
    exact *values = any_values(dtype, count);
    for (int64_t i = 0; i < count; i++) /* or the type's extremes would be every long row's min and max */
        while (values[i] == lowest_of(dtype) || values[i] == highest_of(dtype))
            values[i] = any_value(dtype);
    return values;
}

static ferry_dtype output_for(int reduction, ferry_dtype dtype)
{
    if (reduction >= FERRY_ARGMIN)
        return FERRY_I64;
    if (random_below(2) || bytes_of(dtype) == 8)
        return dtype;
    return is_float(dtype) ? FERRY_F64 : dtype == FERRY_U8 && random_below(2) ? FERRY_U32 : FERRY_I64;
}

static void check_reduction(int reduction, ferry_dtype dtype, dimensions of, int axis)
{
    ferry_dtype out_type = output_for(reduction, dtype);
    exact *as = inputs_for(reduction, dtype, of.size), *bs = inputs_for(reduction, dtype, of.size);
    ferry_array *a = scattered(dtype, of, as), *b = scattered(dtype, of, bs);
    dimensions kept_axes = dimensions_of(0, NULL);
    int64_t length = axis < 0 ? of.size : of.shape[axis], inner = 1;
    for (int d = 0; d < of.ndim && axis >= 0; d++) {
        kept_axes.shape[kept_axes.ndim] = of.shape[d];
        kept_axes.ndim += d != axis;
        inner *= d > axis ? of.shape[d] : 1;
    }
    kept_axes = dimensions_of(kept_axes.ndim, kept_axes.shape);
    int64_t live = length;
    if (axis <= 0 && of.size > 0 && of.ndim > 0 && random_below(3) == 0) {
        int64_t rows = random_below(of.shape[0] + 1);
        a = with_count(a, rows);
        live = length / of.shape[0] * rows;
    }
    exact *expected = any_values(out_type, kept_axes.size);
    ferry_array *out = scattered(out_type, kept_axes, expected);
    OK(reduction == DOT ? ferry_dot_along(out, a, b, axis)
                        : ferry_reduce(out, (ferry_reduction)reduction, a, axis));
    for (int64_t k = 0; k < kept_axes.size; k++) {
        int64_t start = length ? k / inner * inner * length + k % inner : 0;
        expected[k] = plain(reduction, dtype, out_type, as + start, bs + start, live, inner);
    }
    ALL_VALUES(out, expected);
}

TEST("every reduction agrees with a plain loop, whole or along an axis, over random shapes, strides and "
     "counts")
{
    ROUNDS(round, 980) {
        int reduction = round % 7 ? FERRY_SUM + round % 7 - 1 : DOT;
        ferry_dtype dtype = (ferry_dtype)(round / 7 % (reduction == FERRY_NORM ? 2 : DTYPES));
        dimensions of = random_dimensions();
        check_reduction(reduction, dtype, of, (int)random_below(of.ndim + 1) - 1);
    }
    check_reduction(FERRY_SUM, FERRY_F32, dimensions_of(SHAPE(300, 4100)), 0);
    check_reduction(DOT, FERRY_F64, dimensions_of(SHAPE(1200000)), -1);
}

TEST("a wide output counts a mask, a narrow one is refused, and the first NaN is the extreme")
{
    ferry_array *mask = zeros(FERRY_U8, SHAPE(70000)), *count = zeros(FERRY_I64, 0, NULL);
    OK(ferry_fill(mask, 1));
    OK(ferry_sum(count, mask));
    VALUES(count, 70000);
    FAILS(FERRY_ERR_ARGUMENT, "the output is u64 and the input i32",
          ferry_sum(zeros(FERRY_U64, 0, NULL), zeros(FERRY_I32, SHAPE(2))));
    FAILS(FERRY_ERR_ARGUMENT, "argmax: the output must be i64, not u8",
          ferry_reduce(zeros(FERRY_U8, 0, NULL), FERRY_ARGMAX, mask, 0));
    double *values = random_reals(70000);
    values[50000] = values[60000] = NAN;
    for (ferry_reduction which = FERRY_ARGMIN; which <= FERRY_ARGMAX; which++) {
        OK(ferry_reduce(count, which, array_of(FERRY_F64, SHAPE(70000), values), FERRY_ALL_AXES));
        VALUES(count, 50000);
        OK(ferry_reduce(count, which, VECTOR(FERRY_F32, 1, NAN, 0, NAN), 0));
        VALUES(count, 1);
    }
}

TEST("sums are accurate where a running sum is not")
{
    enum { N = 3 << 20 };
    for (int dtype = FERRY_F32; dtype <= FERRY_F64; dtype++) {
        ferry_array *tenths = zeros((ferry_dtype)dtype, SHAPE(N)), *one = zeros((ferry_dtype)dtype, 0, NULL);
        double tenth = (double)as_stored((ferry_dtype)dtype, 0.1),
               tolerance = dtype == FERRY_F32 ? 1e-7 : 3e-14;
        OK(ferry_fill(tenths, 0.1));
        OK(ferry_sum(one, tenths));
        NEAR(item_of(one), N * tenth,
             tolerance); /* a running sum is off by 6e-11 in f64, and by percents in f32 */
        OK(ferry_dot(one, tenths, tenths));
        NEAR(item_of(one), N * tenth * tenth, tolerance);
        OK(ferry_prefix_sum(tenths, FERRY_INCLUSIVE, tenths));
        NEAR(values_of(tenths)[N - 1], N * tenth, tolerance);
    }
}

TEST("a sum has the same bits as on the host backend, and with any number of threads")
{
    enum { N = 1500001 };
    double *values = random_reals(N), sums[2][3];
    ferry_context *own = ctx;
    for (int i = 0; i < 2; i++) {
        ctx = i ? own : context_on("host");
        ferry_array *a = array_of(FERRY_F64, SHAPE(N), values), *one = zeros(FERRY_F64, 0, NULL);
        OK(ferry_sum(one, a));
        sums[i][0] = item_of(one);
        OK(ferry_dot(one, a, a));
        sums[i][1] = item_of(one);
        OK(ferry_norm(one, with_count(a, 777777)));
        sums[i][2] = item_of(one);
    }
    for (int k = 0; k < 3; k++)
        EQUAL(sums[0][k], sums[1][k]);
    const char *solve = "FERRY_BACKEND=host $BUILD/examples/solve --json";
    CONTAINS(SUCCEEDS("OMP_NUM_THREADS=1 %s", solve).out,
             SUCCEEDS("OMP_WAIT_POLICY=passive OMP_NUM_THREADS=3 %s", solve).out);
}

TEST("a norm survives squares that overflow or underflow, and a NaN spreads")
{
    static const double scales[] = {0, 1e-310, 1e-170, 1, 1e170, INFINITY, NAN};
    ferry_array *one = zeros(FERRY_F64, 0, NULL), *a = zeros(FERRY_F64, SHAPE(100, 100)),
                *row = zeros(FERRY_F64, SHAPE(1, 100));
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        OK(ferry_fill(a, -scales[i]));
        OK(ferry_norm(one, a));
        NEAR(item_of(one), 100 * scales[i], 1e-14);
        OK(ferry_reduce(row, FERRY_NORM, a, 0));
        NEAR(values_of(row)[99], 10 * scales[i], 1e-14);
    }
    for (int reduction = FERRY_MIN; reduction <= FERRY_MAX; reduction++) {
        OK(ferry_reduce(one, (ferry_reduction)reduction, VECTOR(FERRY_F64, 1, NAN, 3), FERRY_ALL_AXES));
        CHECK(isnan(item_of(one)));
    }
    FAILS(FERRY_ERR_ARGUMENT, "along axis 1 gives f64[100], not f64[1,100]",
          ferry_reduce(row, FERRY_SUM, a, 1));
    FAILS(FERRY_ERR_ARGUMENT, "one element", ferry_sum(row, a));
    FAILS(FERRY_ERR_ARGUMENT, "the inputs differ", ferry_dot(one, a, row));
}

TEST("prefix sums agree with a plain loop, in place too")
{
    ROUNDS(round, 140) {
        ferry_dtype dtype = (ferry_dtype)(round % DTYPES);
        dimensions of = dimensions_of(SHAPE(round == 139 ? 700000 : random_length(), 1 + random_below(2)));
        exact *values = summands(dtype, of.size, 32, random_exponent(dtype)),
              *expected = any_values(dtype, of.size), sum = 0;
        bool in_place = random_below(2), exclusive = random_below(2);
        ferry_array *a = scattered(dtype, of, values), *out = in_place ? a : scattered(dtype, of, expected);
        int64_t rows = random_below(2) ? of.shape[0] : random_below(of.shape[0]);
        OK(ferry_prefix_sum(out, exclusive ? FERRY_EXCLUSIVE : FERRY_INCLUSIVE,
                            rows < of.shape[0] ? with_count(a, rows) : a));
        for (int64_t i = 0; i < of.size; sum = add_summand(dtype, sum, values[i++]))
            if (i < rows * of.shape[1])
                expected[i] = as_stored(dtype, exclusive ? sum : add_summand(dtype, sum, values[i]));
            else if (in_place)
                expected[i] = values[i];
        ALL_VALUES(out, expected);
    }
}
