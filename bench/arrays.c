/* Benchmarks Ferry's array operations and CG, on the inputs that bench/run.py also gives to NumPy, CuPy and
 * PyTorch. Usage: arrays BACKEND FOLDER CELLS GRID... */
#include "measure.h"

#include <stdlib.h>
#include <string.h>

static ferry_context *ctx;
static int64_t length, cells;
static ferry_array *values, *keys, *mask, *other, *out, *sorted_keys, *sums, *one, *count, *x, *b;
static ferry_segment_plan *plan;
static ferry_solver *solver;
static double stream_total;

static ferry_array *zeros(ferry_dtype dtype, int64_t size)
{
    ferry_array *array;
    FERRY_CHECK(ferry_zeros(&array, ctx, dtype, 1, &size));
    return array;
}

#define STEP(name, call)   \
    static void name(void) \
    {                      \
        FERRY_CHECK(call); \
    }
STEP(add, ferry_add(out, values, other))
STEP(sum, ferry_sum(one, values))
STEP(sort_with_bits, ferry_sort_by_key(sorted_keys, NULL, &out, 1, __builtin_ctzll((uint64_t)cells)))
STEP(sort_without_bits, ferry_sort_by_key(sorted_keys, NULL, &out, 1, 0))
STEP(sum_unsorted, ferry_segment_sum(sums, values, keys))
STEP(sum_sorted, ferry_segment_sum(sums, values, sorted_keys))
STEP(sum_planned, ferry_segment_sum_planned(sums, values, plan))
STEP(compact, ferry_compact_by_mask(count, &out, &values, 1, mask))
STEP(clear_out, ferry_fill(out, 0))
STEP(clear_one, ferry_fill(one, 0))
STEP(clear_sums, ferry_fill(sums, 0))

static void unsort(void)
{
    FERRY_CHECK(ferry_copy(sorted_keys, keys));
    FERRY_CHECK(ferry_copy(out, values));
}

static void solve(void)
{
    FERRY_CHECK(ferry_fill(x, 0));
    ferry_status status = ferry_solve(x, solver, b);
    FERRY_CHECK(status == FERRY_ERR_NOT_CONVERGED ? FERRY_OK : status);
}

/* Baselines in the style of the STREAM benchmark, on the arrays and OpenMP threads that Ferry uses. */
static void stream_add(void)
{
    const double *first = ferry_array_data(values), *second = ferry_array_data(other);
    double *result = ferry_array_data(out);
#pragma omp parallel for simd schedule(static)
    for (int64_t i = 0; i < length; i++)
        result[i] = first[i] + second[i];
}

static void stream_sum(void)
{
    const double *data = ferry_array_data(values);
    double total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
    for (int64_t i = 0; i < length; i++)
        total += data[i];
    stream_total = total;
}

static double check_stream(void)
{
    return stream_total;
}

static double check_out(void)
{
    return sampled_sum(out);
}

static double check_sums(void)
{
    return sampled_sum(sums);
}

static double check_one(void)
{
    return sampled_sum(one);
}

static double check_residual(void)
{
    ferry_solver_result result = {.size = sizeof result};
    FERRY_CHECK(ferry_solver_get_result(&result, solver));
    return result.iterations == 200 ? result.relative_residual : -1;
}

static void measure_arrays(void)
{
    size_t with_stream = strcmp(ferry_backend_name(ctx), "host") == 0 ? 2 : 1;
    int calls = with_stream == 2 ? 1 : 10;
    measure(ctx,
            (benchmark[]){{"add", add, calls, clear_out, check_out},
                          {"add by STREAM", stream_add, 1, clear_out, check_out}},
            with_stream);
    measure(ctx,
            (benchmark[]){{"sum", sum, calls, clear_one, check_one},
                          {"sum by STREAM", stream_sum, 1, NULL, check_stream}},
            with_stream);
    MEASURE(ctx, {"sort, key_bits", sort_with_bits, 1, unsort, check_out},
            {"sort", sort_without_bits, 1, unsort, check_out});
    MEASURE(ctx, {"segment sum", sum_unsorted, calls, clear_sums, check_sums});
    FERRY_CHECK(ferry_segment_plan_create(&plan, keys, cells));
    MEASURE(ctx, {"segment sum, planned", sum_planned, calls, clear_sums, check_sums});
    unsort();
    sort_with_bits();
    FERRY_CHECK(ferry_segment_plan_update(plan, sorted_keys));
    MEASURE(ctx, {"segment sum, sorted", sum_sorted, calls, clear_sums, check_sums},
            {"segment sum, sorted and planned", sum_planned, calls, clear_sums, check_sums});
    ferry_segment_plan_free(plan);
    MEASURE(ctx, {"compact", compact, calls, clear_out, check_out});
}

static void measure_cg(int32_t side)
{
    ferry_csr_arrays arrays = poisson_arrays(side);
    ferry_csr *matrix;
    FERRY_CHECK(ferry_csr_create(&matrix, ctx, &arrays));
    FERRY_CHECK(ferry_solver_create(
        &solver, matrix,
        &(ferry_solver_options){sizeof(ferry_solver_options), .max_iterations = 200, .rtol = 1e-30}));
    FERRY_CHECK(ferry_slice(&b, values, 0, 0, arrays.rows, 1));
    x = zeros(FERRY_F64, arrays.rows);
    char name[32], tagged[64];
    (void)snprintf(name, sizeof name, "CG %d", side);
    (void)snprintf(tagged, sizeof tagged, "%s, tags on", name);
    MEASURE(ctx, {name, solve, 1, tags_off, check_residual}, {tagged, solve, 1, tags_on, check_residual});
    ferry_solver_free(solver);
    ferry_csr_free(matrix);
    ferry_release(x);
    ferry_release(b);
    free_arrays(arrays);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    FERRY_CHECK(ferry_open(&ctx, argv[1]));
    cells = strtol(argv[3], NULL, 10);
    values = load_input(ctx, argv[2], "values");
    other = load_input(ctx, argv[2], "values");
    keys = load_input(ctx, argv[2], "keys");
    mask = load_input(ctx, argv[2], "mask");
    length = ferry_array_size(values);
    out = zeros(FERRY_F64, length);
    sorted_keys = zeros(FERRY_I64, length);
    sums = zeros(FERRY_F64, cells);
    one = zeros(FERRY_F64, 1);
    count = zeros(FERRY_I64, 1);
    measure_arrays();
    for (int i = 4; i < argc; i++)
        measure_cg((int32_t)strtol(argv[i], NULL, 10));
    return EXIT_SUCCESS;
}
