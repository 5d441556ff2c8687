/* What the benchmark programs share. Each prints rows for bench/run.py: a name, the median seconds of one
 * call, the spread (the interquartile range over the median) and a value that checks the result, between
 * tabs. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <ferry/ferry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    void (*run)(void);
    int calls;             /* in one sample */
    void (*prepare)(void); /* before each sample and not timed, or NULL. It clears what `check` reads. */
    double (*check)(void); /* or NULL */
} benchmark;

/** Measure these in turns, so that a machine's drift is the same for all, and print their rows.
 *  On a device the time includes the wait for it. Skipped unless BENCH_ONLY, if set, is in the first name. */
void measure(ferry_context *ctx, const benchmark *group, size_t count);

#define MEASURE(ctx, ...)                                     \
    do {                                                      \
        const benchmark group_[] = {__VA_ARGS__};             \
        measure(ctx, group_, sizeof group_ / sizeof *group_); \
    } while (0)

void print_row(const char *name, double seconds, double spread, double check);

void tags_on(void);
void tags_off(void);

/** A matrix in the host's memory, with 32-bit indices and f64 values. */
ferry_csr_arrays poisson_arrays(int32_t side);
/** Rows whose lengths follow a power law, from 2 to 200,000 entries, with columns near the diagonal. */
ferry_csr_arrays uneven_arrays(int32_t rows);
void free_arrays(ferry_csr_arrays arrays);

/** Zeroed, and on huge pages if large, as Ferry's and NumPy's arrays are. Exits if there is none. */
void *host_memory(size_t bytes);

/** The sum of every SAMPLE_STRIDE-th element of an f64 array. */
enum { SAMPLE_STRIDE = 997 };
double sampled_sum(const ferry_array *array);

#ifdef __cplusplus
}
#endif

#endif
