/* The FERRY_KERNEL kernels of the benchmarks that have a reduction, several indices or a deposit. */
#ifndef BENCH_GRID_KERNELS_H
#define BENCH_GRID_KERNELS_H

#include <ferry/ferry.h>

FERRY_KERNELS_BEGIN(grids);

/* Numbers in [0, 1) that bench/jax_peers.py can repeat. */
FERRY_KERNEL(scramble, i, FERRY_OUT(double, x), FERRY_VALUE(uint32_t, seed))
{
    uint32_t bits = ((uint32_t)i + seed) * 2654435761U;
    bits = (bits ^ bits >> 15) * 2246822519U;
    x[i] = (bits ^ bits >> 13) / 4294967296.0;
}

FERRY_KERNEL(expression, i, FERRY_REDUCE(FERRY_MAX, double, largest), FERRY_IN(double, a),
             FERRY_IN(double, b), FERRY_IN(double, c), FERRY_IN(double, d))
{
    ferry_contribute(largest, sqrt(a[i] * a[i] + b[i] * b[i]) * c[i] + d[i]);
}

FERRY_KERNEL(diffuse, (i, j, k), FERRY_OUT(double, next, 3), FERRY_IN(double, u, 3))
{
    FERRY_AT(next, i, j, k) =
        0.4 * FERRY_AT(u, i, j, k) +
        0.1 * (FERRY_AT(u, i - 1, j, k) + FERRY_AT(u, i + 1, j, k) + FERRY_AT(u, i, j - 1, k) +
               FERRY_AT(u, i, j + 1, k) + FERRY_AT(u, i, j, k - 1) + FERRY_AT(u, i, j, k + 1));
}

/* The five-point Laplacian, with zeros outside the grid. */
FERRY_KERNEL(laplace, (i, j), FERRY_OUT(double, y, 2), FERRY_IN(double, x, 2))
{
    FERRY_AT(y, i, j) = 4 * FERRY_AT(x, i, j) - (i > 0 ? FERRY_AT(x, i - 1, j) : 0) -
                        (i + 1 < x.shape[0] ? FERRY_AT(x, i + 1, j) : 0) -
                        (j > 0 ? FERRY_AT(x, i, j - 1) : 0) -
                        (j + 1 < x.shape[1] ? FERRY_AT(x, i, j + 1) : 0);
}

/* Turn numbers in [0, 1) into places on a grid of side + 1 points: anywhere, or cell after cell. */
FERRY_KERNEL(place, i, FERRY_INOUT(double, x), FERRY_INOUT(double, y), FERRY_VALUE(int64_t, side),
             FERRY_VALUE(int64_t, sorted_per_cell))
{
    int64_t cell = sorted_per_cell ? i / sorted_per_cell : 0, row = cell / side;
    x[i] = sorted_per_cell ? (double)row + x[i] : (double)side * x[i];
    y[i] = sorted_per_cell ? (double)(cell % side) + y[i] : (double)side * y[i];
}

/* Cloud in cell. */
FERRY_KERNEL(weigh, n, FERRY_DEPOSIT(double, density, 2), FERRY_IN(double, x), FERRY_IN(double, y))
{
    int i = (int)x[n], j = (int)y[n];
    double a = x[n] - i, b = y[n] - j;
    ferry_deposit(density, i, j, (1 - a) * (1 - b));
    ferry_deposit(density, i, j + 1, (1 - a) * b);
    ferry_deposit(density, i + 1, j, a * (1 - b));
    ferry_deposit(density, i + 1, j + 1, a * b);
}

FERRY_KERNELS_END(grids);

static inline ferry_array *scrambled(ferry_context *ctx, int ndim, const int64_t *shape, uint32_t seed)
{
    ferry_array *array;
    FERRY_CHECK(ferry_zeros(&array, ctx, FERRY_F64, ndim, shape));
    FERRY_CHECK(ferry_launch(scramble, ferry_each_element(array), array, seed * 123456789));
    return array;
}

#endif
