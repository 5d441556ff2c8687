/* Tests launching FERRY_KERNEL kernels: argument types and checks, strided and counted views, maths
 * functions, atomics, random numbers, graphs and ferry_check_agreement. */
#include "support/fixtures.h"

#include <pthread.h>

FERRY_KERNELS_BEGIN(launch_tests, "-DFROM_OPTIONS=7");

#ifndef FROM_OPTIONS
#define FROM_OPTIONS 7
#endif

typedef struct {
    float scale;
    double shifts[3];
    uint8_t negates;
} affine;

static const int32_t primes[] = {2, 3, 5, 7};

static inline double transform(affine map, double x, int64_t axis)
{
    return (map.negates ? -1.0F : 1.0F) * map.scale * x + map.shifts[axis % 3];
}

FERRY_KERNEL(apply, i, FERRY_OUT(double, y), FERRY_IN(float, x), FERRY_VALUE(affine, map))
{
    y[i] = transform(map, x[i], i);
}

FERRY_KERNEL(increase, i, FERRY_INOUT(double, x), FERRY_VALUE(double, by))
{
    x[i] += by;
}

FERRY_KERNEL(all_types, i, FERRY_OUT(uint8_t, a), FERRY_OUT(int32_t, b), FERRY_OUT(uint32_t, c),
             FERRY_OUT(int64_t, d), FERRY_OUT(uint64_t, e), FERRY_OUT(double, f))
{
    a[i] = FROM_OPTIONS, b[i] = -primes[i], c[i] = UINT32_MAX, d[i] = -((int64_t)1 << 40),
    e[i] = (uint64_t)1 << 63;
    f[i] = sqrt(16) + pow((double)i, 0) + floor(M_PI) + fmin(1.0, INFINITY) + (isnan(NAN) ? 1 : 0);
}

FERRY_KERNEL(take_tickets, i, FERRY_INOUT(int32_t, takers), FERRY_INOUT(int64_t, next),
             FERRY_INOUT(double, real), FERRY_INOUT(float, single))
{
    ferry_atomic_add(&takers[ferry_atomic_add(next, 1)], 1);
    ferry_atomic_add(&takers[(int64_t)ferry_atomic_add(real, 1.0)], 1);
    ferry_atomic_add(&takers[(int64_t)ferry_atomic_add(single, 1.0F)], 1);
}

/* Each array holds a least value, a greatest, and a count that is kept by swapping. */
#define UPDATE(type, a, value)                                                          \
    ferry_atomic_min(&(a)[0], (type)(value));                                           \
    ferry_atomic_max(&(a)[1], (type)(value));                                           \
    for (type seen = 0, found;                                                          \
         (found = ferry_atomic_compare_swap(&(a)[2], seen, (type)(seen + 1))) != seen;) \
    seen = found

FERRY_KERNEL(find_extremes, i, FERRY_INOUT(float, a), FERRY_INOUT(double, b), FERRY_INOUT(int32_t, c),
             FERRY_INOUT(uint32_t, d), FERRY_INOUT(int64_t, e), FERRY_INOUT(uint64_t, f))
{
    int64_t k = i * 7919 % 2000; /* each of 0 to 1999 once */
    UPDATE(float, a, k == 5 ? NAN : (float)(k - 1000));
    UPDATE(double, b, k == 5 ? NAN : -0.5 * (double)k);
    UPDATE(int32_t, c, k - 1000);
    UPDATE(uint32_t, d, k * 2000000);
    UPDATE(int64_t, e, (k - 1000) * ((int64_t)1 << 40));
    UPDATE(uint64_t, f, (uint64_t)k << 53);
}

FERRY_KERNEL(draw, i, FERRY_OUT(double, uniform), FERRY_OUT(double, normal), FERRY_VALUE(uint64_t, seed))
{
    uniform[i] = ferry_uniform(seed, 3, i);
    normal[i] = ferry_normal(seed, 4, i);
}

FERRY_KERNEL(fly, i, FERRY_INOUT(double, x), FERRY_IN(double, v), FERRY_OUT(uint8_t, inside),
             FERRY_INOUT(int64_t, absorbed))
{
    x[i] += v[i];
    inside[i] = x[i] < 1;
    if (!inside[i])
        ferry_atomic_add(absorbed, 1);
}

FERRY_KERNEL(inject, i, FERRY_OUT(double, x), FERRY_OUT(double, v))
{
    x[i] = 0;
    v[i] = (double)(1 + i % 4) / 16;
}

FERRY_KERNEL(add_neighbour, i, FERRY_OUT(double, out), FERRY_IN(double, in), FERRY_VALUE(int64_t, offset),
             FERRY_VALUE(int64_t, length))
{
    out[i] = in[i] + (i + offset >= 0 && i + offset < length ? in[i + offset] : 0);
}

static const double wall = INFINITY, unset = NAN;

FERRY_KERNEL(rare_maths, i, FERRY_INOUT(double, x))
{
    const double results[] = {
        round((int)x[i]) + lgamma(1) + log1p(0), fma(2.0F, x[i], 1), remainder(x[i], 4.0F), M_PI_4 * M_1_PI,
        isnormal(x[i]) && fpclassify(wall) == FP_INFINITE && isnan(unset) && wall == HUGE_VAL};
    x[i] = results[i];
}

FERRY_KERNELS_END(launch_tests);

TEST("a kernel has the rarer parts of math.h, with C's conversions")
{
    ferry_array *x = VECTOR(FERRY_F64, 3, 3, 3, 3, 3);
    OK(ferry_compile_kernels(ctx, 0));
    OK(ferry_launch(rare_maths, ferry_each_row(x), x));
    VALUES(x, 3, 7, -1, 0.25, 1);
}

TEST("a kernel takes arrays, a struct and helpers, is a region and moves nothing")
{
    ferry_array *x = VECTOR(FERRY_F32, 1, 2, 3, 4), *y = zeros(FERRY_F64, SHAPE(4));
    ferry_counter *counted = counter();
    OK(ferry_enable_tags("ferry.kernel"));
    affine map = {2, {10, 20, 30}, 1};
    OK(ferry_launch(apply, ferry_each_row(y), y, x, map));
    memset(&map, 0, sizeof map); /* the launch has copied its arguments */
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    VALUES(y, 8, 16, 24, 2);
    EQUAL(calls_of(profile_now(), "ferry.kernel.apply"), 1);
}

TEST("a kernel has every type, its section's constants and options, and the maths functions")
{
    ferry_array *a = zeros(FERRY_U8, SHAPE(2)), *b = zeros(FERRY_I32, SHAPE(2)),
                *c = zeros(FERRY_U32, SHAPE(2)), *d = zeros(FERRY_I64, SHAPE(2)),
                *e = zeros(FERRY_U64, SHAPE(2)), *f = zeros(FERRY_F64, SHAPE(2));
    OK(ferry_launch(all_types, ferry_each(ctx, 2), a, b, c, d, e, f));
    VALUES(a, 7, 7);
    VALUES(b, -2, -3);
    VALUES(c, 4294967295, 4294967295);
    VALUES(d, -0x1p40, -0x1p40);
    VALUES(e, 0x1p63, 0x1p63);
    VALUES(f, 10, 10);
}

TEST("a launch checks its arrays and its shape")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(4)), *single = zeros(FERRY_F32, SHAPE(4)), *elsewhere;
    FAILS(FERRY_ERR_ARGUMENT, "increase: x is declared as f64, but the array is f32[4]",
          ferry_launch(increase, ferry_each_row(x), single, 1));
    FAILS(FERRY_ERR_ARGUMENT, "x is NULL", ferry_launch(increase, ferry_each(ctx, 4), NULL, 1));
    FAILS(FERRY_ERR_ARGUMENT, "gives the items is NULL", ferry_launch(increase, ferry_each_row(NULL), x, 1));
    FAILS(FERRY_ERR_ARGUMENT, "items is -1", ferry_launch(increase, ferry_each(ctx, -1), x, 1));
    FAILS(FERRY_ERR_ARGUMENT, "only a pair", ferry_launch(increase, ferry_blocks(ctx, 1, 4, 0), x, 1));
    ferry_items items = ferry_each_row(x);
    items.grid[1] = 2; /* a GPU would run every item twice */
    FAILS(FERRY_ERR_ARGUMENT, "only a pair", ferry_launch(increase, items, x, 1));
    items.grid[1] = 0;
    items.block[0] = 2048;
    FAILS(FERRY_ERR_ARGUMENT, "more than 1024 threads", ferry_launch(increase, items, x, 1));
    OK(ferry_zeros(&elsewhere, context_on(on_backend("sim") ? "host" : "sim"), FERRY_F64, SHAPE(4)));
    FAILS(FERRY_ERR_ARGUMENT, "ferry_copy moves arrays",
          ferry_launch(increase, ferry_each_row(x), kept(elsewhere), 1));
    OK(ferry_launch(increase, ferry_each(ctx, 0), x, 1));
    VALUES(x, 0, 0, 0, 0);
}

TEST("a kernel follows strides and counts, for any number of items and size of block")
{
    for (int round = 0; round < 20; round++) {
        int64_t rows = random_below(5000), live = random_below(rows + 10) - 5, step = 1 + random_below(3);
        ferry_array *all = zeros(FERRY_F64, SHAPE(rows * step)), *strided, *counted;
        OK(ferry_slice(&strided, all, 0, 0, rows * step, step));
        OK(ferry_counted(&counted, kept(strided), VECTOR(FERRY_I64, (double)live)));
        ferry_items items = ferry_each_row(kept(counted));
        items.block[0] = (uint32_t)random_below(1025);
        OK(ferry_launch(increase, items, counted, 2));
        const double *values = values_of(all);
        int64_t wrong = 0;
        for (int64_t i = 0; i < rows * step; i++)
            wrong += values[i] != (i % step == 0 && i / step < live ? 2 : 0);
        EQUAL(wrong, 0);
        release_all();
    }
}

TEST("a strided view that is passed twice keeps both writes, and one that overlaps another is refused")
{
    ferry_array *all = zeros(FERRY_F64, SHAPE(4)), *even, *front;
    OK(ferry_slice(&even, all, 0, 0, 4, 2));
    OK(ferry_slice(&front, all, 0, 0, 2, 1));
    OK(ferry_launch(inject, ferry_each_row(even), kept(even), even));
    VALUES(all, 1.0 / 16, 0, 2.0 / 16, 0);
    FAILS(FERRY_ERR_ARGUMENT, "x and v overlap",
          ferry_launch(inject, ferry_each_row(even), even, kept(front)));
}

TEST("atomic adds return each old value once")
{
    enum { ITEMS = 20000 };
    ferry_array *takers = zeros(FERRY_I32, SHAPE(ITEMS)), *next = zeros(FERRY_I64, 0, NULL),
                *least = zeros(FERRY_I32, 0, NULL);
    OK(ferry_launch(take_tickets, ferry_each_row(takers), takers, next, zeros(FERRY_F64, 0, NULL),
                    zeros(FERRY_F32, 0, NULL)));
    OK(ferry_reduce(least, FERRY_MIN, takers, FERRY_ALL_AXES));
    EQUAL(item_of(least), 3);
    EQUAL(item_of(next), ITEMS);
}

TEST("atomic minima, maxima and swaps lose no update, mind signs and widths, and pass over NaN")
{
    ferry_array *a = VECTOR(FERRY_F32, 0, 0, 0), *b = VECTOR(FERRY_F64, 1, -1e9, 0),
                *c = VECTOR(FERRY_I32, 0, 0, 0), *d = VECTOR(FERRY_U32, 9, 9, 0),
                *e = VECTOR(FERRY_I64, 0, 0, 0), *f = VECTOR(FERRY_U64, 9, 9, 0);
    OK(ferry_launch(find_extremes, ferry_each(ctx, 2000), a, b, c, d, e, f));
    VALUES(a, -1000, 999, 2000);
    VALUES(b, -999.5, 0, 2000);
    VALUES(c, -1000, 999, 2000);
    VALUES(d, 0, 3998000000, 2000);
    VALUES(e, -1000 * 0x1p40, 999 * 0x1p40, 2000);
    VALUES(f, 0, 1999 * 0x1p53, 2000);
}

TEST("a kernel's random numbers are those of ferry_random")
{
    enum { ITEMS = 101 };
    ferry_array *uniform = zeros(FERRY_F64, SHAPE(ITEMS)), *normal = zeros(FERRY_F64, SHAPE(ITEMS)),
                *expected = zeros(FERRY_F64, SHAPE(ITEMS));
    OK(ferry_launch(draw, ferry_each_row(uniform), uniform, normal, 42));
    OK(ferry_random(expected, FERRY_UNIFORM, 42, 3, NULL));
    expect_values(__FILE__, __LINE__, uniform, ITEMS, values_of(expected));
    OK(ferry_random(expected, FERRY_NORMAL, 42, 4, NULL));
    const double *drawn = values_of(normal), *filled = values_of(expected);
    for (int i = 0; i < ITEMS; i++)
        NEAR(drawn[i], filled[i], 1e-13);
}

TEST("a graph keeps a kernel's arguments")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(2));
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    for (int by = 1; by <= 10; by *= 10)
        OK(ferry_launch(increase, ferry_each_row(x), x, by));
    OK(ferry_capture_end(&graph, ctx));
    for (int i = 0; i < 3; i++)
        OK(ferry_replay(graph));
    ferry_graph_free(graph);
    VALUES(x, 33, 33);
}

static void *increase_elsewhere(void *x)
{
    return ferry_launch(increase, ferry_each_row(x), x, 5) == FERRY_OK ? x : NULL;
}

TEST("a thread that has never used the device can launch")
{
    ferry_array *x = zeros(FERRY_F64, SHAPE(2));
    OK(ferry_launch(increase, ferry_each_row(x), x, 1));
    pthread_t thread;
    void *result = NULL;
    CHECK(pthread_create(&thread, NULL, increase_elsewhere, x) == 0 && pthread_join(thread, &result) == 0 &&
          result);
    VALUES(x, 6, 6);
}

TEST("with an absorbing wall and injection, the particles add up, and a step makes no transfer")
{
    enum { ROOM = 4096, INJECTED = 400, STEPS = 50 };
    ferry_array *count = zeros(FERRY_I64, 0, NULL), *absorbed = zeros(FERRY_I64, 0, NULL), *live[3];
    ferry_array *all[] = {zeros(FERRY_F64, SHAPE(ROOM)), zeros(FERRY_F64, SHAPE(ROOM)),
                          zeros(FERRY_U8, SHAPE(ROOM))};
    ferry_array *fresh[] = {zeros(FERRY_F64, SHAPE(INJECTED)), zeros(FERRY_F64, SHAPE(INJECTED))};
    for (int i = 0; i < 3; i++) {
        OK(ferry_counted(&live[i], all[i], count));
        kept(live[i]);
    }
    ferry_counter *counted = counter();
    for (int step = 0; step < STEPS; step++) {
        OK(ferry_launch(inject, ferry_each_row(fresh[0]), fresh[0], fresh[1]));
        OK(ferry_append(count, all, fresh, 2));
        OK(ferry_launch(fly, ferry_each_row(live[0]), live[0], live[1], live[2], absorbed));
        OK(ferry_compact_by_mask(count, all, live, 2, live[2]));
    }
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    /* Particles of the four speeds stay inside for 15, 7, 5 and 3 steps. */
    EQUAL(item_of(count), (15 + 7 + 5 + 3) * INJECTED / 4.0);
    EQUAL(item_of(count) + item_of(absorbed), INJECTED * STEPS);
}

TEST("a kernel agrees with itself on the host, and the check leaves no trace")
{
    ferry_array *x = array_of(FERRY_F32, SHAPE(1000), random_reals(1000)), *y = zeros(FERRY_F64, SHAPE(1000));
    ferry_agreement agreement = {sizeof agreement, .differing = -1};
    ferry_agreement_options options = {sizeof options, .rtol = 1e-14};
    ferry_counter *counted = counter();
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    OK(ferry_check_agreement(NULL, NULL, increase, ferry_each_row(y), y, 1));
    OK(ferry_check_agreement(&agreement, &options, apply, ferry_each_row(y), y, x,
                             (affine){0.3F, {1, 2, 3}}));
    options.reference = context_on("sim");
    OK(ferry_check_agreement(&agreement, &options, apply, ferry_each_row(y), y, x,
                             (affine){0.3F, {1, 2, 3}}));
    OK(ferry_guard_pop());
    EQUAL(agreement.differing, 0);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(values_of(y)[7], 0);
}

TEST("a kernel whose input is its output agrees with the host")
{
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 4), *wrapped;
    OK(ferry_wrap(&wrapped, ctx, FERRY_F64, SHAPE(3), NULL, ferry_array_data(x)));
    kept(wrapped);
    for (int offset = -1; offset <= 1; offset++) {
        OK(ferry_check_agreement(NULL, NULL, add_neighbour, ferry_each_row(x), x, x, offset, 3));
        OK(ferry_check_agreement(NULL, NULL, add_neighbour, ferry_each_row(x), x, wrapped, offset, 3));
    }
    OK(ferry_launch(add_neighbour, ferry_each_row(x), x, x, 0, 3));
    VALUES(x, 2, 4, 8);
}
