/* Tests the Fourier transforms against the sums that define them. */
#include "support/layouts.h"

#include <complex.h>

typedef long double complex exact_complex;

/* The transform of `values` along one axis, in place. */
static void transform_by_sums(exact_complex *values, dimensions of, int axis)
{
    int64_t length = of.shape[axis], inner = 1;
    for (int d = axis + 1; d < of.ndim; d++)
        inner *= of.shape[d];
    exact_complex *line = scratch((size_t)length * sizeof *line),
                  *roots = scratch((size_t)length * sizeof *roots);
    for (int64_t k = 0; k < length; k++)
        roots[k] = cexpl(-2 * acosl(-1) * I * (exact)k / (exact)length);
    for (int64_t start = 0; start < of.size; start++) {
        if (start / inner % length != 0)
            continue;
        for (int64_t j = 0; j < length; j++)
            line[j] = values[start + j * inner], values[start + j * inner] = 0;
        for (int64_t k = 0; k < length; k++)
            for (int64_t j = 0; j < length; j++)
                values[start + k * inner] += line[j] * roots[j * k % length];
    }
}

static double complex *complexes_of(const ferry_array *array)
{
    ferry_array *wide = zeros(FERRY_C128, ferry_array_ndim(array), ferry_array_shape(array));
    OK(ferry_convert(wide, array));
    return bytes_in(wide);
}

/* Zeros that are packed, or a view that starts one element into a longer last axis. */
static ferry_array *place_for(ferry_dtype type, dimensions of, bool is_packed)
{
    int last = of.ndim - 1;
    of.shape[last] += !is_packed;
    ferry_array *view;
    OK(ferry_slice(&view, zeros(type, of.ndim, of.shape), last, !is_packed, of.shape[last], 1));
    return kept(view);
}

static void check_transform(ferry_dtype type, dimensions of, int axes, bool is_packed)
{
    bool is_real = type == FERRY_F32 || type == FERRY_F64, is_single = type == FERRY_F32 || type == FERRY_C64;
    double complex *given = scratch((size_t)of.size * sizeof *given);
    exact_complex *expected = scratch((size_t)of.size * sizeof *expected);
    for (int64_t i = 0; i < of.size; i++)
        expected[i] = given[i] = (float)random_real() + (is_real ? 0 : (float)random_real() * I);
    double points = 1, tolerance = is_single ? 1e-5 : 3e-14;
    for (int d = of.ndim - axes; d < of.ndim; d++)
        transform_by_sums(expected, of, d), points *= (double)of.shape[d];

    ferry_array *source, *signal = place_for(type, of, is_packed), *back = place_for(type, of, is_packed);
    OK(ferry_from_host(&source, ctx, FERRY_C128, of.ndim, of.shape, given));
    kept(source);
    if (is_real)
        OK(ferry_real_part(&source, source)), kept(source);
    OK(ferry_convert(signal, source));
    int64_t full = of.shape[of.ndim - 1], half = is_real ? full / 2 + 1 : full;
    dimensions shorter = of;
    shorter.shape[of.ndim - 1] = half;
    ferry_array *spectrum = place_for(is_single ? FERRY_C64 : FERRY_C128, shorter, is_packed);
    OK(ferry_fft(spectrum, signal, axes));
    OK(ferry_inverse_fft(back, spectrum, axes));

    const double complex *modes = complexes_of(spectrum), *returned = complexes_of(back);
    exact worst_mode = 0, worst_value = 0;
    for (int64_t i = 0; i < ferry_array_size(spectrum); i++)
        worst_mode += powl(cabsl(modes[i] - expected[i / half * full + i % half]), 2);
    for (int64_t i = 0; i < of.size; i++)
        worst_value += pow(cabs(returned[i] - given[i]), 2);
    EXPECT(sqrtl(worst_mode / of.size) <= tolerance * sqrt(points) &&
               sqrtl(worst_value / of.size) <= tolerance,
           "type %d, %d axes of %d, the last %d long: the errors are %Lg and %Lg", type, axes, of.ndim,
           (int)full, sqrtl(worst_mode / of.size), sqrtl(worst_value / of.size));
    CHECK(memcmp(complexes_of(signal), given, (size_t)of.size * sizeof *given) == 0);
}

TEST("transforms of 1 to 3 axes, batched and strided, of odd and prime lengths, equal their defining sums")
{
    static const ferry_dtype types[] = {FERRY_F32, FERRY_F64, FERRY_C64, FERRY_C128};
    static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 9, 12, 13, 16, 17};
    ROUNDS(round, 48) {
        int axes = 1 + round / 4 % 3, ndim = axes + (int)random_below(2);
        int64_t shape[4];
        for (int d = 0; d < ndim; d++)
            shape[d] = lengths[random_below(COUNT_OF(lengths))];
        check_transform(types[round % 4], dimensions_of(ndim, shape), axes, round < 24);
    }
    check_transform(FERRY_F64, dimensions_of(SHAPE(1009)), 1, false);
    check_transform(FERRY_F64, dimensions_of(SHAPE(1, 1)), 2, true);
    check_transform(FERRY_F32, dimensions_of(SHAPE(6, 1)), 2, true);
    check_transform(FERRY_F64, dimensions_of(SHAPE(2, 131, 257)), 2, true);
    check_transform(FERRY_C64, dimensions_of(SHAPE(37, 32, 41)), 3, true);
}

TEST("a transform works in place and in a graph, and after the first allocates and transfers nothing")
{
    ferry_array *z = zeros(FERRY_C128, SHAPE(3, 4)), *real;
    OK(ferry_real_part(&real, z));
    OK(ferry_iota(kept(real), 0, 1));
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    OK(ferry_fft(z, z, 2));
    OK(ferry_fft(z, z, 2));
    OK(ferry_inverse_fft(z, z, 2));
    OK(ferry_capture_end(&graph, ctx));
    ferry_counter *counted = counter();
    uint64_t before = allocations();
    ferry_status replayed = ferry_replay(graph);
    OK(ferry_fft(z, z, 2));
    ferry_graph_free(graph);
    OK(replayed);
    EQUAL(allocations(), before);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    /* Transforming twice mirrors both axes, and multiplies by the number of points. */
    for (int i = 0; i < 12; i++)
        NEAR(values_of(real)[i] + 1, 12 * ((3 - i / 4) % 3 * 4 + (4 - i % 4) % 4) + 1, 1e-12);
}

TEST("a transform refuses shapes and types that do not fit, and names the right ones")
{
    ferry_array *signal = zeros(FERRY_F64, SHAPE(4, 7)), *spectrum = zeros(FERRY_C128, SHAPE(4, 7));
    FAILS(FERRY_ERR_ARGUMENT, "the spectrum of f64[4,7] is c128[4,4], not c128[4,7]",
          ferry_fft(spectrum, signal, 1));
    FAILS(FERRY_ERR_ARGUMENT, "is c64[4,7], not c128[4,7]",
          ferry_inverse_fft(zeros(FERRY_C64, SHAPE(4, 7)), spectrum, 1));
    FAILS(FERRY_ERR_ARGUMENT, "fewer than 3 axes", ferry_fft(spectrum, spectrum, 3));
    FAILS(FERRY_ERR_ARGUMENT, "1 to 3 axes, not 0", ferry_fft(spectrum, spectrum, 0));
    FAILS(FERRY_ERR_ARGUMENT, "not i32", ferry_fft(spectrum, zeros(FERRY_I32, SHAPE(4, 7)), 1));
    ferry_array *empty = zeros(FERRY_C64, SHAPE(0, 3));
    FAILS(FERRY_ERR_ARGUMENT, "must have 1 to", ferry_fft(empty, empty, 2));
    OK(ferry_fft(empty, empty, 1));
}

TEST(
    "a transform is right beside another library with FFTW's interface, and after the program's fftw_cleanup")
{
    SKIP_UNLESS(on_backend("host") && !is_built_with("-fsanitize"), "it runs once, in a plain build");
    write_file("other_fftw.c", "#include <stdlib.h>\n"
                               "void fftw_plan_dft_r2c(void) { abort(); }\n"
                               "void fftw_plan_many_dft_r2c(void) { abort(); }\n");
    build_program(
        "beside", "-rdynamic other_fftw.c",
        "#include <dlfcn.h>\n#include <ferry/ferry.h>\n"
        "int main(void) { ferry_context *ctx; ferry_array *x, *s; double out[66];\n"
        "FERRY_CHECK(ferry_open(&ctx, NULL));\n"
        "FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 1, (int64_t[]){64})); ferry_iota(x, 0, 1);\n"
        "FERRY_CHECK(ferry_zeros(&s, ctx, FERRY_C128, 1, (int64_t[]){33}));\n"
        "for (int i = 0; i < 2; i++) { FERRY_CHECK(ferry_fft(s, x, 1));\n"
        "  FERRY_CHECK(ferry_to_host(out, s, sizeof out)); printf(\"%.6g %.6g.\", out[0], out[32]);\n"
        "  ((void (*)(void))dlsym(dlopen(\"libfftw3.so.3\", RTLD_NOW), \"fftw_cleanup\"))(); }\n"
        "ferry_release(x); ferry_release(s); ferry_close(ctx); }\n");
    CONTAINS(SUCCEEDS("./beside").out, "2016 -32.2016 -32.");
}

/* Each element of half a spectrum stands for itself and for its mirror image, unless that is in the half too.
 */
TEST("the inverse transform of any half spectrum is the real part of the sum of its waves")
{
    ROUNDS(round, 24) {
        int64_t shape[] = {2, 1 + random_below(4), 1 + random_below(6), 1 + random_below(8)};
        int axes = 1 + round % 3;
        dimensions of = dimensions_of(4, shape);
        int64_t length = shape[3], width = shape[3] = length / 2 + 1;
        double complex *given = scratch((size_t)of.size * sizeof *given);
        exact_complex *waves = scratch((size_t)of.size * sizeof *waves);
        for (int64_t line = 0; line < of.size / length; line++)
            for (int64_t k = 0; k < width; k++) {
                given[line * width + k] = random_real() + random_real() * I;
                waves[line * length + k] =
                    conj(given[line * width + k]) * (k == 0 || 2 * k == length ? 1 : 2);
            }
        double points = 1;
        for (int d = 4 - axes; d < 4; d++)
            transform_by_sums(waves, of, d), points *= (double)of.shape[d];
        ferry_array *spectrum, *signal = zeros(FERRY_F64, 4, of.shape);
        OK(ferry_from_host(&spectrum, ctx, FERRY_C128, 4, shape, given));
        OK(ferry_inverse_fft(signal, kept(spectrum), axes));
        const double *found = values_of(signal);
        for (int64_t i = 0; i < of.size; i++)
            CHECK(fabsl(found[i] - creall(waves[i]) / points) < 1e-14);
    }
}
