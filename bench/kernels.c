/* Benchmarks FERRY_KERNEL kernels on the host backend against equivalent hand-written OpenMP loops. */
#include "measure.h"
#include "user_kernels.h"

enum { LENGTH = 1 << 22 };

static ferry_array *x, *v;
static double *x_data, *v_data;

static void reset(void)
{
    FERRY_CHECK(ferry_iota(x, 0, 1.0 / LENGTH));
    FERRY_CHECK(ferry_fill(v, 0.5));
}

static double sum(void)
{
    return sampled_sum(x);
}

static void drift_by_ferry(void)
{
    FERRY_CHECK(ferry_launch(drift, ferry_each_row(x), x, v, STEP));
}

static void drift_by_hand(void)
{
#pragma omp parallel for simd
    for (int64_t i = 0; i < LENGTH; i++)
        x_data[i] += STEP * v_data[i];
}

static void orbit_by_ferry(void)
{
    FERRY_CHECK(ferry_launch(orbit, ferry_each_row(x), x, v, STEP));
}

static void orbit_by_hand(void)
{
#pragma omp parallel for simd
    for (int64_t i = 0; i < LENGTH; i++) {
        v_data[i] += STEP * softened_force(x_data[i]);
        x_data[i] += STEP * v_data[i];
    }
}

int main(void)
{
    ferry_context *ctx;
    FERRY_CHECK(ferry_open(&ctx, "host"));
    FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 1, (int64_t[]){LENGTH}));
    FERRY_CHECK(ferry_zeros(&v, ctx, FERRY_F64, 1, (int64_t[]){LENGTH}));
    x_data = ferry_array_data(x);
    v_data = ferry_array_data(v);
    MEASURE(ctx, {"user's drift", drift_by_ferry, 10, reset, sum},
            {"user's drift by hand", drift_by_hand, 10, reset, sum});
    MEASURE(ctx, {"user's orbit", orbit_by_ferry, 10, reset, sum},
            {"user's orbit by hand", orbit_by_hand, 10, reset, sum});
    ferry_release(x);
    ferry_release(v);
    ferry_close(ctx);
}
