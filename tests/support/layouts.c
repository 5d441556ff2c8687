/* Builds arrays with random shapes and strides, for property tests. */
#include "support/layouts.h"

dimensions dimensions_of(int ndim, const int64_t *shape)
{
    dimensions of = {ndim, .size = 1};
    for (int d = 0; d < ndim; d++)
        of.size *= of.shape[d] = shape[d];
    return of;
}

int64_t random_length(void)
{
    static const int64_t limits[] = {3, 40, 40, 700, 700, 5000, 5000, 90000};
    return random_below(limits[random_below(COUNT_OF(limits))]);
}

dimensions random_dimensions(void)
{
    int ndim = (int)random_below(5);
    int64_t shape[4], room = 1 + random_length();
    for (int d = 0; d < ndim; d++)
        shape[d] = random_below(25) ? 1 + random_below(4) : 0;
    if (ndim > 0)
        shape[random_below(ndim)] *= 1 + room / (1 + dimensions_of(ndim, shape).size);
    return dimensions_of(ndim, shape);
}

ferry_array *packed_array(ferry_dtype dtype, dimensions of, const exact *values)
{
    void *data = scratch((size_t)of.size * bytes_of(dtype));
    for (int64_t i = 0; i < of.size; i++)
        set_element(dtype, data, i, values[i]);
    ferry_array *array;
    OK(ferry_from_host(&array, ctx, dtype, of.ndim, of.shape, data));
    return kept(array);
}

ferry_array *scattered(ferry_dtype dtype, dimensions of, const exact *values)
{
    ferry_array *packed = packed_array(dtype, of, values);
    if (random_below(2))
        return packed;
    int axes[8] = {0};
    int64_t shape[8], steps[8];
    for (int d = 0; d < of.ndim; d++) {
        int other = (int)random_below(d + 1);
        axes[d] = axes[other];
        axes[other] = d;
    }
    for (int d = 0; d < of.ndim; d++) {
        steps[d] = (const int64_t[]){1, 1, 2, -1}[random_below(4)];
        shape[axes[d]] = of.shape[d] * llabs(steps[d]) + random_below(2);
    }
    ferry_array *view;
    OK(ferry_transpose(&view, zeros(dtype, of.ndim, shape), axes));
    for (int d = 0; d < of.ndim; d++) {
        int64_t end = shape[axes[d]], start = steps[d] > 0 ? end - of.shape[d] * steps[d] : of.shape[d] - 1;
        OK(ferry_slice(&view, kept(view), d, start, steps[d] > 0 ? end : -1, steps[d]));
    }
    OK(ferry_copy(kept(view), packed));
    return view;
}

ferry_array *with_count(const ferry_array *array, int64_t count)
{
    ferry_array *view;
    OK(ferry_counted(&view, array, VECTOR(FERRY_I64, (double)count)));
    return kept(view);
}

void expect_exact_values(const char *file, int line, const ferry_array *array, const exact *expected)
{
    const void *data = bytes_in(array);
    for (int64_t i = 0, size = ferry_array_size(array); i < size; i++) {
        exact actual = element_at(ferry_array_dtype(array), data, i);
        if (actual != expected[i] && !(isnan(actual) && isnan(expected[i])))
            harness_near(file, line, format("element %ld", (long)i), actual, expected[i], 0);
    }
    harness_pass();
}
