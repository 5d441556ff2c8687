/* Tests kernels of several indices, views and device values, against plain loops, and the check of indices.
 */
#include "support/layouts.h"

FERRY_KERNELS_BEGIN(grid_tests);

typedef double real;

static inline real laplacian(FERRY_VIEW(const real, 3) u, int64_t i, int64_t j, int64_t k)
{
    return FERRY_AT(u, i - 1, j, k) + 2 * FERRY_AT(u, i + 1, j, k) + 3 * FERRY_AT(u, i, j - 1, k) +
           4 * FERRY_AT(u, i, j + 1, k) + 5 * FERRY_AT(u, i, j, k - 1) + 6 * FERRY_AT(u, i, j, k + 1);
}

FERRY_KERNEL(stencil, (i, j, k), FERRY_OUT(real, next, 3), FERRY_IN(real, u, 3))
{
    FERRY_AT(next, i, j, k) = laplacian(u, i, j, k);
}

/* Each adds 1 for every item, at its distance from `origin`. */
FERRY_KERNEL(visit_1, i, FERRY_INOUT(int32_t, visits, 1), FERRY_VALUE(int64_t, origin))
{
    FERRY_AT(visits, i - origin) += 1;
}

FERRY_KERNEL(visit_2, (i, j), FERRY_INOUT(int32_t, visits, 2), FERRY_VALUE(int64_t, origin))
{
    FERRY_AT(visits, i - origin, j - origin) += 1;
}

FERRY_KERNEL(visit_3, (i, j, k), FERRY_INOUT(int32_t, visits, 3), FERRY_VALUE(int64_t, origin))
{
    FERRY_AT(visits, i - origin, j - origin, k - origin) += 1;
}

FERRY_KERNEL(number, n, FERRY_OUT(int64_t, numbers))
{
    numbers[n] = n + 1;
}

FERRY_KERNEL(add_components, (i, j, k), FERRY_OUT(float, sum, 3), FERRY_IN(uint8_t, field, 4))
{
    float total = 0;
    for (int64_t c = 0; c < field.shape[3]; c++)
        total += (float)FERRY_AT(field, i, j, k, c);
    FERRY_AT(sum, i, j, k) = total;
}

FERRY_KERNEL(advance_in_time, i, FERRY_INOUT(double, x), FERRY_DEVICE_VALUE(float, dt),
             FERRY_DEVICE_VALUE(uint8_t, times))
{
    x[i] += (double)dt * times;
}

FERRY_KERNEL(spill, i, FERRY_DEPOSIT(double, cells, 2), FERRY_IN(int32_t, columns))
{
    ferry_deposit(cells, 0, columns[i], 1); /* spills */
}

FERRY_KERNELS_END(grid_tests);

static void check_stencil(dimensions of)
{
    exact *u = summands(FERRY_F64, of.size, 20, 0), *expected = summands(FERRY_F64, of.size, 20, 0);
    ferry_array *given = scattered(FERRY_F64, of, u), *next = scattered(FERRY_F64, of, expected);
    OK(ferry_launch(stencil, ferry_each_interior(next, 1), next, given));
    int64_t row = of.shape[2], plane = of.shape[1] * row;
    for (int64_t i = 1; i < of.shape[0] - 1; i++)
        for (int64_t j = 1; j < of.shape[1] - 1; j++)
            for (int64_t n = i * plane + j * row + 1; n < i * plane + (j + 1) * row - 1; n++)
                expected[n] = u[n - plane] + 2 * u[n + plane] + 3 * u[n - row] + 4 * u[n + row] +
                              5 * u[n - 1] + 6 * u[n + 1];
    ALL_VALUES(next, expected);
}

TEST("a stencil on the interior agrees with nested loops, for any shape and strides")
{
    ROUNDS(round, 60)
        check_stencil(
            dimensions_of(SHAPE(random_below(20), random_below(20), random_below(round % 2 ? 20 : 300))));
    check_stencil(dimensions_of(SHAPE(133, 101, 133))); /* so large that a GPU's threads take columns */
}

static void check_visits(int ndim, const int64_t *shape)
{
    int64_t origin = random_below(2) ? -random_below(50) : INT64_C(1) << 40, first[3], last[3];
    for (int d = 0; d < ndim; d++) {
        first[d] = origin + random_below(3);
        last[d] = origin + shape[d] - random_below(3);
    }
    dimensions of = dimensions_of(ndim, shape);
    ferry_array *visits = zeros(FERRY_I32, ndim, shape);
    ferry_items items = ferry_each_index(ctx, ndim, first, last);
    OK(ndim == 1   ? ferry_launch(visit_1, items, visits, origin)
       : ndim == 2 ? ferry_launch(visit_2, items, visits, origin)
                   : ferry_launch(visit_3, items, visits, origin));
    exact *expected = exact_zeros(of.size);
    for (int64_t n = 0; n < of.size; n++) {
        bool is_inside = true;
        for (int64_t d = ndim - 1, rest = n; d >= 0; rest /= shape[d--])
            is_inside &= origin + rest % shape[d] >= first[d] && origin + rest % shape[d] < last[d];
        expected[n] = is_inside;
    }
    ALL_VALUES(visits, expected);
}

TEST("each item of a range runs once, also for thin boxes and for negative and huge indices")
{
    static const int64_t extents[] = {1, 2, 3, 5, 33, 70};
    ROUNDS(round, 150)
        check_visits(1 + round % 3, (int64_t[]){extents[random_below(6)], extents[random_below(6)],
                                                extents[random_below(6)] * (1 + round % 4)});
    check_visits(SHAPE(1703, 1001));
    check_visits(SHAPE(400003, 7));
    check_visits(SHAPE(11, 30011, 11));
}

TEST("the elements of an array are items, with one index or one for each axis, as far as its count says")
{
    ferry_array *numbers = zeros(FERRY_I64, SHAPE(3, 2)), *visits = zeros(FERRY_I32, SHAPE(3, 2));
    OK(ferry_launch(number, ferry_each_element(with_count(numbers, 2)), numbers));
    VALUES(numbers, 1, 2, 3, 4, 0, 0);
    OK(ferry_launch(visit_2, ferry_each_element(visits), visits, 0));
    OK(ferry_launch(visit_2, ferry_each_element(with_count(visits, 1)), visits, 0));
    VALUES(visits, 2, 2, 1, 1, 1, 1);
    OK(ferry_check_agreement(NULL, NULL, visit_2, ferry_each_element(with_count(visits, 2)), visits, 0));
    ferry_array *line = zeros(FERRY_I32, SHAPE(6));
    OK(ferry_launch(visit_1, ferry_each_interior(line, 2), line, 0));
    OK(ferry_launch(visit_1, ferry_each_interior(line, INT64_MAX), line, 0));
    VALUES(line, 0, 0, 1, 1, 0, 0);
}

TEST("a view of four axes has its extents at hand")
{
    ferry_array *sum = zeros(FERRY_F32, SHAPE(2, 1, 2));
    ferry_array *field =
        array_of(FERRY_U8, SHAPE(2, 1, 2, 3), (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 200, 201, 202});
    OK(ferry_launch(add_components, ferry_each_element(sum), sum, field));
    VALUES(sum, 6, 15, 24, 603);
}

TEST("a view is used in place, and the report shows where a pointer's array is packed")
{
    ferry_array *all = zeros(FERRY_I64, SHAPE(8)), *visits = zeros(FERRY_I32, SHAPE(8)), *even, *odd;
    OK(ferry_slice(&even, all, 0, 0, 8, 2));
    OK(ferry_slice(&odd, visits, 0, 1, 8, 2));
    OK(ferry_enable_tags("ferry.kernel"));
    uint64_t before = allocations();
    OK(ferry_launch(visit_1, ferry_each_row(kept(odd)), odd, 0));
    EQUAL(allocations(), before);
    OK(ferry_launch(number, ferry_each_row(kept(even)), even));
    json_t *profile = profile_now();
    EQUAL(calls_of(profile, "ferry.kernel.visit_1/ferry.kernel.pack"), 0);
    EQUAL(calls_of(profile, "ferry.kernel.number/ferry.kernel.pack"), 1);
    EQUAL(calls_of(profile, "ferry.kernel.number/ferry.kernel.unpack"), 1);
    VALUES(visits, 0, 1, 0, 1, 0, 1, 0, 1);
}

TEST("a device value is read when the kernel runs, so each replay of a graph sees the latest")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(2)), *y = zeros(FERRY_F32, SHAPE(2)), *dt = VECTOR(FERRY_F32, 1);
    ferry_array *times = VECTOR(FERRY_U8, 3), *rates = VECTOR(FERRY_F32, 1, -1);
    ferry_graph *step;
    OK(ferry_capture_begin(ctx));
    OK(ferry_launch(advance_in_time, ferry_each_row(x), x, dt, times));
    OK(ferry_axpy_array(y, dt, rates));
    OK(ferry_binary_scalar(dt, FERRY_MULTIPLY, dt, 0.5));
    OK(ferry_capture_end(&step, ctx));
    ferry_counter *counted = counter();
    for (int i = 0; i < 3; i++)
        OK(ferry_replay(step));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    ferry_graph_free(step);
    VALUES(x, 5.25, 5.25);
    VALUES(y, 1.75, -1.75);
    FAILS(FERRY_ERR_ARGUMENT, "dt must have one element, not f32[2]",
          ferry_launch(advance_in_time, ferry_each_row(x), x, y, times));
}

TEST("items and axes that do not suit a kernel are refused")
{
    ferry_array *cube = zeros(FERRY_F64, SHAPE(4, 4, 4)), *flat = zeros(FERRY_F64, SHAPE(4, 4));
    FAILS(FERRY_ERR_ARGUMENT, "stencil: it has 3 indices: use ferry_each_element",
          ferry_launch(stencil, ferry_each_row(cube), cube, cube));
    FAILS(FERRY_ERR_ARGUMENT, "it has 3 indices, but the items are elements of f64[4,4]",
          ferry_launch(stencil, ferry_each_element(flat), cube, cube));
    FAILS(FERRY_ERR_ARGUMENT, "u is declared with 3 axes, but the array is f64[4,4]",
          ferry_launch(stencil, ferry_each_interior(cube, 1), cube, flat));
    FAILS(FERRY_ERR_ARGUMENT, "the margin is -1",
          ferry_launch(stencil, ferry_each_interior(cube, -1), cube, cube));
    FAILS(FERRY_ERR_ARGUMENT, "a counted view has no interior",
          ferry_launch(stencil, ferry_each_interior(with_count(cube, 2), 1), cube, cube));
    int64_t first[] = {0, 0, 0, 0}, last[] = {1 << 30, 1 << 30, 1 << 30, 1};
    FAILS(FERRY_ERR_ARGUMENT, "it has 3 indices, but the items have 4",
          ferry_launch(stencil, ferry_each_index(ctx, 4, first, last), cube, cube));
    FAILS(FERRY_ERR_ARGUMENT, "more than 2^63 items",
          ferry_launch(stencil, ferry_each_index(ctx, 3, first, last), cube, cube));
    first[1] = INT64_MIN;
    FAILS(FERRY_ERR_ARGUMENT, "goes beyond 2^61",
          ferry_launch(stencil, ferry_each_index(ctx, 3, first, last), cube, cube));
    ferry_items items = ferry_each_interior(cube, 1);
    items.block[0] = 64;
    FAILS(FERRY_ERR_ARGUMENT, "Ferry chooses the blocks", ferry_launch(stencil, items, cube, cube));
}

static void print_fault(void)
{
    EQUAL(ferry_sync(ctx), FERRY_ERR_ARGUMENT);
    puts(ferry_last_error());
}

SCENARIO(bad_indices)
{
    open_context();
    OK(ferry_compile_kernels(ctx, 0));
    ferry_array *u = zeros(FERRY_F64, SHAPE(4, 5, 6)), *next = zeros(FERRY_F64, SHAPE(4, 5, 6));
    OK(ferry_launch(stencil, ferry_each_interior(u, 1), next, u));
    OK(ferry_sync(ctx));
    /* The element before u[1,1,0] exists, so no memory checker sees this mistake. */
    OK(ferry_launch(stencil, ferry_each_index(ctx, 3, (int64_t[]){1, 1, 0}, (int64_t[]){2, 2, 5}), next, u));
    print_fault();

    ferry_array *visits = zeros(FERRY_I32, SHAPE(2, 2));
    OK(ferry_launch(visit_2, ferry_each_index(ctx, 2, (int64_t[]){0, 1}, (int64_t[]){2, 3}), visits, 0));
    print_fault();
    VALUES(visits, 0, 1, 0, 1);

    for (int repeatable = 0; repeatable < 2; repeatable++) {
        ferry_array *cells = zeros(FERRY_F64, SHAPE(2, 2)), *columns = VECTOR(FERRY_I32, 1, 1e9, 1);
        OK(ferry_set_repeatable_deposits(ctx, repeatable));
        OK(ferry_launch(spill, ferry_each_row(columns), cells, columns));
        print_fault();
        VALUES(cells, 0, 2, 0, 0);
    }
}

TEST("the check of indices names the kernel, array and line, harms no element, and says what it cannot see")
{
    outcome result = SUCCEEDS("ferry run --check-indices -- $SELF bad_indices");
    const char *file = "tests/array/user_kernel/grids.c";
    CONTAINS(result.out, "stencil, queued at ");
    CONTAINS(result.out, format("%s:%d: the index -1 on axis 2 of u is outside [0, 6)", file,
                                line_with(file, "4 . FERRY_AT")));
    CONTAINS(result.out, "the index 2 on axis 1 of visits is outside [0, 2)");
    EQUAL(occurrences(result.out,
                      format(":%d: the index 1000000000 on axis 1 of cells", line_with(file, "spills"))),
          2);
    EQUAL(occurrences(result.err, "In the kernel spill, at "), !on_backend("sim"));
    EQUAL(occurrences(result.err, "indices into columns were not checked"), !on_backend("sim"));
    LACKS(result.err, "In the kernel stencil");
}
