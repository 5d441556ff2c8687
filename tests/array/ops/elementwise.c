/* Tests elementwise operations and conversions for every type, over random shapes, strides and broadcasts.
 * Expected values come from plain loops in long double and __int128. */
#include "support/layouts.h"

__extension__ typedef __int128 int128;

static exact plain_power(int128 base, int128 exponent)
{
    uint64_t power = 1;
    for (int bit = 63; bit >= 0; bit--)
        power *= power * (exponent >> bit & 1 ? (uint64_t)base : 1);
    return exponent >= 0 || base == 1 || base == -1 ? (exact)power : 0;
}

/* The reference result of an integer operation, before it wraps to the element type. Division truncates, and
 * a remainder has the divisor's sign. */
static exact plain_integer(ferry_function function, int128 a, int128 b)
{
    switch (function) {
    case FERRY_DIVIDE: return b == 0 ? 0 : (exact)(int128)(a / b);
    case FERRY_MODULO: return b == 0 ? 0 : (exact)((a % b + b) % b);
    case FERRY_REMAINDER: return b == 0 ? 0 : (exact)((a % b + b) % b);
    case FERRY_FLOOR_DIVIDE: return b == 0 ? 0 : (exact)(int128)((a - (a % b + b) % b) / b);
    case FERRY_SHIFT_LEFT: return b < 0 || b > 63 ? 0 : (exact)((uint64_t)a << b);
    case FERRY_SHIFT_RIGHT: return (exact)(a >> (b < 0 || b > 63 ? 64 : b));
    case FERRY_POWER: return plain_power(a, b);
    case FERRY_AND: return (exact)(a & b);
    case FERRY_OR: return (exact)(a | b);
    default: return (exact)(a ^ b);
    }
}

/* The reference result of a floating-point function, from libm's long double versions. */
static exact plain_float(ferry_function function, ferry_dtype dtype, exact a, exact b)
{
    static exact (*const from_floor[])(exact) = {floorl, ceill, rintl, sqrtl, expl,  logl,  sinl,
                                                 cosl,   tanl,  asinl, acosl, atanl, tanhl, erfl};
    static exact (*const from_trunc[])(exact) = {truncl, expm1l, log1pl, log2l,  log10l,
                                                 sinhl,  coshl,  asinhl, acoshl, atanhl};
    if (function >= FERRY_TRUNC && function <= FERRY_ATANH)
        return from_trunc[function - FERRY_TRUNC](a);
    switch (function) {
    case FERRY_IS_NAN: return isnan(a) != 0;
    case FERRY_IS_INFINITE: return isinf(a) != 0;
    case FERRY_SIGN_BIT: return signbit(a) != 0;
    case FERRY_COPY_SIGN: return copysignl(a, b);
    case FERRY_NEXT_AFTER:
        return dtype == FERRY_F32 ? nextafterf((float)a, (float)b) : nextafter((double)a, (double)b);
    case FERRY_LOG_ADD_EXP: return isinf(a) && a == b ? a : fmaxl(a, b) + log1pl(expl(-fabsl(a - b)));
    case FERRY_FLOOR_DIVIDE: return floorl(a / b);
    case FERRY_DIVIDE: return (double)a / (double)b;
    case FERRY_REMAINDER:
    case FERRY_MODULO: {
        exact rest = fmodl(a, b);
        rest = rest != 0 && signbit(rest) != signbit(b) ? stored_sum(dtype, rest, b) : rest;
        return rest == b && function == FERRY_MODULO ? 0 : rest;
    }
    case FERRY_POWER: return powl(a, b);
    case FERRY_ATAN2: return atan2l(a, b);
    case FERRY_HYPOT: return hypotl(a, b);
    case FERRY_IS_FINITE: return isfinite(a) != 0;
    default: return from_floor[function - FERRY_FLOOR](a);
    }
}

static exact plain(ferry_function function, ferry_dtype dtype, exact a, exact b)
{
    switch (function) {
    case FERRY_ADD: return stored_sum(dtype, a, b);
    case FERRY_SUBTRACT: return stored_sum(dtype, a, -b);
    case FERRY_MULTIPLY: return stored_product(dtype, a, b);
    case FERRY_MINIMUM: return a < b ? a : b;
    case FERRY_MAXIMUM: return a > b ? a : b;
    case FERRY_EQUAL: return a == b;
    case FERRY_NOT_EQUAL: return a != b;
    case FERRY_LESS: return a < b;
    case FERRY_LESS_EQUAL: return a <= b;
    case FERRY_GREATER: return a > b;
    case FERRY_GREATER_EQUAL: return a >= b;
    case FERRY_NEGATE: return -a;
    case FERRY_ABS: return fabsl(a);
    case FERRY_NOT: return a == 0;
    case FERRY_CONJUGATE: return a;
    case FERRY_SIGN: return (a > 0) - (a < 0);
    default:
        return is_float(dtype) ? plain_float(function, dtype, a, b)
                               : plain_integer(function, (int128)a, (int128)b);
    }
}

/* Only the maths library's functions may be off, by a few units in the last place. */
static exact tolerance(ferry_function function, ferry_dtype dtype, exact expected)
{
    bool is_rounded = (function >= FERRY_POWER && function <= FERRY_HYPOT) || function >= FERRY_SQRT;
    if (!is_rounded || !is_float(dtype) || !isfinite(expected))
        return 0;
    if (function == FERRY_LOG_ADD_EXP) /* a sum, which may cancel */
        expected = fabsl(expected) + 1;
    return dtype == FERRY_F32 ? 1e-6 * fmaxl(fabsl(expected), FLT_MIN)
                              : 1e-15 * fmaxl(fabsl(expected), DBL_MIN);
}

/* A scalar argument is a double, so it is any value of the type that a double holds too. */
static double any_scalar(ferry_dtype dtype)
{
    for (;;) {
        exact value = any_value(dtype);
        if ((double)value == value)
            return (double)value;
    }
}

static bool takes(ferry_function function, ferry_dtype dtype)
{
    if (function >= FERRY_SHIFT_LEFT)
        return !is_float(dtype);
    if (function == FERRY_POWER || function == FERRY_CONJUGATE || function == FERRY_SIGN ||
        function >= FERRY_FLOOR_DIVIDE)
        return true;
    if (function >= FERRY_AND && function <= FERRY_XOR)
        return !is_float(dtype);
    return is_float(dtype) || function < FERRY_POWER || (function >= FERRY_NEGATE && function <= FERRY_NOT);
}

/* A random operand that broadcasts to the shape `to`. `spread` receives its values after broadcasting. */
static ferry_array *random_operand(exact **spread, ferry_dtype dtype, dimensions to)
{
    int dropped = random_below(3) ? 0 : (int)random_below(to.ndim + 1);
    int64_t shape[8] = {0};
    for (int d = 0; d < to.ndim; d++)
        shape[d] = d < dropped || random_below(6) == 0 ? 1 : to.shape[d];
    dimensions own = dimensions_of(to.ndim - dropped, shape + dropped);
    exact *values = any_values(dtype, own.size);
    *spread = exact_zeros(to.size);
    for (int64_t i = 0; i < to.size; i++) {
        int64_t source = 0, rest = i, stride = 1;
        for (int d = to.ndim - 1; d >= 0; stride *= shape[d], rest /= to.shape[d--])
            source += shape[d] > 1 ? rest % to.shape[d] * stride : 0;
        (*spread)[i] = values[source];
    }
    return scattered(dtype, own, values);
}

static void check_function(ferry_function function, ferry_dtype dtype)
{
    bool gives_mask = (function >= FERRY_EQUAL && function <= FERRY_GREATER_EQUAL) || function == FERRY_NOT ||
                      function == FERRY_IS_FINITE || (function >= FERRY_IS_NAN && function <= FERRY_SIGN_BIT);
    ferry_dtype out_type = gives_mask ? FERRY_U8 : dtype;
    dimensions of = random_dimensions();
    exact *as, *bs;
    double scalar = any_scalar(dtype);
    ferry_array *a = random_operand(&as, dtype, of), *b = random_operand(&bs, dtype, of);
    ferry_array *out = scattered(out_type, of, any_values(out_type, of.size));
    int64_t form = function >= FERRY_NEGATE && function <= FERRY_ATANH ? 3 : random_below(3);
    ferry_status status = form == 0   ? ferry_binary(out, function, a, b)
                          : form == 1 ? ferry_binary_scalar(out, function, a, scalar)
                          : form == 2 ? ferry_scalar_binary(out, function, scalar, b)
                                      : ferry_unary(out, function, a);
    EQUAL(status, takes(function, dtype) ? FERRY_OK : FERRY_ERR_ARGUMENT);
    const void *results = bytes_in(out);
    for (int64_t i = 0; i < of.size && status == FERRY_OK; i++) {
        exact first = form == 2 ? scalar : as[i], second = form == 1 ? scalar : bs[i];
        exact actual = element_at(out_type, results, i),
              expected = as_stored(out_type, plain(function, dtype, first, second));
        if (actual != expected && !(isnan(actual) && isnan(expected)))
            EXPECT(fabsl(actual - expected) <= tolerance(function, dtype, expected),
                   "function %d of type %d gives %.21Lg, not %.21Lg, for %.21Lg and %.21Lg", function, dtype,
                   actual, expected, first, second);
    }
}

TEST("every function agrees with a plain loop, for every type, over random shapes, strides and broadcasts")
{
    ROUNDS(round, 4 * FERRY_SHIFT_RIGHT * DTYPES)
        check_function((ferry_function)(1 + round / DTYPES % FERRY_SHIFT_RIGHT),
                       (ferry_dtype)(round % DTYPES));
}

TEST("fill, iota, axpy and where agree with a plain loop")
{
    ROUNDS(round, 14 * DTYPES) {
        ferry_dtype dtype = (ferry_dtype)(round % DTYPES);
        dimensions of = random_dimensions();
        exact *as, *masks, *expected = exact_zeros(of.size);
        ferry_array *a = random_operand(&as, dtype, of), *mask = random_operand(&masks, FERRY_U8, of);
        ferry_array *out = scattered(dtype, of, expected), *filled = scattered(dtype, of, expected);
        double value = any_scalar(dtype), start = any_scalar(dtype), step = any_scalar(dtype),
               alpha = any_scalar(dtype);
        OK(ferry_fill(filled, value));
        OK(ferry_iota(out, start, step));
        OK(ferry_axpy(out, alpha, a));
        OK(ferry_where(out, mask, out, filled));
        ferry_dtype counts_in = is_float(dtype) ? FERRY_F64 : dtype;
        for (int64_t i = 0; i < of.size; i++) {
            exact iota = as_stored(dtype, stored_sum(counts_in, start, stored_product(counts_in, step, i)));
            expected[i] =
                masks[i] != 0 ? stored_sum(dtype, iota, stored_product(dtype, alpha, as[i])) : value;
        }
        ALL_VALUES(out, expected);
    }
}

TEST("convert rounds, clips or wraps as a plain loop does, between every two types")
{
    ROUNDS(round, 4 * DTYPES * DTYPES) {
        ferry_dtype from = (ferry_dtype)(round % DTYPES), to = (ferry_dtype)(round / DTYPES % DTYPES);
        dimensions of = random_dimensions();
        exact *values;
        ferry_array *a = random_operand(&values, from, of), *out = scattered(to, of, any_values(to, of.size));
        OK(ferry_convert(out, a));
        bool clips = is_float(from) && !is_float(to);
        for (int64_t i = 0; i < of.size; i++)
            values[i] = as_stored(to, clips ? fminl(fmaxl(truncl(values[i]), lowest_of(to)), highest_of(to))
                                            : values[i]);
        ALL_VALUES(out, values);
    }
}

TEST("the edges of arithmetic are defined alike everywhere")
{
    ferry_array *reals = VECTOR(FERRY_F64, NAN, 1e30, -1e30, -2.9), *out = zeros(FERRY_F64, SHAPE(4));
    ferry_array *integers = zeros(FERRY_I32, SHAPE(4)), *bytes = zeros(FERRY_U8, SHAPE(4));
    OK(ferry_convert(integers, reals));
    VALUES(integers, 0, INT32_MAX, INT32_MIN, -2);
    OK(ferry_binary_scalar(integers, FERRY_DIVIDE, integers, -1));
    VALUES(integers, 0, -INT32_MAX, INT32_MIN, 2);
    OK(ferry_convert(bytes, reals));
    VALUES(bytes, 0, 255, 0, 0);
    OK(ferry_unary(bytes, FERRY_IS_FINITE, VECTOR(FERRY_F32, NAN, INFINITY, 0, -1)));
    VALUES(bytes, 0, 0, 1, 1);
    OK(ferry_scalar_binary(out, FERRY_MAXIMUM, 0, reals));
    VALUES(out, NAN, 1e30, 0, 0);
    OK(ferry_binary_scalar(out, FERRY_MODULO, VECTOR(FERRY_F64, -1e-30, 8, -1, 9.5), 8));
    VALUES(out, 0, 0, 7, 1.5);
}

TEST("types are never promoted, and shapes that do not broadcast are refused")
{
    ferry_array *a = zeros(FERRY_F64, SHAPE(2, 3));
    FAILS(FERRY_ERR_ARGUMENT, "add: the second input is f32 where f64 is needed",
          ferry_add(a, a, zeros(FERRY_F32, SHAPE(2, 3))));
    FAILS(FERRY_ERR_ARGUMENT, "f64[2] does not broadcast to the output, f64[2,3]",
          ferry_add(a, a, zeros(FERRY_F64, SHAPE(2))));
    FAILS(FERRY_ERR_ARGUMENT, "must be u8", ferry_binary(a, FERRY_LESS, a, a));
    FAILS(FERRY_ERR_ARGUMENT, "where u8 is needed", ferry_where(a, a, a, a));
    FAILS(FERRY_ERR_ARGUMENT, "sqrt takes 1 input, not 2", ferry_binary(a, FERRY_SQRT, a, a));
    FAILS(FERRY_ERR_ARGUMENT, "not a ferry_function", ferry_unary(a, (ferry_function)99, a));
    FAILS(FERRY_ERR_ARGUMENT, "the first input is NULL", ferry_add(a, NULL, a));
}

TEST("a count on the device limits an operation to the live rows")
{
    ferry_array *a = VECTOR(FERRY_F64, 1, 1, 1, 1, 1, 1), *rows;
    OK(ferry_reshape(&rows, a, SHAPE(3, 2)));
    OK(ferry_add(kept(rows), with_count(rows, 2), VECTOR(FERRY_F64, 10, 20)));
    OK(ferry_fill(with_count(a, 1), 0));
    OK(ferry_fill(with_count(a, -5), 9));
    OK(ferry_binary_scalar(with_count(a, 99), FERRY_ADD, a, 1));
    VALUES(with_count(a, 1), 1, 22, 12, 22, 2, 2);
    FAILS(FERRY_ERR_ARGUMENT, "different counts", ferry_add(a, with_count(a, 1), with_count(a, 1)));
    FAILS(FERRY_ERR_ARGUMENT, "cannot be a counted view",
          ferry_gemv(zeros(FERRY_F64, SHAPE(3)), 1, with_count(rows, 1), a, 0));
}

TEST("a reduction's name is refused as a function, and the other way round")
{
    ferry_array *x = VECTOR(FERRY_F64, 5);
    FAILS(FERRY_ERR_ARGUMENT, "is not a ferry_function",
          ferry_binary_scalar(x, (ferry_function)FERRY_MAX, x, 2));
    FAILS(FERRY_ERR_ARGUMENT, "is not a ferry_reduction",
          ferry_reduce(x, (ferry_reduction)FERRY_ADD, x, FERRY_ALL_AXES));
}
