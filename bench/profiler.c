/* The cost of a begin and end pair and of a ledger entry, against two reads of the system's clock. */
#include "measure.h"

#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { PAIRS = 100000 };

static ferry_region one_name[PAIRS], many_names[PAIRS];
static ferry_context *ctx;
static ferry_array *scalar;

static void read_clocks(void)
{
    struct timespec now;
    for (int i = 0; i < 2 * PAIRS; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

/* The barrier stands for the region's work: without it, the compiler would merge the begin and the end. */
static void visit(const ferry_region *regions)
{
    for (int i = 0; i < PAIRS; i++) {
        ferry_region region = regions[i];
        ferry_region_begin(region);
        __asm__ volatile("" ::: "memory");
        (void)ferry_region_end(region);
    }
}

static void visit_one(void)
{
    visit(one_name);
}

static void visit_many(void)
{
    visit(many_names);
}

static void visit_on_all_threads(void)
{
#pragma omp parallel
    visit(one_name);
}

/* Hardware threads that share a core slow each other down, whatever they run. This shows by how much. */
static void read_clocks_on_all_threads(void)
{
#pragma omp parallel
    read_clocks();
}

static void download(void)
{
    double value;
    for (int i = 0; i < PAIRS; i++)
        (void)ferry_to_host(&value, scalar, sizeof value);
}

int main(void)
{
    for (int i = 0; i < PAIRS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "region %d", i);
        many_names[i] = ferry_region_register(name, "bench");
        one_name[i] = many_names[0];
    }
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
    ferry_counter_free(counter);
    ferry_release(scalar);
    ferry_close(ctx);
    return EXIT_SUCCESS;
}
