/* Freeing a snapshot, and what it says of its device. */
#include "profile/report/snapshot.h"

#include "base/backends.h"

void profile_free(profile_snapshot *profile)
{
    free(profile->regions.items);
    ledger_snapshot_free(&profile->transfers);
    activity_snapshot_free(&profile->activities);
    text_free(&profile->placement);
    text_free(&profile->notes);
    text_free(&profile->unseen);
    free(profile->errors.items);
    free(profile->waits.items);
}

bool has_gpu_times(const profile_snapshot *profile)
{
    const backend *timed = backend_named(profile->device);
    return timed && timed->is_gpu;
}
