/* Activities: the kernels, copies and API calls that an event source such as CUPTI saw, as rows and as
 * totals. */
#ifndef PROFILE_REPORT_ACTIVITY_H
#define PROFILE_REPORT_ACTIVITY_H

#include "base/error.h"
#include "base/hash_map.h"
#include "base/short_name.h"

/** In the order of the words of --activities. */
typedef enum {
    ACTIVITY_KERNEL,
    ACTIVITY_MEMCPY,
    ACTIVITY_MEMSET,
    ACTIVITY_RUNTIME,
    ACTIVITY_DRIVER,
    ACTIVITY_SYNC,
    ACTIVITY_MARKER,
    ACTIVITY_KINDS,
} activity_kind;

extern const char *const activity_kind_names[ACTIVITY_KINDS];

/** One kernel, copy or call. Its strings last until exit. */
typedef struct {
    activity_kind kind;
    uint32_t correlation; /* shared with the call that caused it; 0 if none did */
    const char *name;
    uint64_t start, end; /* by clock_ns; both 0 if unknown */
    uint32_t device, context, stream, graph, channel;
    const char *runtime; /* of work on a device: a backend's name as traces show it, such as "CUDA" */
    union {
        struct {
            uint32_t grid[3], block[3], cluster[3];
            uint32_t static_shared, dynamic_shared, registers;
            const char *cache_requested, *cache_executed;
        } kernel;
        struct {
            uint64_t bytes;
            const char *from, *to; /* kinds of memory; a memset has no `from` */
        } copy;
    };
} activity;

typedef struct {
    activity_kind kind;
    const char *name;
    uint64_t count, total_ns, min_ns, max_ns;
} activity_total;

/** Rows beyond these are only in the totals. */
enum { MAX_ACTIVITY_ROWS = 200000, MAX_ACTIVITY_NAMES = 100000 };

/** Totals by kind and name. All zero is empty. */
typedef HASH_MAP(activity_total) activity_tally;

/** Add to the total of its kind and name, which is copied. NULL when out of memory. */
const activity_total *activity_tally_add(activity_tally *tally, const activity_total *added);

typedef struct {
    LIST(activity) rows;         /* by their start */
    LIST(activity_total) totals; /* by kind, and the longest first */
    uint64_t unlisted;           /* rows that are only in the totals */
    uint64_t dropped;            /* records that CUPTI lost */
} activity_snapshot;

ferry_status activity_tally_snapshot(activity_snapshot *out, const activity_tally *tally);

/** The time of all kernels, copies and memsets. */
uint64_t activities_device_ns(const activity_snapshot *all);

/** The short name of one of the totals, which differs from those of the longest others. */
short_label activity_short_name(const activity_snapshot *all, const activity_total *total);

void activity_snapshot_free(activity_snapshot *snapshot);

#endif
