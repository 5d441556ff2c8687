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

double *small_numbers(ferry_dtype dtype, int64_t count)
{
    double *values = scratch((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)random_below(8) - (is_float(dtype) || is_signed(dtype) ? 4 : 0);
    return values;
}

ferry_array *scattered(ferry_dtype dtype, dimensions of, const double *values)
{
    ferry_array *packed = array_of(dtype, of.ndim, of.shape, values);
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

double as_stored(ferry_dtype dtype, double value)
{
    uint64_t element[1];
    double real[1];
    float single[1];
    uint32_t narrow[1];
    void *place = is_float(dtype) ? (dtype == FERRY_F32 ? (void *)single : real)
                                  : (bytes_of(dtype) == 4 ? (void *)narrow : element);
    set_element(dtype, place, 0, value);
    return element_at(dtype, place, 0);
}
