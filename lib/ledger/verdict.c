/* Deciding whether Ferry saw enough of a run to pass it, and printing the verdict. */
#include "ledger/verdict.h"

#include "base/job.h"
#include "base/settings.h"
#include "ledger/budget_verdict.h"
#include "ledger/github.h"
#include "ledger/guard_rule.h"
#include "ledger/rank_roll.h"

#include <inttypes.h>

typedef enum {
    SAW_DEVICE,
    SAW_IDLE_RANK, /* a rank of a job that left the devices to the other ranks */
    SAW_NOTHING,
} sighting;

/* `check` is a word that keeps the budget's roll of ranks apart from the guards'. */
static sighting describe_sighting(text *why, const journal *shared, const char *check)
{
    bool has_device = journal_has(shared, MARK_DEVICE), is_rank = has_other_ranks(job_position_get());
    bool may_job_have_device = !is_rank || rank_roll_sign(check, has_device);
    if (has_device)
        return SAW_DEVICE;
    if (!journal_has(shared, MARK_LOADED))
        text_add(why,
                 "ferry: no process of the run loaded Ferry or started CUDA: link Ferry, or run on a GPU\n");
    else if (!is_rank || journal_has(shared, MARK_HOST_DEFAULT) || !may_job_have_device)
        text_add(why,
                 "ferry: no %s used a device. The host backend has no transfers, so run with --backend sim\n",
                 may_job_have_device ? "process" : "rank");
    else
        return SAW_IDLE_RANK;
    return SAW_NOTHING;
}

static void describe_blind_spots_of(text *out, const journal *shared, const char *prefix)
{
    FOR_RECORDS(text_record, spot, shared, RECORD_BLIND_SPOT) {
        text_add(out, "ferry: %s", prefix);
        text_add_terminal(out, spot->string);
        text_add(out, "\n");
    }
}

static void describe_lost_records(text *why, const journal *shared)
{
    if (journal_has(shared, MARK_INCOMPLETE))
        text_add(
            why,
            "ferry: records were lost: the memory, the temporary folder or the %d MiB for them ran out\n",
            JOURNAL_BYTES >> 20);
}

static bool is_empty(const text *lines)
{
    return lines->bytes.count == 0 && !lines->failed;
}

static bool write_recorded(const journal *shared, const char *path, const text *why_not)
{
    SCOPED(budget_free) budget recorded = {0};
    if (!is_empty(why_not))
        print_message("%s was not written, because Ferry did not see the whole run", path);
    else if (budget_infer(&recorded, shared, setting_text(SETTING_STEP)) != FERRY_OK ||
             budget_write(&recorded, path) != FERRY_OK)
        print_message("%s was not written: %s", path, ferry_last_error());
    else {
        if (job_position_get().rank == 0)
            print_message("wrote the budget %s, %s%s%s (see --step)", path,
                          recorded.step ? "which grows with the calls of \""
                                        : "for a run of this length: no region repeats",
                          recorded.step ? recorded.step : "", recorded.step ? "\"" : "");
        return true;
    }
    return false;
}

static void print_verdict(const char *path, const char *verdict, bool is_news)
{
    job_position job = job_position_get();
    if (!has_other_ranks(job))
        print_message("the budget %s %s", path, verdict);
    else if (is_news || job.rank == 0)
        print_message("the budget %s %s on rank %" PRId64, path, verdict, job.rank);
}

static void suspects_free(const suspect_lines *suspects)
{
    free(suspects->items);
}

bool budget_conclude(const journal *shared, const budget *limits, const char *path, bool program_failed)
{
    SCOPED_TEXT(excess);
    SCOPED_TEXT(why_not);
    SCOPED_TEXT(warnings);
    SCOPED(suspects_free) suspect_lines suspects = {0};
    sighting seen = describe_sighting(&why_not, shared, "budget");
    /* Without a device the copies are the host's own, and listing them would hide the real cause. */
    if (limits && seen != SAW_NOTHING &&
        budget_describe_excess(&excess, &suspects, limits, shared) != FERRY_OK)
        text_add(&why_not, "ferry: %s\n", ferry_last_error());
    (void)text_write(&excess, stderr);
    if (program_failed && is_empty(&excess)) {
        print_message("the program failed, so %s was not %s", path, limits ? "judged" : "written");
        return false;
    }
    if (program_failed) {
        github_report_failure(path, &suspects, &excess, NULL);
        print_verdict(path, "FAILED", true);
        return false;
    }
    /* Version 1 never promised to cover what Ferry cannot count. */
    bool only_warns = limits && limits->version == 1;
    describe_blind_spots_of(only_warns ? &warnings : &why_not, shared, only_warns ? "warning: " : "");
    describe_lost_records(&why_not, shared);
    if (limits && seen == SAW_DEVICE && budget_describe_unchecked(&why_not, limits, shared) != FERRY_OK)
        why_not.failed = true;
    (void)text_write(&warnings, stderr);
    (void)text_write(&why_not, stderr);
    if (!limits)
        return write_recorded(shared, path, &why_not);
    bool holds = is_empty(&excess) && is_empty(&why_not);
    if (!holds)
        github_report_failure(path, &suspects, &excess, &why_not);
    print_verdict(path,
                  !is_empty(&excess)      ? "FAILED"
                  : !holds                ? "FAILED: it could not be checked"
                  : seen == SAW_IDLE_RANK ? "holds, since no device was used"
                                          : "holds",
                  !holds);
    return holds;
}

static void describe_idle_guards(text *why, const journal *shared)
{
    guard_list guards = {0};
    why->failed |= guard_rules_parse(&guards, setting_text(SETTING_GUARD)) != FERRY_OK;
    for (const guard *rule = guards.items; rule < LIST_END(&guards); rule++) {
        bool ran = false;
        FOR_RECORDS(text_record, region, shared, RECORD_GUARD)
            ran |= strcmp(region->string, rule->region) == 0;
        if (ran)
            continue;
        text_add(why, "ferry: the guarded region \"");
        text_add_terminal(why, rule->region);
        text_add(why, "\" never ran\n");
    }
    free(guards.items);
}

bool guards_conclude(const journal *shared, bool program_failed)
{
    SCOPED_TEXT(why_not);
    if (describe_sighting(&why_not, shared, "guards") != SAW_IDLE_RANK && journal_has(shared, MARK_LOADED))
        describe_idle_guards(&why_not, shared);
    describe_blind_spots_of(&why_not, shared, "");
    describe_lost_records(&why_not, shared);
    (void)text_write(&why_not, stderr);
    bool refused = journal_has(shared, MARK_REFUSED);
    if (!program_failed && (refused || !is_empty(&why_not)))
        print_message("the guards FAILED: %s", refused ? "the program made a forbidden transfer, and went on"
                                                       : "they could not be checked");
    return !program_failed && !refused && is_empty(&why_not);
}

bool races_conclude(const journal *shared, bool program_failed)
{
    SCOPED_TEXT(races);
    SCOPED_TEXT(why_not);
    FOR_RECORDS(text_record, race, shared, RECORD_RACE) {
        text_add(&races, "ferry: ");
        text_add_terminal(&races, race->string);
        text_add(&races, "\n");
    }
    if (!journal_has(shared, MARK_SIM))
        text_add(&why_not, "ferry: only sim sees races: run with --backend sim, or build with ferry-nvcc\n");
    describe_blind_spots_of(&why_not, shared, "");
    describe_lost_records(&why_not, shared);
    (void)text_write(&races, stderr);
    (void)text_write(&why_not, stderr);
    bool passes = is_empty(&races) && is_empty(&why_not);
    if (!program_failed && !passes)
        print_message("--fail-on-race FAILED: %s", is_empty(&races)
                                                       ? "it could not be checked"
                                                       : "wait for the copy before the host uses its buffer");
    return passes && !program_failed;
}
