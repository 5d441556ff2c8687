/* The region part of a snapshot: one row for each path, with its threads added up. */
#ifndef PROFILE_REPORT_REGION_ROWS_H
#define PROFILE_REPORT_REGION_ROWS_H

#include "base/error.h"
#include "profile/region/path.h"

/** The figures of thousands of ranks can outgrow 64 bits. Such a sum stays at TOO_LARGE. */
#define TOO_LARGE UINT64_MAX

static inline void add_figure_to(uint64_t *sum, uint64_t amount)
{
    if (__builtin_add_overflow(*sum, amount, sum))
        *sum = TOO_LARGE;
}

/** One figure over the ranks of a job. */
typedef struct {
    uint64_t min, max, sum;
    int64_t slowest; /* the rank with the maximum */
} rank_spread;

typedef struct {
    const region_path *path;
    const char *tag;
    const ferry_site *site; /* or NULL */
    uint64_t calls, unfinished, threads;
    uint64_t total_ns, self_ns;
    uint64_t thread_min_ns, thread_max_ns;
    uint64_t first_ns; /* of each thread's first call; 0 if unknown */
    double variance;   /* of total_ns, from the spread of the later calls; 0 if unknown */
    /* These include the regions inside it. */
    uint64_t sums[SUM_COUNT];
    uint64_t peak_bytes; /* 0 if unknown */
    /* Only in a merged profile, where the figures above are sums over ranks. */
    uint64_t ranks;
    rank_spread total, work;
} region_row;

/** A tree, written out: each row is followed by its children. */
typedef LIST(region_row) region_rows;

typedef enum { BY_TOTAL, BY_SELF, BY_DEVICE, BY_CALLS, BY_NAME } row_order;
#define ROW_ORDER_WORDS "total|self|device|calls|name"

/** Negative if `a` comes first: the larger figure, or the earlier name. */
int region_rows_compare(const region_row *a, const region_row *b, row_order order);

/** Write rows of any order out as a tree, with siblings in this one. Rows whose parent is missing are
 * dropped. */
ferry_status region_rows_arrange(region_rows *rows, row_order order);

/** The index just past the rows that lie inside this one. */
size_t region_rows_end(const region_rows *rows, size_t index);

/** Whether the row has this tag or one below it, such as "ferry.kernel". */
bool row_has_tag(const region_row *row, const char *tag);

/** Whether it is a library's range, by its tag or by a name such as "cub::DeviceReduce::Sum". */
bool row_is_of_library(const region_row *row);

/** The row's bytes per second on the device; 0 unless it is an operation whose bytes are known. */
double row_rate(const region_row *row);

/** Which rows of the flat view are wanted. */
typedef struct {
    row_order order;
    size_t max_rows;
    const char *tag; /* or NULL for all */
} flat_view;

typedef struct {
    uint64_t figure;                  /* that the view is ordered by */
    const region_row *const *members; /* the first of the region's rows */
} flat_entry;

/** The flat view: one row for each name and tag, wherever it ran. It points into the tree, and adds a row up
 * when it is asked for, so that it is small beside the tree. All zero is empty. */
typedef struct {
    const region_row **members; /* the tree's rows, grouped by region and ended by NULL */
    LIST(flat_entry) entries;
} flat_rows;

ferry_status rows_flatten(flat_rows *flat, const region_rows *tree, flat_view view);
void flat_rows_free(flat_rows *flat);

/** A recursive call is inside its outermost one's total. */
region_row flat_row(const flat_rows *flat, size_t index);

/** The index of the time loop's row, or the number of rows if there is none. */
size_t region_rows_find_loop(const region_rows *rows);

/** The host's time inside a row that it spent waiting: in copies, waits and messages. */
uint64_t waiting_inside(const region_rows *rows, size_t index);

#endif
