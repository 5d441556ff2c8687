/* The timing loop, checksums and test matrices that the benchmark programs share. */
#include "measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WARM_UP = 2, SAMPLES = 21, MAX_GROUP_SIZE = 12 };

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void print_row(const char *name, double seconds, double spread, double check)
{
    printf("%s\t%.6e\t%.4f\t%.12e\n", name, seconds, spread, check);
}

static double sample(ferry_context *ctx, const benchmark *one)
{
    if (one->prepare)
        one->prepare();
    ferry_timing timing;
    FERRY_CHECK(ferry_timed_region_begin(&timing, ctx, "sample", 0));
    for (int call = 0; call < one->calls; call++)
        one->run();
    FERRY_CHECK(ferry_timed_region_end(&timing));
    return timing.elapsed / one->calls;
}

void measure(ferry_context *ctx, const benchmark *group, size_t count)
{
    const char *only = getenv("BENCH_ONLY");
    if (count > MAX_GROUP_SIZE || (only && !strstr(group->name, only)))
        return;
    double times[MAX_GROUP_SIZE][WARM_UP + SAMPLES];
    for (int round = 0; round < WARM_UP + SAMPLES; round++)
        for (size_t i = 0; i < count; i++) {
            double *own = times[i] + WARM_UP;
            times[i][round] = sample(ctx, &group[i]);
            if (round < WARM_UP + SAMPLES - 1)
                continue;
            qsort(own, SAMPLES, sizeof *own, ascending);
            print_row(group[i].name, own[SAMPLES / 2],
                      (own[3 * SAMPLES / 4] - own[SAMPLES / 4]) / own[SAMPLES / 2],
                      group[i].check ? group[i].check() : NAN);
        }
    tags_off();
}

void tags_on(void)
{
    FERRY_CHECK(ferry_enable_tags("*"));
}

void tags_off(void)
{
    FERRY_CHECK(ferry_enable_tags(""));
    FERRY_CHECK(ferry_enable_device_time(false));
}

void *host_memory(size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, 2 << 20, bytes + 1) != 0)
        abort();
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

static ferry_csr_arrays square_arrays(int32_t rows, const int32_t *offsets, const int32_t *columns,
                                      const double *values)
{
    return (ferry_csr_arrays){sizeof(ferry_csr_arrays),
                              rows,
                              rows,
                              FERRY_F64,
                              FERRY_I32,
                              0,
                              offsets[rows],
                              offsets,
                              columns,
                              values};
}

ferry_csr_arrays poisson_arrays(int32_t side)
{
    int32_t rows = side * side, count = 0;
    int32_t *offsets = host_memory(4 * ((size_t)rows + 1)), *columns = host_memory(20 * (size_t)rows);
    double *values = host_memory(40 * (size_t)rows);
    for (int32_t row = 0; row < rows; offsets[++row] = count)
        for (int k = -2; k <= 2; k++) {
            int32_t column = row + (abs(k) == 2 ? k / 2 * side : k);
            if (column >= 0 && column < rows && (abs(k) == 2 || column / side == row / side)) {
                columns[count] = column;
                values[count++] = k ? -1 : 4;
            }
        }
    return square_arrays(rows, offsets, columns, values);
}

ferry_csr_arrays uneven_arrays(int32_t rows)
{
    unsigned short seed[3] = {1, 2, 3};
    int32_t *offsets = host_memory(4 * ((size_t)rows + 1));
    for (int32_t row = 0; row < rows; row++)
        offsets[row + 1] =
            offsets[row] + (int32_t)fmin(2 / pow(1 - erand48(seed), 0.9), fmin(200000, rows / 4.0));
    int32_t *columns = host_memory(4 * (size_t)offsets[rows]);
    double *values = host_memory(8 * (size_t)offsets[rows]);
    for (int32_t row = 0; row < rows; row++) {
        int32_t column = (int32_t)fmax(0, fmin(row, rows - 4.0 * (offsets[row + 1] - offsets[row])));
        for (int32_t k = offsets[row]; k < offsets[row + 1];
             k++, column += 1 + (int32_t)(4 * erand48(seed))) {
            columns[k] = column;
            values[k] = erand48(seed);
        }
    }
    return square_arrays(rows, offsets, columns, values);
}

void free_arrays(ferry_csr_arrays arrays)
{
    free((void *)arrays.row_offsets);
    free((void *)arrays.column_indices);
    free((void *)arrays.values);
}

ferry_array *load_input(ferry_context *ctx, const char *folder, const char *name)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.npy", folder, name);
    ferry_array *array;
    FERRY_CHECK(ferry_load(&array, ctx, path));
    return array;
}

double sampled_sum(const ferry_array *array)
{
    ferry_array *samples, *sum;
    double value;
    FERRY_CHECK(ferry_slice(&samples, array, 0, 0, ferry_array_size(array), SAMPLE_STRIDE));
    FERRY_CHECK(ferry_zeros(&sum, ferry_array_context(array), FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_sum(sum, samples));
    FERRY_CHECK(ferry_item(&value, sum));
    ferry_release(samples);
    ferry_release(sum);
    return value;
}

double sum_of_squares(const ferry_array *array)
{
    ferry_array *sum;
    double value;
    FERRY_CHECK(ferry_zeros(&sum, ferry_array_context(array), FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_dot(sum, array, array));
    FERRY_CHECK(ferry_item(&value, sum));
    ferry_release(sum);
    return value;
}
