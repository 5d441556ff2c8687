/* Finding a profile's time loop, running every rule on it, and sorting the findings. */
#include "profile/report/rules.h"

#include <stdlib.h>

/* The time loop is the outermost repeated region with the most work. Waiting does not count as work, or the
 * region that downloads the results would pass for the loop. */
static void find_loop(search *in)
{
    const region_rows *rows = &in->profile->regions;
    uint64_t max_work = 0;
    for (size_t i = 0; i < rows->count;) {
        const region_row *row = &rows->items[i];
        if (row_is_of_library(row)) {
            i = region_rows_end(rows, i);
            continue;
        }
        if (row_has_tag(row, "ferry") || row->calls / LOOP_STEPS < (row->threads ? row->threads : 1)) {
            i++;
            continue;
        }
        uint64_t work = row->total_ns - waiting_inside(rows, i) + row->sums[SUM_DEVICE_NS];
        i = region_rows_end(rows, i);
        if (!in->loop || work > max_work) {
            max_work = work;
            in->loop = row;
            in->loop_end = rows->items + i;
        }
    }
}

static void find_beside(search *in)
{
    enum { MAX_SIBLINGS = 64 };
    for (size_t i = 0; in->loop && i < in->profile->regions.count && in->beside.count < MAX_SIBLINGS; i++) {
        const region_row *row = &in->profile->regions.items[i];
        if (row->path->parent == in->loop->path->parent && !row_is_of_library(row) &&
            calls_on_a_rank(row) >= nearly_all(calls_on_a_rank(in->loop)))
            in->failed |= !LIST_ADD(&in->beside, row);
    }
}

ferry_status findings_find(finding_list *out, const profile_snapshot *profile)
{
    static finding_rule *const rules[] = {
        errors_of_program, transfers_by_line,         managed_back_and_forth, idle_device, launch_bound,
        longest_kernels,   allocation_or_compilation, synchronising_timer,    imbalance};
    search in = {.profile = profile, .found = out};
    find_loop(&in);
    find_beside(&in);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&in);
    free(in.beside.items);
    findings_keep_first(out, MAX_FINDINGS_KEPT);
    REQUIRE_MEMORY(!in.failed);
    return FERRY_OK;
}

bool findings_have_device(const profile_snapshot *profile)
{
    bool has_device = profile->on_device || has_device_times(profile);
    for (size_t i = 0; i < profile->transfers.rows.count; i++)
        has_device |= profile->transfers.rows.items[i].kind != FERRY_HOST_COPY;
    return has_device;
}

const char *findings_doubt(const profile_snapshot *profile)
{
    if (profile->unseen.bytes.count > 0)
        return "It did not see the whole run: the notes say what is missing.";
    if (profile->missing > 0)
        return "The profiles of some ranks are missing.";
    if (!findings_have_device(profile))
        return "The run used no device, and so had no transfers to judge: run with --backend sim.";
    if (profile->regions.count == 0 && profile->transfers.rows.count > 0 && !profile->transfers.has_steps)
        return "No region was timed, so the time loop is unknown: mark the step, and run with --enable-tag "
               "'*'.";
    return NULL;
}
