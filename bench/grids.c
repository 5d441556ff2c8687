/* Benchmarks a stencil, a reduction and deposits as FERRY_KERNEL kernels on the host, against OpenMP loops.
 */
#include "grid_kernels.h"
#include "measure.h"

#include <omp.h>
#include <stdlib.h>

enum { PARTICLES = 1 << 24 };

static ferry_context *ctx;
static ferry_array *out, *in[4];
static int64_t side;
static double *private_grids;

static void clear(void)
{
    FERRY_CHECK(ferry_fill(out, 0));
}

static double check(void)
{
    return sum_of_squares(out);
}

static void release(void)
{
    ferry_release(out);
    for (int k = 0; k < 4; k++) {
        ferry_release(in[k]);
        in[k] = NULL;
    }
}

static void stencil_by_ferry(void)
{
    FERRY_CHECK(ferry_launch(diffuse, ferry_each_interior(out, 1), out, in[0]));
}

static void stencil_by_hand(void)
{
    const double *restrict u = ferry_array_data(in[0]);
    double *restrict next = ferry_array_data(out);
    const int64_t n = side;
#pragma omp parallel for collapse(2)
    for (int64_t i = 1; i < n - 1; i++)
        for (int64_t j = 1; j < n - 1; j++) {
            const int64_t row = (i * n + j) * n;
#pragma omp simd
            for (int64_t at = row + 1; at < row + n - 1; at++)
                next[at] = 0.4 * u[at] + 0.1 * (u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] +
                                                u[at - 1] + u[at + 1]);
        }
}

static void measure_stencil(int64_t points, int calls)
{
    char name[64], by_hand[96];
    side = points;
    (void)snprintf(name, sizeof name, "stencil %d³", (int)side);
    (void)snprintf(by_hand, sizeof by_hand, "%s by OpenMP", name);
    in[0] = scrambled(ctx, 3, (int64_t[]){side, side, side}, 0);
    out = scrambled(ctx, 3, (int64_t[]){side, side, side}, 1);
    MEASURE(ctx, {name, stencil_by_ferry, calls, clear, check},
            {by_hand, stencil_by_hand, calls, clear, check});
    release();
}

static void expression_by_ferry(void)
{
    FERRY_CHECK(ferry_launch(expression, ferry_each_row(in[0]), out, in[0], in[1], in[2], in[3]));
}

static void expression_by_hand(void)
{
    const double *a = ferry_array_data(in[0]), *b = ferry_array_data(in[1]), *c = ferry_array_data(in[2]),
                 *d = ferry_array_data(in[3]);
    double largest = -INFINITY;
#pragma omp parallel for simd reduction(max : largest)
    for (int64_t i = 0; i < PARTICLES; i++) {
        double value = sqrt(a[i] * a[i] + b[i] * b[i]) * c[i] + d[i];
        largest = value > largest ? value : largest;
    }
    *(double *)ferry_array_data(out) = largest;
}

static void measure_expression(void)
{
    for (uint32_t k = 0; k < 4; k++)
        in[k] = scrambled(ctx, 1, (int64_t[]){PARTICLES}, k);
    out = scrambled(ctx, 0, NULL, 0);
    MEASURE(ctx, {"expression", expression_by_ferry, 1, clear, check},
            {"expression by OpenMP", expression_by_hand, 1, clear, check});
    release();
}

static void deposit_by_ferry(void)
{
    FERRY_CHECK(ferry_launch(weigh, ferry_each_row(in[0]), out, in[0], in[1]));
}

static void deposit_repeatably(void)
{
    FERRY_CHECK(ferry_set_repeatable_deposits(ctx, true));
    deposit_by_ferry();
    FERRY_CHECK(ferry_set_repeatable_deposits(ctx, false));
}

static void deposit_by_hand(void)
{
    const double *x = ferry_array_data(in[0]), *y = ferry_array_data(in[1]);
    double *density = ferry_array_data(out);
    const int64_t row = side + 1, points = row * row;
#pragma omp parallel
    {
        double *own = memset(private_grids + omp_get_thread_num() * points, 0, (size_t)points * sizeof *own);
#pragma omp for
        for (int64_t n = 0; n < PARTICLES; n++) {
            int i = (int)x[n], j = (int)y[n];
            double a = x[n] - i, b = y[n] - j, *corner = own + i * row + j;
            corner[0] += (1 - a) * (1 - b);
            corner[1] += (1 - a) * b;
            corner[row] += a * (1 - b);
            corner[row + 1] += a * b;
        }
        for (int thread = 0; thread < omp_get_num_threads(); thread++)
#pragma omp for simd schedule(static) nowait
            for (int64_t k = 0; k < points; k++)
                density[k] += private_grids[thread * points + k];
    }
}

static void measure_deposit(int64_t cells, bool is_sorted)
{
    char name[64], by_hand[96], repeatable[96];
    side = cells;
    (void)snprintf(name, sizeof name, "deposit %d², %s", (int)side, is_sorted ? "sorted" : "random");
    (void)snprintf(by_hand, sizeof by_hand, "%s by OpenMP", name);
    (void)snprintf(repeatable, sizeof repeatable, "%s, repeatable", name);
    for (uint32_t k = 0; k < 2; k++)
        in[k] = scrambled(ctx, 1, (int64_t[]){PARTICLES}, k);
    FERRY_CHECK(ferry_launch(place, ferry_each_row(in[0]), in[0], in[1], side,
                             is_sorted ? PARTICLES / side / side : 0));
    out = scrambled(ctx, 2, (int64_t[]){side + 1, side + 1}, 0);
    private_grids = host_memory((size_t)omp_get_max_threads() * ferry_array_bytes(out));
    MEASURE(ctx, {name, deposit_by_ferry, 1, clear, check}, {by_hand, deposit_by_hand, 1, clear, check},
            {repeatable, deposit_repeatably, 1, clear, check});
    free(private_grids);
    release();
}

int main(void)
{
    FERRY_CHECK(ferry_open(&ctx, "host"));
    measure_stencil(64, 50);
    measure_stencil(250, 1);
    measure_expression();
    measure_deposit(32, false);
    measure_deposit(32, true);
    measure_deposit(1024, false);
    measure_deposit(1024, true);
    ferry_close(ctx);
}
