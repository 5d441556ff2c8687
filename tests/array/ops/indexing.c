/* Tests gather, scatter-add and segment sums against plain loops, and the deferred report of an index out of
 * range. */
#include "support/layouts.h"

/** Rows of values, and for each an index among `targets` rows. */
typedef struct {
    ferry_dtype dtype;
    int64_t rows, live, width, targets;
    int exponent; /* the exponent passed to summands() */
    exact *indices, *values;
    ferry_array *index_array, *value_array;
} problem;

static problem random_problem(int round, bool out_of_range)
{
    ferry_dtype index_type = (ferry_dtype)(FERRY_I32 + round / DTYPES % 5);
    problem p = {(ferry_dtype)(round % DTYPES), random_length(), 0, 1 + random_below(2) * random_below(3),
                 1 + random_below(index_type == FERRY_U8 || random_below(2) ? 9 : 3000)};
    p.live = random_below(3) ? p.rows : random_below(p.rows + 1);
    p.indices = exact_zeros(p.rows);
    for (int64_t i = 0, run = 1 + random_below(2) * 50; i < p.rows; i++) {
        int64_t index = random_below(p.targets + 2L * out_of_range) - (out_of_range && is_signed(index_type));
        p.indices[i] = i > 0 && random_below(run) ? p.indices[i - 1] : (exact)index;
        if (out_of_range && random_below(16) == 0)
            p.indices[i] = any_value(index_type);
    }
    p.exponent = random_exponent(p.dtype);
    p.values = summands(p.dtype, p.rows * p.width, 32, p.exponent);
    p.index_array = scattered(index_type, dimensions_of(1, &p.rows), p.indices);
    p.index_array = p.live < p.rows ? with_count(p.index_array, p.live) : p.index_array;
    p.value_array = scattered(p.dtype, dimensions_of(SHAPE(p.rows, p.width)), p.values);
    return p;
}

static exact *plain_scatter(const problem *p, exact *sums)
{
    for (int64_t i = 0; i < p->live * p->width; i++)
        if (p->indices[i / p->width] >= 0 && p->indices[i / p->width] < p->targets) {
            exact *sum = &sums[(int64_t)p->indices[i / p->width] * p->width + i % p->width];
            *sum = add_summand(p->dtype, *sum, p->values[i]);
        }
    for (int64_t k = 0; k < p->targets * p->width; k++)
        sums[k] = as_stored(p->dtype, sums[k]);
    return sums;
}

TEST("gather and scatter-add agree with a plain loop, over random types, strides and counts")
{
    ROUNDS(round, 140) {
        problem p = random_problem(round, false);
        exact *table = summands(p.dtype, p.targets * p.width, 32, p.exponent);
        ferry_array *table_array = scattered(p.dtype, dimensions_of(SHAPE(p.targets, p.width)), table);
        OK(ferry_gather(p.value_array, table_array, p.index_array));
        for (int64_t i = 0; i < p.live * p.width; i++)
            p.values[i] = table[(int64_t)p.indices[i / p.width] * p.width + i % p.width];
        ALL_VALUES(p.value_array, p.values);
        OK(ferry_scatter_add(table_array, p.value_array, p.index_array));
        ALL_VALUES(table_array, plain_scatter(&p, table));
    }
}

TEST("segment sums, planned or not, agree with a plain loop and drop keys out of range")
{
    ROUNDS(round, 140) {
        problem p = random_problem(round, true);
        dimensions of = dimensions_of(SHAPE(p.targets, p.width));
        const exact *expected = plain_scatter(&p, exact_zeros(of.size));
        ferry_array *out = scattered(p.dtype, of, any_values(p.dtype, of.size));
        OK(ferry_segment_sum(out, p.value_array, p.index_array));
        ALL_VALUES(out, expected);
        ferry_segment_plan *plan;
        OK(ferry_segment_plan_create(&plan, zeros(FERRY_I32, 1, &p.rows), p.targets));
        OK(ferry_segment_plan_update(plan, p.index_array));
        OK(ferry_fill(out, 1));
        OK(ferry_segment_sum_planned(out, p.value_array, plan));
        ferry_segment_plan_free(plan);
        ALL_VALUES(out, expected);
    }
}

TEST("an index out of range touches nothing, and is reported once, at the next wait, with its line")
{
    ferry_array *out = VECTOR(FERRY_F64, 7, 7), *table = VECTOR(FERRY_F64, 1, 2, 3);
    OK(ferry_gather(out, table, VECTOR(FERRY_I32, -1, 2)));
    FAILS(FERRY_ERR_ARGUMENT, format("indexing.c:%d: the index -1 is outside [0, 3)", __LINE__ - 1),
          ferry_sync(ctx));
    CONTAINS(ferry_last_error(), "gather, queued at ");
    VALUES(out, 7, 3);
    OK(ferry_scatter_add(table, out, VECTOR(FERRY_U64, 0, 1e15)));
    FAILS(FERRY_ERR_ARGUMENT, "scatter_add", ferry_to_host(scratch(24), table, 24));
    VALUES(table, 8, 2, 3);
    FAILS(FERRY_ERR_ARGUMENT, "must be integers", ferry_gather(out, table, out));
}

TEST("a gather may permute an array in place")
{
    ferry_array *a = VECTOR(FERRY_I64, 2, 0, 1);
    OK(ferry_gather(a, a, a));
    VALUES(a, 1, 2, 0);
}

TEST("a wait for the whole device reports a bad index on any of its streams")
{
    ferry_array *out;
    OK(ferry_zeros(&out, another_stream(), FERRY_F64, SHAPE(1)));
    OK(ferry_gather(kept(out), VECTOR(FERRY_F64, 1), VECTOR(FERRY_I32, 4)));
    FAILS(FERRY_ERR_ARGUMENT, "the index 4", ferry_sync_device(ctx));
}

TEST("a scatter replaces the rows that it names, and reports an index out of range")
{
    ferry_array *out = zeros(FERRY_F32, SHAPE(3, 2));
    OK(ferry_fill(out, 9));
    OK(ferry_scatter(out, array_of(FERRY_F32, SHAPE(3, 2), (double[]){1, 2, 3, 4, 5, 6}),
                     VECTOR(FERRY_I32, 2, 3, 0)));
    FAILS(FERRY_ERR_ARGUMENT, "scatter", ferry_sync(ctx));
    VALUES(out, 5, 6, 9, 9, 1, 2);
}
