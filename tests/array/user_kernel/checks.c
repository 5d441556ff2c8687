/* Tests that a launch whose arrays overlap is right, and that sim finds bad indices and races by default. */
#include "support/layouts.h"

FERRY_KERNELS_BEGIN(check_tests);

enum { atomic_number = 1 }; /* no call of ferry_atomic_add, so races are still looked for */

FERRY_KERNEL(from_offset, i, FERRY_OUT(double, out), FERRY_IN(double, in), FERRY_VALUE(int64_t, offset),
             FERRY_VALUE(int64_t, length))
{
    out[i] = i + offset < length ? in[i + offset] : -1;
}

FERRY_KERNEL(from_left, i, FERRY_OUT(double, out, 1), FERRY_IN(double, in, 1))
{
    FERRY_AT(out, i) = i > 0 ? FERRY_AT(in, i - 1) : 0;
}

FERRY_KERNEL(from_right, i, FERRY_OUT(double, out, 1), FERRY_IN(double, in, 1))
{
    FERRY_AT(out, i) = FERRY_AT(in, i + 1);
}

FERRY_KERNEL(read_at, i, FERRY_OUT(float, out), FERRY_IN(float, table), FERRY_VALUE(int64_t, index))
{
    out[i] = table[index];
}

FERRY_KERNEL(write_at, i, FERRY_OUT(uint8_t, flags), FERRY_VALUE(int64_t, index))
{
    flags[index] = 1;
}

/* Each item takes its left neighbour's value, if its own index is a multiple of `colours`. */
FERRY_KERNEL(relax, i, FERRY_INOUT(double, x), FERRY_VALUE(int, colours),
             FERRY_REDUCE(FERRY_SUM, double, items), FERRY_DEPOSIT(double, visits, 1))
{
    if (i > 0 && i % colours == 0)
        x[i] = x[i - 1];
    ferry_contribute(items, atomic_number);
    ferry_deposit(visits, 0, 1.0);
}

typedef struct {
    double *same;
} raw_pointers;

FERRY_KERNEL(through_both, i, FERRY_INOUT(double, x), FERRY_VALUE(raw_pointers, raw))
{
    x[i] += 1;
    raw.same[i] += 1;
}

FERRY_KERNELS_END(check_tests);

TEST("an input that overlaps an output is read before any item writes")
{
    ROUNDS(round, 20) {
        int64_t length = 1 + random_length(), offset = random_below(4);
        double *values = random_reals(length);
        ferry_array *x = array_of(FERRY_F64, 1, &length, values);
        OK(round % 2 ? ferry_launch(from_left, ferry_each_row(x), x, x)
                     : ferry_launch(from_offset, ferry_each_row(x), x, x, offset, length));
        const double *found = values_of(x);
        for (int64_t i = 0; i < length; i++)
            if (round % 2)
                EQUAL(found[i], i > 0 ? values[i - 1] : 0);
            else
                EQUAL(found[i], i + offset < length ? values[i + offset] : -1);
    }
}

#define NEEDS_SIM() \
    SKIP_UNLESS(on_backend("sim") && !is_built_with("address"), "only a plain sim checks this")

TEST("sim finds an index just outside a view or a pointer, and one far outside, and harms no other array")
{
    NEEDS_SIM();
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 3), *y = zeros(FERRY_F64, SHAPE(3));
    OK(ferry_launch(from_right, ferry_each_row(y), y, x));
    FAILS(FERRY_ERR_ARGUMENT, "the index 3 on axis 0 of in is outside [0, 3)", ferry_sync(ctx));
    ROUNDS(round, 40) {
        int64_t length = round % 5 ? 1 + random_below(3000) : 1024;
        int64_t beyond = round % 4 < 2 ? 0 : random_below(100000),
                index = round % 2 ? length + beyond : -1 - beyond;
        ferry_array *flags = zeros(FERRY_U8, 1, &length), *table = zeros(FERRY_F32, 1, &length),
                    *out = zeros(FERRY_F32, SHAPE(1)), *next = VECTOR(FERRY_U8, 7, 7);
        OK(ferry_launch(write_at, ferry_each(ctx, 1), flags, index));
        FAILS(FERRY_ERR_ARGUMENT,
              format("the index %d on axis 0 of flags is outside [0, %d)", (int)index, (int)length),
              ferry_sync(ctx));
        VALUES(next, 7, 7);
        for (int launch = 0; launch < 2; launch++) /* the two ends of an array take turns */
            OK(ferry_launch(read_at, ferry_each_row(out), out, table, index));
        FAILS(FERRY_ERR_ARGUMENT, format("the index %d on axis 0 of table", (int)index), ferry_sync(ctx));
    }
}

SCENARIO(reads_outside_once)
{
    open_context();
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 3), *y = zeros(FERRY_F64, SHAPE(3));
    const char *offset = getenv("OFFSET");
    OK(ferry_launch(from_offset, ferry_each_row(y), y, x, offset ? strtol(offset, NULL, 10) : 0, 9));
    puts(ferry_sync(ctx) == FERRY_OK ? "unseen" : ferry_last_error());
}

TEST("a kernel's first launch is checked at both ends, unless the check is turned off")
{
    NEEDS_SIM();
    CONTAINS(SUCCEEDS("OFFSET=-1 $SELF reads_outside_once").out, "the index -1 on axis 0 of in");
    CONTAINS(SUCCEEDS("OFFSET=1 $SELF reads_outside_once").out, "the index 3 on axis 0 of in");
    CONTAINS(SUCCEEDS("OFFSET=1 ferry run --check-indices=0 -- $SELF reads_outside_once").out, "unseen");
}

TEST("sim finds a stencil in place, and passes one in two colours, whose other results it leaves right")
{
    NEEDS_SIM();
    ferry_array *x = VECTOR(FERRY_F64, 1, 2, 3, 4, 5), *items = zeros(FERRY_F64, 0, NULL),
                *visits = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_launch(relax, ferry_each_row(x), x, 2, items, visits));
    VALUES(x, 1, 2, 2, 4, 4);
    VALUES(items, 5);
    VALUES(visits, 5);
    OK(ferry_launch(relax, ferry_each_row(x), x, 1, items, visits));
    FAILS(FERRY_ERR_ARGUMENT, "the values of x depend on the order of the items", ferry_sync(ctx));
}

TEST("a kernel that also reaches its array through a raw pointer runs once, on the array itself")
{
    ferry_array *x = VECTOR(FERRY_F64, 1, 2);
    OK(ferry_launch(through_both, ferry_each_row(x), x, (raw_pointers){ferry_array_data(x)}));
    VALUES(x, 3, 4);
}
