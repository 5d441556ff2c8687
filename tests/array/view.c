/* Tests array views (slice, select, reshape, transpose): shared memory, bounds checks, strided transfers,
 * outputs that overlap inputs, and indices past 2^32. */
#include "support/layouts.h"

#define VIEW(call, ...) (OK(call(&view, __VA_ARGS__)), kept(view))

TEST("slices, selections, reshapes and transposes share memory, and outlive their array")
{
    ferry_array *base, *view;
    OK(ferry_zeros(&base, ctx, FERRY_I32, SHAPE(3, 4)));
    OK(ferry_iota(base, 0, 1));
    ferry_counter *counted = counter();
    uint64_t before = allocations();
    ferry_array *odd = VIEW(ferry_slice, base, 1, 1, 4, 2), *turned = VIEW(ferry_transpose, base, NULL);
    ferry_array *back = VIEW(ferry_slice, base, 0, 2, -1, -2), *column = VIEW(ferry_select, base, 1, 2);
    ferry_array *flat = VIEW(ferry_reshape, odd, SHAPE(-1)), *none = VIEW(ferry_slice, base, 0, 3, 3, 1);
    CHECK(allocations() == before && ferry_counter_count(counted, ALL_KINDS) == 0);
    ferry_release(base);
    VALUES(turned, 0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11);
    CHECK(ferry_counter_count(counted, ALL_KINDS) == 1 && ferry_array_size(none) == 0);
    VALUES(flat, 1, 3, 5, 7, 9, 11);
    OK(ferry_fill(column, -1));
    VALUES(back, 8, 9, -1, 11, 0, 1, -1, 3);
    CHECK(ferry_array_ndim(column) == 1 && ferry_array_strides(back)[0] == -8 &&
          ferry_array_shape(back)[0] == 2);
}

TEST("a view that is out of bounds, or would need a copy, is refused")
{
    ferry_array *base = zeros(FERRY_F32, SHAPE(3, 4)), *view, *made;
    FAILS(FERRY_ERR_ARGUMENT, "from 0 to 5 by 1 is not within axis 1 of f32[3,4]",
          ferry_slice(&made, base, 1, 0, 5, 1));
    FAILS(FERRY_ERR_ARGUMENT, "not within", ferry_slice(&made, base, 0, 3, -1, -1));
    FAILS(FERRY_ERR_ARGUMENT, "step", ferry_slice(&made, base, 0, 0, 1, 0));
    FAILS(FERRY_ERR_ARGUMENT, "no axis 2", ferry_select(&made, base, 2, 0));
    FAILS(FERRY_ERR_ARGUMENT, "sizes differ", ferry_reshape(&made, base, SHAPE(5, -1)));
    FAILS(FERRY_ERR_ARGUMENT, "is -1", ferry_reshape(&made, base, SHAPE(-1, -1)));
    FAILS(FERRY_ERR_ARGUMENT, "packed array first",
          ferry_reshape(&made, VIEW(ferry_transpose, base, NULL), SHAPE(12)));
    FAILS(FERRY_ERR_ARGUMENT, "twice", ferry_transpose(&made, base, (int[]){1, 1}));
    FAILS(FERRY_ERR_ARGUMENT, "one i64", ferry_counted(&made, base, zeros(FERRY_I32, 0, NULL)));
    FAILS(FERRY_ERR_ARGUMENT, "axis 0 of a counted view", ferry_transpose(&made, with_count(base, 1), NULL));
}

TEST("any view travels packed in both directions, and a reshape that succeeds keeps the order")
{
    int reshaped = 0;
    ROUNDS(round, 150) {
        ferry_dtype dtype = (ferry_dtype)(round % DTYPES);
        dimensions of = random_dimensions(), other = of;
        exact *values = any_values(dtype, of.size);
        ferry_array *array = scattered(dtype, of, any_values(dtype, of.size)), *view;
        OK(ferry_to_device(array, bytes_in(packed_array(dtype, of, values)), ferry_array_bytes(array)));
        ALL_VALUES(array, values);
        int64_t factor = 1 + random_below(3);
        for (int d = 0; d + 1 < of.ndim; d++)
            if (other.shape[d] % factor == 0 && random_below(2)) {
                other.shape[d] /= factor;
                other.shape[d + 1] *= factor;
            }
        if (ferry_reshape(&view, array, other.ndim, other.shape) == FERRY_OK) {
            kept(view);
            ALL_VALUES(view, values);
            reshaped++;
        }
    }
    CHECK(reshaped > 100);
}

TEST("outputs that overlap their inputs get what the inputs held before")
{
    enum { N = 70000 };
    ferry_array *line = zeros(FERRY_I64, SHAPE(N)), *square = zeros(FERRY_I32, SHAPE(2, 2)), *view;
    ferry_array *front = VIEW(ferry_slice, line, 0, 0, N - 1, 1), *back = VIEW(ferry_slice, line, 0, 1, N, 1);
    OK(ferry_iota(line, 0, 1));
    OK(ferry_add(back, back, front));
    OK(ferry_copy(line, VIEW(ferry_slice, line, 0, N - 1, -1, -1)));
    OK(ferry_binary(line, FERRY_SUBTRACT, line, VIEW(ferry_select, line, 0, 0)));
    const double *values = values_of(line);
    for (int i = 0; i < N - 1; i++)
        EQUAL(values[i], -2 * i);
    OK(ferry_iota(square, 1, 1));
    OK(ferry_add(square, square, VIEW(ferry_transpose, square, NULL)));
    OK(ferry_reduce(VIEW(ferry_select, square, 0, 1), FERRY_SUM, square, 1));
    VALUES(square, 2, 5, 7, 13);
}

TEST("more than 2^32 elements are indexed rightly")
{
    SKIP_UNLESS(on_backend("cuda") || getenv("FERRY_TEST_LARGE"), "it needs 4 GiB: set FERRY_TEST_LARGE");
    const int64_t n = (INT64_C(1) << 32) + 10;
    ferry_array *large = zeros(FERRY_U8, SHAPE(n)), *one = zeros(FERRY_U8, SHAPE(1)),
                *count = zeros(FERRY_I64, 0, NULL), *view;
    OK(ferry_fill(VIEW(ferry_slice, large, 0, n - 3, n, 1), 6));
    OK(ferry_binary_scalar(large, FERRY_ADD, large, 1));
    OK(ferry_sum(one, large));
    VALUES(one, 10 + 18);
    OK(ferry_gather(one, large, VECTOR(FERRY_I64, (double)n - 1)));
    VALUES(one, 7);
    OK(ferry_compact_by_mask(count, NULL, NULL, 0, large));
    EQUAL(item_of(count), n);
}

TEST("a strided view repeats, reverses and skips, and stays within its array")
{
    ferry_array *a = VECTOR(FERRY_F64, 0, 1, 2, 3, 4, 5), *view, *total = zeros(FERRY_F64, 0, NULL);
    OK(ferry_strided_view(&view, a, SHAPE(3, 2), (int64_t[]){-2, 0}, 5));
    VALUES(kept(view), 5, 5, 3, 3, 1, 1);
    OK(ferry_sum(total, view));
    EQUAL(item_of(total), 18);
    FAILS(FERRY_ERR_ARGUMENT, "reaches beyond f64[6]",
          ferry_strided_view(&view, a, SHAPE(3), (int64_t[]){-2}, 3));
    FAILS(FERRY_ERR_ARGUMENT, "reaches beyond", ferry_strided_view(&view, a, SHAPE(2), (int64_t[]){1}, 5));
    FAILS(FERRY_ERR_ARGUMENT, "reaches beyond",
          ferry_strided_view(&view, a, SHAPE(5), (int64_t[]){INT64_C(1) << 62}, 0));
}
