/* Reports. They read a snapshot, taken in this process or read from files, and never any live state. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/job.h"
#include "ledger/ledger.h"
#include "region/trace_buffer.h"
#include "report/activity.h"
#include "report/region_rows.h"

#include <ferry/profile.h>

/** Where several are merged, every figure is their sum. */
typedef struct {
    region_rows regions;
    ledger_snapshot transfers;
    activity_snapshot activities;
    event_counts events;
    uint64_t wall_ns;
    uint64_t origin_ns; /* from which activities' starts count */
    char device[16];    /* the backend whose device times were taken, or "" */
    uint64_t copy_rate; /* of that device, in bytes per second; 0 if unknown */
    bool on_device;
    bool regions_wait;  /* FERRY_SYNC_END was set */
    job_position place; /* of one process */
    uint64_t ranks;     /* the number merged; 1 for one process */
    uint64_t missing;   /* those of their job that are not among them */
    text placement;     /* these two are whole lines, escaped for a terminal */
    text notes;
} profile_snapshot;

void profile_free(profile_snapshot *profile);

static inline bool has_device_times(const profile_snapshot *profile)
{
    return profile->device[0] != '\0';
}

/** Whether the row has this tag or one below it, such as "ferry.kernel". */
bool row_has_tag(const region_row *row, const char *tag);

/** Its bytes per second on the device; 0 unless it is an operation whose bytes are known. */
double row_rate(const region_row *row);

/** One row for each name and tag, wherever it ran. A recursive call is inside its outermost one's total. */
ferry_status rows_flatten(region_rows *flat, const region_rows *tree, row_order order);

/** The keys of a region's sums in a saved profile. */
extern const char *const sum_names[SUM_COUNT];

/** The parts of a text report. */
enum {
    PART_TREE = 1,
    PART_FLAT = 2,
    PART_KERNELS = 4,
    PART_TRANSFERS = 8,
    PART_FINDINGS = 16,
    PART_ACTIVITIES = 32
};
#define PART_WORDS "tree|flat|kernels|transfers|findings"

typedef struct {
    unsigned parts;
    row_order flat_order;
    size_t max_regions, max_rows; /* in the tree, and in each other table */
    bool has_details;             /* of activities */
    bool has_colour;
    const char *more; /* the flag that lists what is left out */
} report_style;

report_style report_style_of(ferry_output output);

/** `whole` is the profile that the findings come from, of which `shown` may be a part. */
void report_text(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                 const report_style *style);

/** The saved profile. `run` names the `ferry run` that it belongs to, or is NULL. */
void report_json(text *out, const profile_snapshot *profile, const char *run);

/** Whether the file at `path` is a profile of that run. */
bool report_is_of_run(const char *path, const char *run);

/* The parts of report_text. */
void print_tree(text *out, const profile_snapshot *profile, const report_style *style);
void print_flat(text *out, const profile_snapshot *profile, const report_style *style);
void print_activities(text *out, const profile_snapshot *profile, const report_style *style);
void print_activity_totals(text *out, const profile_snapshot *profile, const report_style *style);

#endif
