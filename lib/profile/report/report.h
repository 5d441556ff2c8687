/* Reports. They read a snapshot, taken in this process or read from files, and never any live state. */
#ifndef PROFILE_REPORT_REPORT_H
#define PROFILE_REPORT_REPORT_H

#include "profile/report/snapshot.h"

#include <ferry/profile.h>

/** The keys of a region's sums in a saved profile. */
extern const char *const sum_names[SUM_COUNT];

/** The parts of a text report. */
enum {
    PART_TREE = 1,
    PART_FLAT = 2,
    PART_KERNELS = 4,
    PART_TRANSFERS = 8,
    PART_FINDINGS = 16,
    PART_STACKS = 32,
    PART_ACTIVITIES = 64
};
#define PART_WORDS "tree|flat|kernels|transfers|findings|stacks"

typedef struct {
    unsigned parts;
    row_order flat_order;
    size_t max_regions, max_rows; /* in the tree, and in each other table */
    bool has_details;             /* of activities, and the time for which transfers held up the host */
    bool folds;                   /* a table that is too long leaves out what is under 1% of it */
    bool has_colour;
    bool has_origin;  /* the command, date and machine, which a run need not tell its own user */
    const char *more; /* the flag that lists what is left out */
} report_style;

report_style report_style_of(ferry_output output);

/** `whole` is the profile that the findings come from, of which `shown` may be a part. */
void report_text(text *out, const profile_snapshot *shown, const profile_snapshot *whole,
                 const report_style *style);

/** The saved profile. `run` names the `ferry run` that it belongs to, or is NULL. */
void report_json(text *out, const profile_snapshot *profile, const char *run);

/* The parts of report_text. */
void print_tree(text *out, const profile_snapshot *profile, const report_style *style);
void print_flat(text *out, const profile_snapshot *profile, const report_style *style);
void print_transfers(text *out, const profile_snapshot *profile, const report_style *style);
void print_activities(text *out, const profile_snapshot *profile, const report_style *style);
void print_activity_totals(text *out, const profile_snapshot *profile, const report_style *style);

#endif
