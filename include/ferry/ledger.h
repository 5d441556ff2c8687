/* The ledger: an entry for every copy and every wait, at the line of the program that caused it. */

/* One call that moves data is one entry: a blocking download is not also a wait, and zero bytes are no
 * entry. A wait counts even on an idle queue; those that the profiler adds do not. The host backend has
 * only FERRY_HOST_COPY entries. */
#ifndef FERRY_LEDGER_H
#define FERRY_LEDGER_H

#include <ferry/status.h>
#include <stdio.h>

enum {
    FERRY_TO_DEVICE = 1,
    FERRY_TO_HOST = 2,
    FERRY_DEVICE_COPY = 4,
    FERRY_HOST_COPY = 8,
    FERRY_WAIT = 16,
    FERRY_ALL_COPIES = FERRY_TO_DEVICE | FERRY_TO_HOST | FERRY_DEVICE_COPY | FERRY_HOST_COPY,
};
/** One or more of the bits above, and never 0. */
typedef uint32_t ferry_kinds;

/** Why a transfer happened. */
enum {
    FERRY_REASON_USER = 1,         /**< the program asked for it */
    FERRY_REASON_SOLVER_CHECK = 2, /**< a solver checked its residual */
    FERRY_REASON_FALLBACK = 4,     /**< a host-only kernel ran on a device's arrays */
    FERRY_REASON_FOREIGN = 8,      /**< it went straight to CUDA, where --foreign or ferry-nvcc saw it */
    FERRY_REASON_MPI = 16,         /**< it staged data for MPI, or waited for data that MPI was to send */
    FERRY_REASON_MANAGED = 32,     /**< managed memory moved to the side that touched or prefetched it */
    FERRY_REASON_PINNED = 64,      /**< a kernel read or wrote pinned host memory, which only sim sees */
};
typedef uint32_t ferry_reasons;

/** Expected transfers, which a counter, guard or assertion ignores. All zero exempts none. */
typedef struct {
    ferry_reasons reasons; /**< any transfer with one of these reasons */
    uint64_t up_to_bytes;  /**< and any copy of at most this many bytes */
    uint64_t reserved[2];  /**< zero */
} ferry_exemption;

/** Adds up entries, in memory that grows with the number of sites, not of transfers.
 *  Counters may nest and overlap, and any thread may read one. */
typedef struct ferry_counter ferry_counter;

/** Start a counter that sees every thread and context. */
FERRY_API ferry_status ferry_count_transfers(ferry_counter **out);

typedef struct {
    size_t size;            /**< sizeof(ferry_counter_options) */
    bool this_thread;       /**< see only the thread that starts the counter */
    ferry_exemption exempt; /**< leave these out */
} ferry_counter_options;

/** Start a counter with a filter. With NULL options, this is ferry_count_transfers. */
FERRY_API ferry_status ferry_count_transfers_with(ferry_counter **out, const ferry_counter_options *options);

/** Stop counting; the totals stay readable. */
FERRY_API void ferry_counter_stop(ferry_counter *counter);
/** Set the totals to zero. A running counter keeps running. */
FERRY_API void ferry_counter_reset(ferry_counter *counter);
/** Stop and free. NULL is allowed. */
FERRY_API void ferry_counter_free(ferry_counter *counter);

/** The number of entries of these kinds, and their bytes. */
FERRY_API uint64_t ferry_counter_count(const ferry_counter *counter, ferry_kinds kinds);
FERRY_API uint64_t ferry_counter_bytes(const ferry_counter *counter, ferry_kinds kinds);

/** The entries that share a kind, reason, site and open regions. Its strings last until exit. */
typedef struct {
    size_t size; /**< set to sizeof(ferry_transfer_row) before the call */
    ferry_kinds kind;
    ferry_reasons reason;
    uint64_t count;
    uint64_t bytes;
    double waited; /**< seconds that the host spent inside these calls */
    ferry_site site;
    const char *region; /**< the innermost of the program's open regions, or NULL */
    bool may_block;     /**< asked for as asynchronous, but from or to pageable memory */
} ferry_transfer_row;

/** Rows are numbered from 0, in the order in which they first appeared. */
FERRY_API size_t ferry_counter_rows(const ferry_counter *counter);
FERRY_API ferry_status ferry_counter_row(ferry_transfer_row *out, const ferry_counter *counter, size_t index);

/** Print the rows, largest first, within 100 columns. Each ends in file:line. */
FERRY_API ferry_status ferry_counter_report(const ferry_counter *counter, FILE *to);
/** Write the rows as a saved profile that has transfers and no regions. */
FERRY_API ferry_status ferry_counter_json(const ferry_counter *counter, FILE *to);

#endif
