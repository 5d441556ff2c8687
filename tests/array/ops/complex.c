/* Tests complex arrays against C's own complex arithmetic: element-wise functions, reductions, the operations
 * that move rows, files, and users' kernels. */
#include "support/layouts.h"

#include <complex.h>

FERRY_KERNELS_BEGIN(complex_tests);

FERRY_KERNEL(mix, (i, j), FERRY_OUT(ferry_c128, out, 2), FERRY_IN(ferry_c64, a, 2), FERRY_IN(ferry_c128, b),
             FERRY_VALUE(ferry_c128, value), FERRY_DEVICE_VALUE(ferry_c128, loaded),
             FERRY_REDUCE(FERRY_SUM, double, power))
{
    ferry_c128 z = FERRY_AT(a, i, j) * b[j] / value - 2 * ferry_conj(loaded) + 1.0 / b[j];
    z *= ferry_complex(0, 0.5);
    FERRY_AT(out, i, j) = z == value ? 0 : -z;
    ferry_contribute(power, ferry_re(z) * ferry_re(z) + ferry_im(z) * ferry_im(z));
}

FERRY_KERNELS_END(complex_tests);

static ferry_dtype real_of(ferry_dtype type)
{
    return type == FERRY_C64 ? FERRY_F32 : FERRY_F64;
}

/* Values that both precisions hold exactly. */
static double complex *random_complexes(int64_t count)
{
    double complex *values = scratch((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(3 * random_real()) + (float)(3 * random_real()) * I;
    return values;
}

static ferry_array *complex_array(ferry_dtype type, int ndim, const int64_t *shape,
                                  const double complex *values)
{
    ferry_array *wide, *out = zeros(type, ndim, shape);
    OK(ferry_from_host(&wide, ctx, FERRY_C128, ndim, shape, values));
    OK(ferry_convert(out, kept(wide)));
    return out;
}

static double complex *complexes_of(const ferry_array *array)
{
    ferry_array *wide = zeros(FERRY_C128, ferry_array_ndim(array), ferry_array_shape(array));
    OK(ferry_convert(wide, array));
    return bytes_in(wide);
}

static void expect_near(const ferry_array *array, const double complex *expected, double tolerance)
{
    const double complex *found = complexes_of(array);
    for (int64_t i = 0; i < ferry_array_size(array); i++)
        EXPECT(cabs(found[i] - expected[i]) <= tolerance * cabs(expected[i]),
               "element %d is %g%+gi, not %g%+gi", (int)i, creal(found[i]), cimag(found[i]),
               creal(expected[i]), cimag(expected[i]));
}

static double complex by_c(ferry_function function, double complex a, double complex b)
{
    switch (function) {
    case FERRY_ADD: return a + b;
    case FERRY_SUBTRACT: return a - b;
    case FERRY_MULTIPLY: return a * b;
    case FERRY_DIVIDE: return a / b;
    case FERRY_POWER: return cpow(a, b);
    case FERRY_NEGATE: return -a;
    case FERRY_SQRT: return csqrt(a);
    case FERRY_EXP: return cexp(a);
    case FERRY_LOG: return clog(a);
    case FERRY_ABS: return cabs(a);
    default: return conj(a);
    }
}

TEST("complex functions agree with C's, on packed and transposed arrays of both precisions")
{
    static const ferry_function functions[] = {FERRY_ADD,   FERRY_SUBTRACT, FERRY_MULTIPLY, FERRY_DIVIDE,
                                               FERRY_POWER, FERRY_NEGATE,   FERRY_SQRT,     FERRY_EXP,
                                               FERRY_LOG,   FERRY_ABS,      FERRY_CONJUGATE};
    enum { SIDE = 37 };
    ROUNDS(round, 4 * (int)COUNT_OF(functions)) {
        ferry_function function = functions[round / 4];
        ferry_dtype type = round % 2 ? FERRY_C64 : FERRY_C128;
        double complex *a = random_complexes((int64_t)SIDE * SIDE),
                       *b = random_complexes((int64_t)SIDE * SIDE), expected[SIDE * SIDE];
        ferry_array *first = complex_array(type, SHAPE(SIDE, SIDE), a),
                    *second = complex_array(type, SHAPE(SIDE, SIDE), b);
        ferry_array *out = zeros(function == FERRY_ABS ? real_of(type) : type, SHAPE(SIDE, SIDE));
        bool transposes = round / 2 % 2;
        if (transposes)
            OK(ferry_transpose(&first, first, NULL)), kept(first);
        OK(function <= FERRY_POWER ? ferry_binary(out, function, first, second)
                                   : ferry_unary(out, function, first));
        for (int i = 0; i < SIDE * SIDE; i++)
            expected[i] = by_c(function, a[transposes ? i % SIDE * SIDE + i / SIDE : i], b[i]);
        expect_near(out, expected, type == FERRY_C64 ? 2e-7 : 1e-13);
    }
}

TEST("division and roots keep their digits at the ends of the range, and on the cut")
{
    const double complex a[] = {1e300 + 1e300 * I, 1e-300 - 3e-300 * I, -4, conj(ferry_complex(-4, 0)), 0,
                                1e308 * I};
    const double complex b[] = {1e300 - 1e300 * I, 1e-300 * I, 2, 2 * I, 1, 1e308};
    ferry_array *first = complex_array(FERRY_C128, SHAPE(6), a), *out = zeros(FERRY_C128, SHAPE(6));
    OK(ferry_binary(out, FERRY_DIVIDE, first, complex_array(FERRY_C128, SHAPE(6), b)));
    expect_near(out, (double complex[]){I, -3 - I, -2, 2 * I, 0, I}, 1e-15);
    OK(ferry_unary(out, FERRY_SQRT, first));
    expect_near(out, (double complex[]){csqrt(a[0]), csqrt(a[1]), 2 * I, -2 * I, 0, csqrt(a[5])}, 1e-15);
}

TEST("real scalars, masks and the two parts work with complex arrays")
{
    for (ferry_dtype type = FERRY_C64; type <= FERRY_C128; type++) {
        ferry_array *z = zeros(type, SHAPE(3)), *re, *im, *mask = zeros(FERRY_U8, SHAPE(3));
        OK(ferry_real_part(&re, z));
        OK(ferry_imaginary_part(&im, z));
        kept(re), kept(im);
        OK(ferry_iota(z, 1, 2));
        OK(ferry_binary_scalar(im, FERRY_SUBTRACT, re, 3));
        OK(ferry_axpy(z, 0.5, z));
        VALUES(re, 1.5, 4.5, 7.5);
        VALUES(im, -3, 0, 3);
        OK(ferry_binary_scalar(mask, FERRY_EQUAL, z, 4.5));
        VALUES(mask, 0, 1, 0);
        OK(ferry_where(z, mask, zeros(type, 0, NULL), z));
        OK(ferry_unary(re, FERRY_ABS, z));
        NEAR(values_of(re)[2], hypot(7.5, 3), 1e-7);
        EQUAL(values_of(re)[1], 0);
        OK(ferry_fill(im, INFINITY));
        OK(ferry_unary(mask, FERRY_IS_FINITE, z));
        VALUES(mask, 0, 0, 0);
    }
}

TEST("sums, dot products, norms and prefix sums of complex numbers")
{
    enum { ROWS = 700, COLUMNS = 3, ALL = ROWS * COLUMNS };
    for (ferry_dtype type = FERRY_C64; type <= FERRY_C128; type++) {
        double complex *a = random_complexes(ALL), *b = random_complexes(ALL), dot = 0,
                       columns[COLUMNS] = {0}, prefix[ALL];
        double square = 0, tolerance = type == FERRY_C64 ? 1e-5 : 1e-12;
        for (int i = 0; i < ALL; i++) {
            prefix[i] = a[i] + (i ? prefix[i - 1] : 0);
            dot += a[i] * b[i];
            columns[i % COLUMNS] += a[i];
            square += creal(a[i] * conj(a[i]));
        }
        ferry_array *first = complex_array(type, SHAPE(ROWS, COLUMNS), a), *one = zeros(type, 0, NULL);
        ferry_array *row = zeros(type, SHAPE(COLUMNS)), *norm = zeros(real_of(type), 0, NULL),
                    *wide = zeros(FERRY_C128, 0, NULL);
        OK(ferry_sum(wide, first));
        expect_near(wide, &prefix[ALL - 1], 1e-12);
        OK(ferry_sum(one, with_count(first, 5)));
        expect_near(one, &prefix[5 * COLUMNS - 1], tolerance);
        OK(ferry_dot(one, first, complex_array(type, SHAPE(ROWS, COLUMNS), b)));
        expect_near(one, &dot, tolerance);
        OK(ferry_reduce(row, FERRY_SUM, first, 0));
        expect_near(row, columns, tolerance);
        OK(ferry_norm(norm, first));
        NEAR(item_of(norm), sqrt(square), tolerance);
        OK(ferry_prefix_sum(first, FERRY_INCLUSIVE, first));
        expect_near(first, prefix, tolerance);
    }
}

TEST("complex rows are gathered, scattered, sorted, compacted and appended whole")
{
    for (ferry_dtype type = FERRY_C64; type <= FERRY_C128; type++) {
        const double complex z[] = {1 + 2 * I, 3 - 4 * I, -5 * I};
        ferry_array *rows = complex_array(type, SHAPE(3), z), *out = zeros(type, SHAPE(3)),
                    *count = zeros(FERRY_I64, 0, NULL);
        OK(ferry_gather(out, rows, VECTOR(FERRY_I32, 2, 0, 2)));
        expect_near(out, (double complex[]){z[2], z[0], z[2]}, 0);
        OK(ferry_scatter_add(out, rows, VECTOR(FERRY_I32, 1, 1, 0)));
        expect_near(out, (double complex[]){2 * z[2], 2 * z[0] + z[1], z[2]}, 0);
        ferry_segment_plan *plan;
        OK(ferry_segment_plan_create(&plan, VECTOR(FERRY_I32, 2, 0, 2), 3));
        ferry_status summed = ferry_segment_sum_planned(out, rows, plan);
        ferry_segment_plan_free(plan);
        OK(summed);
        expect_near(out, (double complex[]){z[1], 0, z[0] + z[2]}, 0);
        OK(ferry_compact_by_mask(count, &out, &rows, 1, VECTOR(FERRY_U8, 0, 0, 1)));
        OK(ferry_append(count, &out, (ferry_array *[]){with_count(rows, 2)}, 1));
        expect_near(out, (double complex[]){z[2], z[0], z[1]}, 0);
        OK(ferry_sort_by_key(VECTOR(FERRY_I32, 9, 7, 8), NULL, &out, 1, 0));
        expect_near(out, z, 0);
        ferry_array *parts = zeros(real_of(type), SHAPE(6));
        OK(ferry_random(out, FERRY_NORMAL, 1, 2, NULL));
        OK(ferry_random(parts, FERRY_NORMAL, 1, 2, NULL));
        CHECK(memcmp(bytes_in(out), bytes_in(parts), ferry_array_bytes(out)) == 0);
    }
}

TEST("a complex array is saved with NumPy's type, and a big-endian file loads")
{
    ferry_array *loaded;
    OK(ferry_save("z.npy", complex_array(FERRY_C128, SHAPE(2), (double complex[]){1 + 2 * I, -3 * I})));
    SUCCEEDS("grep -q \"'descr': '<c16'\" z.npy");
    OK(ferry_load(&loaded, ctx, "z.npy"));
    expect_near(kept(loaded), (double complex[]){1 + 2 * I, -3 * I}, 0);
    SUCCEEDS("printf \"\\223NUMPY\\1\\0\\66\\0{'descr':'>c8','fortran_order':False,'shape':(1,)}   \\n"
             "\\77\\200\\0\\0\\300\\0\\0\\0\" >big.npy");
    OK(ferry_load(&loaded, ctx, "big.npy"));
    expect_near(kept(loaded), (double complex[]){1 - 2 * I}, 0);
}

TEST("a kernel takes complex views, pointers and values, with C's operators on every backend")
{
    enum { ROWS = 5, COLUMNS = 70 };
    double complex *a = random_complexes((int64_t)ROWS * COLUMNS), *b = random_complexes(COLUMNS),
                   expected[ROWS * COLUMNS];
    const double complex value = 2 - I, loaded = 0.5 + 3 * I;
    double power = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        expected[i] = -0.5 * I * (a[i] * b[i % COLUMNS] / value - 2 * conj(loaded) + 1 / b[i % COLUMNS]);
        power += creal(expected[i] * conj(expected[i]));
    }
    ferry_array *out = zeros(FERRY_C128, SHAPE(ROWS, COLUMNS)), *total = zeros(FERRY_F64, 0, NULL);
    ferry_array *first = complex_array(FERRY_C64, SHAPE(ROWS, COLUMNS), a),
                *second = complex_array(FERRY_C128, SHAPE(COLUMNS), b);
    ferry_array *scalar = complex_array(FERRY_C128, 0, NULL, &loaded);
    OK(ferry_launch(mix, ferry_each_element(out), out, first, second, value, scalar, total));
    expect_near(out, expected, 1e-13);
    NEAR(item_of(total), power, 1e-13);
    ferry_agreement_options options = {.size = sizeof options, .rtol = 1e-13};
    OK(ferry_check_agreement(NULL, &options, mix, ferry_each_element(out), out, first, second, value, scalar,
                             total));
}

TEST("what needs an order or a real number refuses a complex array, and says so")
{
    ferry_array *z = zeros(FERRY_C128, SHAPE(2)), *one = zeros(FERRY_C128, 0, NULL),
                *real = zeros(FERRY_F64, SHAPE(2)), *view;
    double value;
    FAILS(FERRY_ERR_ARGUMENT, "take ferry_real_part", ferry_convert(real, z));
    FAILS(FERRY_ERR_ARGUMENT, "does not take c128", ferry_binary(z, FERRY_MINIMUM, z, z));
    FAILS(FERRY_ERR_ARGUMENT, "must be f64, not c128", ferry_unary(z, FERRY_ABS, z));
    FAILS(FERRY_ERR_ARGUMENT, "no order", ferry_reduce(one, FERRY_MAX, z, 0));
    FAILS(FERRY_ERR_ARGUMENT, "no order", ferry_sort_by_key(z, NULL, NULL, 0, 0));
    FAILS(FERRY_ERR_ARGUMENT, "of its kind", ferry_sum(one, zeros(FERRY_I32, SHAPE(2))));
    FAILS(FERRY_ERR_ARGUMENT, "cannot hold a complex number", ferry_item(&value, one));
    FAILS(FERRY_ERR_ARGUMENT, "is not complex", ferry_real_part(&view, real));
}
