#include "process/profile.h"

#include "base/file.h"
#include "base/notes.h"
#include "observe/observer.h"
#include "observe/sources.h"
#include "placement/placement.h"
#include "queue/device_time.h"
#include "region/stack.h"

#include <inttypes.h>
#include <stdlib.h>

struct ferry_profile {
    profile_snapshot snapshot;
};

static void describe_losses(profile_snapshot *profile, uint64_t untimed)
{
    text *notes = &profile->notes;
    if (untimed)
        text_add(notes,
                 "%" PRIu64
                 " launches have no device time: the run or the device ended, or too many were queued.\n",
                 untimed);
    if (profile->activities.dropped)
        text_add(notes, "CUPTI dropped %" PRIu64 " records, so the activities' totals are too low.\n",
                 profile->activities.dropped);
    if (profile->events.dropped)
        text_add(notes,
                 "The trace kept %" PRIu64 " of %" PRIu64 " events and dropped %" PRIu64
                 "; the totals here are exact.\n"
                 "Turn fewer tags on, or raise --trace-limit.\n",
                 profile->events.kept, profile->events.kept + profile->events.dropped,
                 profile->events.dropped);
    if (profile->regions.count > 0 && path_sum_outside(SUM_DEVICE_NS))
        text_add(notes, "%s of the device's time was queued outside every region that was on.\n",
                 label_duration(path_sum_outside(SUM_DEVICE_NS)).string);
    if (profile->wall_ns == 0)
        text_add(notes, "The range of --profile range never began.\n");
}

ferry_status profile_take(profile_snapshot *out)
{
    *out = (profile_snapshot){.wall_ns = profile_recorded_ns(),
                              .origin_ns = clock_origin_ns(),
                              .on_device = ledger_saw_device(),
                              .regions_wait = region_flags() & FERRY_SYNC_END,
                              .place = job_position_get(),
                              .ranks = 1};
    timeline_summary stamped = timelines_collect(true);
    watch_collect(&out->notes);
    (void)snprintf(out->device, sizeof out->device, "%s",
                   observer_saw_device() ? "cuda"
                   : stamped.backend     ? stamped.backend
                                         : "");
    out->copy_rate = stamped.copy_rate;
    TRY(regions_snapshot(&out->regions));
    for (size_t i = 0; i < out->regions.count;
         i++) /* open regions have gone on while the device was waited for */
        if (out->regions.items[i].unfinished)
            out->wall_ns = profile_recorded_ns();
    TRY(activities_snapshot(&out->activities));
    out->events = events_count();
    describe_placement(&out->placement);
    describe_notes(&out->notes);
    describe_losses(out, stamped.untimed);
    describe_region_mistakes(&out->notes);
    describe_unmatched_tags(&out->notes);
    return ledger_take_snapshot(&out->transfers, NULL);
}

void profile_collect(void)
{
    SCOPED_TEXT(unused);
    (void)timelines_collect(false);
    watch_collect(&unused);
}

ferry_status ferry_profile_reset(void)
{
    profile_collect();
    ledger_reset();
    activities_reset();
    return threads_reset();
}

ferry_status ferry_profile_print(FILE *to, ferry_output output)
{
    REQUIRE((unsigned)output <= FERRY_OUTPUT_NONE, "%d is not a ferry_output", (int)output);
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(profile_take(&profile));
    SCOPED_TEXT(out);
    report_style style = report_style_of(output);
    report_text(&out, &profile, &profile, &style);
    return text_write(&out, to);
}

ferry_status ferry_profile_save(const char *pattern)
{
    SCOPED_TEXT(path);
    TRY(pattern_check(pattern));
    TRY(path_expand(&path, pattern));
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(profile_take(&profile));
    SCOPED_TEXT(out);
    report_json(&out, &profile, NULL);
    return file_replace(text_string(&path), &out);
}

ferry_status ferry_profile_take(ferry_profile **out)
{
    REQUIRE(out, "the place for the profile is NULL");
    *out = malloc(sizeof **out);
    REQUIRE_MEMORY(*out);
    ferry_status status = profile_take(&(*out)->snapshot);
    if (status != FERRY_OK) {
        ferry_profile_free(*out);
        *out = NULL;
    }
    return status;
}

void ferry_profile_free(ferry_profile *profile)
{
    if (profile)
        profile_free(&profile->snapshot);
    free(profile);
}

size_t ferry_profile_rows(const ferry_profile *profile)
{
    return profile ? profile->snapshot.regions.count : 0;
}

ferry_status ferry_profile_row(ferry_region_row *out, const ferry_profile *profile, size_t index)
{
    REQUIRE(profile, "the profile is NULL");
    REQUIRE(index < ferry_profile_rows(profile), "there is no row %zu: the profile has %zu", index,
            ferry_profile_rows(profile));
    const region_row *row = &profile->snapshot.regions.items[index];
    ferry_region_row result = {0,
                               row->path->region->name,
                               row->tag,
                               row->path->depth,
                               row->calls,
                               1e-9 * (double)row->total_ns,
                               1e-9 * (double)row->self_ns,
                               has_device_times(&profile->snapshot) ? 1e-9 * (double)row->sums[SUM_DEVICE_NS]
                                                                    : NAN};
    return versioned_struct_write(out, &result, sizeof result);
}
