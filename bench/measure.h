/* Helpers shared by the benchmark programs. Each program prints tab-separated rows for bench/run.py: a name,
 * the median seconds per call, the spread (interquartile range over median) and a checksum of the result. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <ferry/ferry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    void (*run)(void);
    int calls;             /* calls of `run` per timed sample */
    void (*prepare)(void); /* optional and untimed: runs before each sample, to clear what `check` reads */
    double (*check)(void); /* optional: returns a checksum of the result */
} benchmark;

/** Measure the benchmarks of a group interleaved, so that drift in the machine's speed affects all alike, and
 *  print their rows. On a device the time includes the final synchronisation. If BENCH_ONLY is set, the group
 *  runs only if its first benchmark's name contains that text. */
void measure(ferry_context *ctx, const benchmark *group, size_t count);

#define MEASURE(ctx, ...)                                     \
    do {                                                      \
        const benchmark group_[] = {__VA_ARGS__};             \
        measure(ctx, group_, sizeof group_ / sizeof *group_); \
    } while (0)

void print_row(const char *name, double seconds, double spread, double check);

void tags_on(void);
void tags_off(void);

/** The five-point Laplacian on a square grid, in host memory, with 32-bit indices and f64 values. */
ferry_csr_arrays poisson_arrays(int32_t side);
/** A matrix whose row lengths follow a power law, from 2 to 200,000 entries, with columns near the
 *  diagonal. */
ferry_csr_arrays uneven_arrays(int32_t rows);
void free_arrays(ferry_csr_arrays arrays);

/** Allocate zeroed host memory, on huge pages if large, as Ferry and NumPy do. Aborts if out of memory. */
void *host_memory(size_t bytes);

/** The array that bench/run.py has saved as FOLDER/NAME.npy. */
ferry_array *load_input(ferry_context *ctx, const char *folder, const char *name);

/** The sum of every SAMPLE_STRIDE-th element of an f64 array. */
enum { SAMPLE_STRIDE = 997 };
double sampled_sum(const ferry_array *array);
double sum_of_squares(const ferry_array *array);

#ifdef __cplusplus
}
#endif

#endif
