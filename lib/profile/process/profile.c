/* Taking a snapshot of this process's profile, and the public calls that print, save, read and reset it. */
#include "profile/process/profile.h"

#include "base/notes.h"
#include "base/output.h"
#include "base/path_pattern.h"
#include "base/versioned_struct.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/forked.h"
#include "profile/observe/activity_log.h"
#include "profile/observe/observer.h"
#include "profile/observe/sources.h"
#include "profile/process/parts.h"
#include "profile/process/region_snapshot.h"
#include "profile/region/stack.h"
#include "profile/transfer/counters.h"

#include <inttypes.h>
#include <math.h>

struct ferry_profile {
    profile_snapshot snapshot;
};

static void describe_losses(profile_snapshot *profile)
{
    text *notes = &profile->notes;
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

static void collect_from_parts(void)
{
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        if (part->collect)
            part->collect();
}

ferry_status profile_take(profile_snapshot *out)
{
    *out = (profile_snapshot){.wall_ns = profile_recorded_ns(),
                              .origin_ns = clock_origin_ns(),
                              .on_device = ledger_saw_device(),
                              .on_sim = ledger_saw_simulator(),
                              .has_aware_mpi = ledger_saw_aware_mpi(),
                              .regions_wait = region_flags() & FERRY_SYNC_END,
                              .place = job_position_get(),
                              .source = origin_of_process(),
                              .ranks = 1};
    collect_from_parts();
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        if (part->describe)
            part->describe(out);
    sources_flush(&out->notes);
    if (observer_timed_backend())
        (void)snprintf(out->device, sizeof out->device, "%s", observer_timed_backend()->name);
    TRY(regions_snapshot(&out->regions));
    TRY(out->on_device && !out->on_sim ? regions_set_loading_apart(&out->regions) : FERRY_OK);
    /* Open regions kept running during the wait for the device, so the wall time must cover it too. */
    for (size_t i = 0; i < out->regions.count; i++)
        if (out->regions.items[i].unfinished)
            out->wall_ns = profile_recorded_ns();
    TRY(activities_snapshot(&out->activities));
    out->events = events_count();
    describe_notes(&out->notes);
    TRY(program_errors_of_process(&out->errors));
    describe_blind_spots(&out->unseen);
    describe_losses(out);
    describe_region_mistakes(&out->notes);
    describe_unmatched_tags(&out->notes);
    TRY(ledger_take_snapshot(&out->transfers, NULL));
    return profile_estimate_steps(out);
}

void profile_collect(void)
{
    SCOPED_TEXT(unused);
    collect_from_parts();
    sources_flush(&unused);
}

ferry_status ferry_profile_reset(void)
{
    profile_collect();
    ledger_reset();
    forked_reset();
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
    return output_write(text_string(&path), OUTPUT_PROFILE, &out);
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
    ferry_region_row result = {
        .name = row->path->region->name,
        .tag = row->tag,
        .depth = row->path->depth,
        .calls = row->calls,
        .total = 1e-9 * (double)row->total_ns,
        .self = 1e-9 * (double)row->self_ns,
        .device = has_device_times(&profile->snapshot) ? 1e-9 * (double)row->sums[SUM_DEVICE_NS] : NAN};
    return versioned_struct_write(out, &result, sizeof result);
}
