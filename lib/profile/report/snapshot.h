/* A profile at one moment, as a value: the process takes one of itself, and the command reads one from saved
 * files. Every report is a function of a snapshot, and reads no live state. */
#ifndef PROFILE_REPORT_SNAPSHOT_H
#define PROFILE_REPORT_SNAPSHOT_H

#include "base/job.h"
#include "base/text.h"
#include "profile/ledger/entry.h"
#include "profile/ledger/program_error.h"
#include "profile/ledger/wait_verdict.h"
#include "profile/region/trace_buffer.h"
#include "profile/report/activity.h"
#include "profile/report/origin.h"
#include "profile/report/region_rows.h"

/** When the profiles of several ranks are merged, every figure is their sum. */
typedef struct {
    region_rows regions;
    ledger_snapshot transfers;
    activity_snapshot activities;
    event_counts events;
    file_origin source; /* of a merged profile, that of the first file */
    uint64_t wall_ns;
    uint64_t origin_ns; /* from which activities' starts count */
    char device[16];    /* the backend whose device times were taken, or "" */
    uint64_t copy_rate; /* of that device, in bytes per second; 0 if unknown */
    bool on_device;
    bool on_sim;        /* that device was simulated, so the host's times are not those of a run on a GPU */
    bool has_aware_mpi; /* Ferry gave MPI device memory */
    bool regions_wait;  /* FERRY_SYNC_END was set */
    job_position place; /* of one process */
    uint64_t ranks;     /* the number merged; 1 for one process */
    uint64_t missing;   /* the ranks of the job whose profiles were not merged */
    text placement;     /* these two are whole lines, escaped for a terminal */
    text notes;
    text unseen; /* such lines too: what Ferry could not see or count */
    program_errors errors;
    wait_verdicts waits;
} profile_snapshot;

void profile_free(profile_snapshot *profile);

/** If the order of events was not kept, fill in the transfers' steps from their counts, so that the rules of
 * the findings need not know. For one process, whose regions are a tree. In step_estimate.c. */
ferry_status profile_estimate_steps(profile_snapshot *profile);

static inline bool has_device_times(const profile_snapshot *profile)
{
    return profile->device[0] != '\0';
}

/** On sim, a region's time is that of a CPU which runs the kernels too, and says little about a GPU. */
static inline bool has_only_cpu_times(const profile_snapshot *profile)
{
    return profile->on_sim && !has_device_times(profile);
}

/** Whether the device times are those of a GPU, which works while the host does. */
bool has_gpu_times(const profile_snapshot *profile);

#endif
