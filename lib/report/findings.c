/* Finding a profile's time loop, running every rule on it, and sorting the findings. */
#include "report/findings.h"

#include <stdlib.h>

/* The time loop is the outermost repeated region with the most work. Waiting does not count as work, or the
 * region that downloads the results would pass for the loop. */
static void find_loop(search *in)
{
    const region_rows *rows = &in->profile->regions;
    uint64_t max_work = 0;
    for (size_t i = 0; i < rows->count;) {
        const region_row *row = &rows->items[i];
        if (row_has_tag(row, "ferry") || row->calls / LOOP_CALLS < (row->threads ? row->threads : 1)) {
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
        if (row->path->parent == in->loop->path->parent &&
            calls_on_a_rank(row) >= nearly_all(calls_on_a_rank(in->loop)))
            in->failed |= !LIST_ADD(&in->beside, row->path);
    }
}

static int compare_findings(const void *left, const void *right)
{
    const finding *a = left, *b = right;
    if (a->is_error || b->is_error)
        return a->is_error != b->is_error ? b->is_error - a->is_error
                                          : strcmp(text_string(&a->evidence), text_string(&b->evidence));
    return a->is_problem != b->is_problem ? b->is_problem - a->is_problem : (a->ns < b->ns) - (a->ns > b->ns);
}

ferry_status findings_find(finding_list *out, const profile_snapshot *profile)
{
    search in = {.profile = profile, .found = out};
    find_loop(&in);
    find_beside(&in);
    for (finding_rule *const *rule = finding_rules; *rule; rule++)
        (*rule)(&in);
    free(in.beside.items);
    if (out->count > 0)
        qsort(out->items, out->count, sizeof *out->items, compare_findings);
    REQUIRE_MEMORY(!in.failed);
    return FERRY_OK;
}

size_t findings_problems(const finding_list *found)
{
    size_t count = 0;
    while (count < found->count && found->items[count].is_problem)
        count++;
    return count;
}

const char *findings_doubt(const profile_snapshot *profile)
{
    if (profile->unseen.bytes.count > 0)
        return "It did not see the whole run: the notes say what is missing.";
    if (profile->missing > 0)
        return "The profiles of some ranks are missing.";
    bool has_device = profile->on_device || has_device_times(profile);
    for (size_t i = 0; i < profile->transfers.rows.count; i++)
        has_device |= profile->transfers.rows.items[i].kind != FERRY_HOST_COPY;
    if (!has_device)
        return "The run used no device, and so had no transfers to judge: run with --backend sim.";
    if (profile->regions.count == 0 && profile->transfers.rows.count > 0)
        return "No region was timed, so the time loop is unknown: mark the step, and run with --enable-tag "
               "'*'.";
    return NULL;
}

void findings_free(finding_list *found)
{
    for (size_t i = 0; i < found->count; i++)
        text_free(&found->items[i].evidence);
    free(found->items);
}
