/* Reports. They read a snapshot, and never the profiler's or the ledger's live state. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "ledger/ledger.h"
#include "profile/snapshot.h"

#include <ferry/profile.h>

typedef struct {
    region_rows regions;
    ledger_view transfers;
    uint64_t wall_ns;
    bool on_device;
    bool regions_wait; /* FERRY_SYNC_END is set */
    text notes;        /* whole lines, escaped for a terminal */
} profile_snapshot;

ferry_status profile_take(profile_snapshot *out);
void profile_free(profile_snapshot *profile);

void report_text(text *out, const profile_snapshot *profile, ferry_output output);

/** The saved profile. `run` names the `ferry run` that it belongs to, or is NULL. */
void report_json(text *out, const profile_snapshot *profile, const char *run);

/** Whether the file at `path` is a profile of that run. */
bool report_is_of_run(const char *path, const char *run);

/** Replace %p, %r and %% in a path. */
ferry_status path_expand(text *out, const char *pattern);

#endif
