/* Running every rule on a profile, and sorting the findings. */
#include "profile/report/rules.h"

#include <inttypes.h>
#include <stdlib.h>

/* The finder of loops decides. Where it names no timed region, the regions' own figures have to. */
static size_t find_loop_region(const profile_snapshot *profile)
{
    const region_rows *rows = &profile->regions;
    const char *name = profile->transfers.step.name;
    size_t found = rows->count;
    for (size_t i = 0; name && i < rows->count; i++)
        if (strcmp(name_of(&rows->items[i]), name) == 0 &&
            (found == rows->count || rows->items[i].calls > rows->items[found].calls))
            found = i;
    return found < rows->count ? found : region_rows_find_loop(rows);
}

void findings_describe_step(text *out, const profile_snapshot *profile)
{
    step_summary step = profile->transfers.step;
    size_t loop = find_loop_region(profile);
    if (step.steps == 0 && loop < profile->regions.count) {
        const region_row *row = &profile->regions.items[loop];
        step = (step_summary){.steps = calls_on_a_rank(row), .name = name_of(row)};
    }
    if (step.steps == 0)
        return;
    text_add(out, "The time loop has %" PRIu64 " step%s", step.steps, plural(step.steps));
    if (step.name)
        text_add(out, ", each a call of \"%.100s\"", short_name(step.name).string);
    else if (step.site)
        text_add(out, ", each a pass through %s", label_site(step.site).string);
    text_add(out, ".");
}

static void find_siblings(search *in)
{
    enum { MAX_SIBLINGS = 64 };
    for (size_t i = 0; in->loop && i < in->profile->regions.count && in->siblings.count < MAX_SIBLINGS; i++) {
        const region_row *row = &in->profile->regions.items[i];
        if (row->path->parent == in->loop->path->parent && !row_is_of_library(row) &&
            calls_on_a_rank(row) >= nearly_all(calls_on_a_rank(in->loop)))
            in->failed |= !LIST_ADD(&in->siblings, row);
    }
}

static void find_kokkos_kernels(search *in)
{
    for (const region_row *row = in->profile->regions.items; row < LIST_END(&in->profile->regions); row++) {
        if (!row_has_tag(row, "kokkos.kernel"))
            continue;
        uint64_t key = hash_string(0, name_of(row));
        const region_row **known = HASH_MAP_FIND_NUMBER(&in->kokkos_kernels, key);
        if (!known && (known = HASH_MAP_ADD_NUMBER(&in->kokkos_kernels, key)))
            *known = row;
        in->failed |= !known;
    }
}

ferry_status findings_find(finding_list *out, const profile_snapshot *profile)
{
    static finding_rule *const rules[] = {errors_of_program,
                                          transfers_by_line,
                                          managed_back_and_forth,
                                          idle_device,
                                          launch_bound,
                                          longest_kernels,
                                          allocation_or_compilation,
                                          synchronising_timer,
                                          imbalance,
                                          waiting_for_messages,
                                          needless_waits};
    const region_rows *rows = &profile->regions;
    search in = {.profile = profile, .found = out};
    size_t loop = find_loop_region(profile);
    if (loop < rows->count) {
        in.loop = &rows->items[loop];
        in.loop_end = rows->items + region_rows_end(rows, loop);
    }
    find_siblings(&in);
    find_kokkos_kernels(&in);
    advice_prepare(&in);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](&in);
    free(in.siblings.items);
    hash_map_free(&in.kokkos_kernels);
    hash_map_free(&in.repeated_copies);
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
    if (!findings_have_device(profile) && profile->transfers.host_only)
        return "The run used no device, and so had no transfers to judge: run with --backend sim.";
    if (!findings_have_device(profile))
        return "The run used no device, and so had no transfers to judge.";
    if (profile->regions.count == 0 && profile->transfers.rows.count > 0 && !profile->transfers.has_steps)
        return "No region was timed, so the time loop is unknown: mark the step, and run with --enable-tag "
               "'*'.";
    return NULL;
}
