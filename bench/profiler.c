/* Benchmarks the profiler's overhead: a region's begin and end, and a small copy with its ledger entry,
 * against two calls of clock_gettime, NVTX without a tool, and Caliper if the loader finds it. */
#include "measure.h"

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAIRS = 100000 };

static ferry_region first_region; /* the other regions' handles follow consecutively */
static ferry_context *ctx;
static ferry_array *scalar;

static void read_clocks(void)
{
    struct timespec now;
    for (int i = 0; i < 2 * PAIRS; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

/* The barrier stands for the region's work: without it, the compiler would merge the begin and the end. */
static inline void visit(int step)
{
    for (ferry_region i = 0, region = first_region; i < PAIRS; i++, region += step) {
        ferry_region_begin(region);
        __asm__ volatile("" ::: "memory");
        (void)ferry_region_end(region);
    }
}

static void visit_one(void)
{
    visit(0);
}

static void visit_many(void)
{
    visit(1);
}

static void visit_on_all_threads(void)
{
#pragma omp parallel
    visit(0);
}

/* Hardware threads that share a core slow each other down, whatever they run. This shows by how much. */
static void read_clocks_on_all_threads(void)
{
#pragma omp parallel
    read_clocks();
}

#ifdef HAVE_NVTX
static void visit_nvtx(void)
{
    for (int i = 0; i < PAIRS; i++) {
        nvtxRangePushA("region 0");
        __asm__ volatile("" ::: "memory");
        nvtxRangePop();
    }
}
#endif

static void (*caliper_begin)(const char *), (*caliper_end)(const char *);

static void visit_caliper(void)
{
    for (int i = 0; i < PAIRS; i++) {
        caliper_begin("region 0");
        caliper_end("region 0");
    }
}

/* Caliper's runtime-report keeps what a region that is on does: the calls and the time of each path. */
static void measure_peers(void)
{
#ifdef HAVE_NVTX
    MEASURE(NULL, {"region off", visit_one, 20, tags_off}, {"region off by NVTX, no tool", visit_nvtx, 20});
#endif
    setenv("CALI_CONFIG", "runtime-report(output=/dev/null)", 1);
    void *caliper = dlopen("libcaliper.so", RTLD_NOW);
    if (!caliper)
        return;
    *(void **)&caliper_begin = dlsym(caliper, "cali_begin_region");
    *(void **)&caliper_end = dlsym(caliper, "cali_end_region");
    if (caliper_begin && caliper_end)
        MEASURE(NULL, {"region on", visit_one, 3, tags_on}, {"region on by Caliper", visit_caliper, 1});
}

static void download(void)
{
    double value;
    for (int i = 0; i < PAIRS; i++)
        (void)ferry_to_host(&value, scalar, sizeof value);
}

/* Give the trace's writer thread time to empty the buffer. Dropping an event is cheaper than recording it, so
 * a full buffer would understate the cost. */
static void let_trace_drain(void)
{
    tags_on();
    nanosleep(&(struct timespec){0, 60000000}, NULL);
}

static int measure_tracing(void)
{
    MEASURE(NULL, {"two clock reads, tracing", read_clocks, 1},
            {"tag on, tracing", visit_one, 1, let_trace_drain});
    char *report = NULL;
    size_t length;
    FILE *stream = open_memstream(&report, &length);
    bool kept_all = stream && ferry_profile_print(stream, FERRY_OUTPUT_BRIEF) == FERRY_OK &&
                    fclose(stream) == 0 && !strstr(report, "dropped");
    free(report);
    return kept_all ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void)
{
    for (int i = 0; i < PAIRS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "region %d", i);
        if (i == 0)
            first_region = ferry_region_register(name, "bench");
        if (ferry_region_register(name, "bench") != first_region + i)
            return EXIT_FAILURE;
    }
    if (getenv("FERRY_TRACE"))
        return measure_tracing();
    ferry_counter *counter;
    FERRY_CHECK(ferry_open(&ctx, "host"));
    FERRY_CHECK(ferry_zeros(&scalar, ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_count_transfers(&counter));
    MEASURE(NULL, {"two clock reads", read_clocks, 1},
            {"two clock reads, all threads", read_clocks_on_all_threads, 3},
            {"tag off", visit_one, 20, tags_off}, {"tag off, 100,000 names", visit_many, 20},
            {"tag off, all threads", visit_on_all_threads, 20},
            {"whole 8-byte copy, counter open", download, 1}, {"tag on", visit_one, 3, tags_on},
            {"tag on, 100,000 names", visit_many, 3}, {"tag on, all threads", visit_on_all_threads, 3});
    measure_peers();
    ferry_counter_free(counter);
    ferry_release(scalar);
    ferry_close(ctx);
    return EXIT_SUCCESS;
}
