/* Deciding whether Ferry saw enough of a run to pass it, and printing the verdict. */
#include "profile/check/run_verdict.h"

#include "base/job.h"
#include "base/notes.h"
#include "base/settings.h"
#include "profile/check/budget_excess.h"
#include "profile/check/budget_record.h"
#include "profile/check/budget_records.h"
#include "profile/check/dump_verdict.h"
#include "profile/check/github.h"
#include "profile/check/guard_rule.h"
#include "profile/check/job_vote.h"
#include "profile/check/loop_verdict.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/hazard_coverage.h"

#include <inttypes.h>

typedef enum {
    SAW_DEVICE,
    SAW_IDLE_RANK, /* a rank of a job that left the devices to the other ranks */
    SAW_NOTHING,
} device_use;

/* `check` is a word that keeps the budget's vote among the ranks apart from the guards'. */
static device_use describe_device_use(text *why, const journal *shared, const char *check)
{
    bool has_device = journal_has(shared, MARK_DEVICE), is_rank = has_other_ranks(job_position_get());
    bool may_others_have_device = is_rank && job_vote_device_used(check, has_device);
    if (has_device)
        return SAW_DEVICE;
    if (!journal_has(shared, MARK_LOADED)) {
        text_add(why, "ferry: no process of the run loaded Ferry or started CUDA: link Ferry, build with "
                      "ferry-nvcc, or run on a GPU\n");
        return SAW_NOTHING;
    }
    if (may_others_have_device && !journal_has(shared, MARK_HOST_DEFAULT))
        return SAW_IDLE_RANK;
    if (is_rank && !may_others_have_device)
        text_add(why, "ferry: no rank used a device, as far as this one can tell. If it is meant to use "
                      "none, run it without the check\n");
    if (journal_has(shared, MARK_BACKEND))
        text_add(why, "ferry: no process used a device. The host backend has no transfers, so run with "
                      "--backend sim\n");
    else
        text_add(
            why,
            "ferry: no process used a device, and CUDA never started: build with ferry-nvcc, or run on a "
            "machine with a GPU and its driver\n");
    return SAW_NOTHING;
}

/* What Ferry missed of the run. */
static void describe_blind_spots_of(text *why, const journal *shared)
{
    FOR_RECORDS(text_record, spot, shared, RECORD_BLIND_SPOT)
        text_add_line(why, "ferry: %s", spot->string);
    if (journal_has(shared, MARK_INCOMPLETE))
        text_add(why, "ferry: " RECORDS_LOST_FORMAT "\n", JOURNAL_BYTES >> 20);
}

/* Adds the errors to `found`, and a line for each to `out`. `accepted` is a budget's, or NULL for another
 * check. */
static void describe_errors(text *out, program_errors *found, const journal *shared,
                            const accepted_hazards *accepted)
{
    out->failed |= program_errors_of_run(found, shared) != FERRY_OK;
    size_t known = accepted ? accepted_remove(found, accepted) : 0;
    if (known > 0)
        print_message("the budget accepts %zu hazard%s of this run", known, plural(known));
    for (const program_error *error = found->items; error < LIST_END(found); error++) {
        text_add_line(out, "ferry: %s", error->message);
        if (accepted)
            accepted_suggest(out, error);
    }
}

static bool is_empty(const text *lines)
{
    return lines->bytes.count == 0 && !lines->failed;
}

static bool write_recorded(const journal *shared, const char *path, const budget_failure *found)
{
    if (!is_empty(&found->causes))
        print_message("%s was not written, because the program has an error", path);
    else if (!is_empty(&found->why_not))
        print_message("%s was not written, because Ferry did not see the whole run", path);
    else if (budget_record(path, shared) != FERRY_OK)
        print_message("%s was not written: %s", path, ferry_last_error());
    else
        return true;
    return false;
}

static void print_verdict(const char *path, const char *verdict, const char *remark, bool is_failure)
{
    job_position job = job_position_get();
    if (!has_other_ranks(job))
        print_message("the budget %s %s%s", path, verdict, remark);
    else if (is_failure || job.rank == 0)
        print_message("the budget %s %s on rank %" PRId64 "%s", path, verdict, job.rank, remark);
}

static void failure_free(budget_failure *found)
{
    free(found->suspects.items);
    free(found->errors.items);
    text_free(&found->causes);
    text_free(&found->why_not);
    text_free(&found->notes);
}

static const char *verdict_on(const budget_failure *found, device_use seen)
{
    if (found->errors.count > 0)
        return "FAILED: the program has an error";
    if (!is_empty(&found->causes))
        return "FAILED";
    if (!is_empty(&found->why_not))
        return "FAILED: it could not be checked";
    return seen == SAW_IDLE_RANK ? "holds, since no device was used" : "holds";
}

/* `missed` gets the loops that the run never reached. */
static ferry_status describe_excess(budget_failure *found, text *missed, const budget *limits,
                                    const journal *shared)
{
    size_t length_before = found->causes.bytes.count;
    if (budget_limits_loops(limits))
        TRY(loops_judge(found, missed, limits, shared));
    TRY(budget_describe_excess(&found->causes, &found->suspects, limits, shared));
    if (found->causes.bytes.count > length_before)
        budget_describe_other_conditions(&found->causes, limits, shared, false);
    return FERRY_OK;
}

static void describe_unchecked(text *why_not, const text *missed, const budget *limits, const journal *shared)
{
    text_add(why_not, "%s", text_string(missed));
    why_not->failed |= missed->failed || budget_describe_unchecked(why_not, limits, shared) != FERRY_OK;
    budget_describe_other_conditions(why_not, limits, shared, true);
}

/* What a budget that holds does not vouch for. */
static void describe_coverage(text *out, const budget *limits, const journal *shared)
{
    hazard_coverage_describe(out, shared);
    if (condition_of_run(shared, CONDITION_PINNED_TRAFFIC) == PINNED_TRAFFIC_UNSEEN &&
        limits->conditions[CONDITION_PINNED_TRAFFIC] != PINNED_TRAFFIC_UNSEEN)
        text_add(out, "; kernels' traffic to pinned memory was not seen");
}

static bool budget_conclude(const journal *shared, const budget *limits, const char *path,
                            bool program_failed)
{
    SCOPED(failure_free) budget_failure found = {0};
    SCOPED_TEXT(missed);
    device_use seen = describe_device_use(&found.why_not, shared, "budget");
    SCOPED(budget_free) budget previous = {0};
    if (!limits) /* if that fails, so does the recording */
        (void)budget_read_previous(&previous, path);
    describe_errors(&found.causes, &found.errors, shared, limits ? &limits->accepted : &previous.accepted);
    /* Without a device the copies are the host's own, and listing them would hide the real cause. */
    if (limits && seen != SAW_NOTHING && describe_excess(&found, &missed, limits, shared) != FERRY_OK)
        text_add(&found.why_not, "ferry: %s\n", ferry_last_error());
    (void)text_write(&found.causes, stderr);
    if (program_failed && (!limits || is_empty(&found.causes))) {
        print_message("the program failed, so %s was not %s", path, limits ? "judged" : "written");
        return false;
    }
    if (program_failed) {
        text_clear(&found.why_not);
    } else {
        describe_blind_spots_of(&found.why_not, shared);
        if (limits && seen == SAW_DEVICE)
            describe_unchecked(&found.why_not, &missed, limits, shared);
    }
    (void)text_write(&found.why_not, stderr);
    if (!limits)
        return write_recorded(shared, path, &found);
    bool holds = is_empty(&found.causes) && is_empty(&found.why_not);
    if (!holds)
        github_report_failure(path, &found);
    else if (job_position_get().rank == 0)
        (void)text_write(&found.notes, stderr);
    SCOPED_TEXT(coverage);
    if (holds)
        describe_coverage(&coverage, limits, shared);
    print_verdict(path, verdict_on(&found, seen), text_string(&coverage), !holds);
    return holds;
}

static void describe_idle_guards(text *why, const journal *shared)
{
    SCOPED(list_free) guard_list guards = {0};
    why->failed |= guard_rules_parse(&guards, setting_text(SETTING_GUARD)) != FERRY_OK;
    for (const guard *rule = guards.items; rule < LIST_END(&guards); rule++) {
        bool ran = false;
        FOR_RECORDS(text_record, region, shared, RECORD_GUARD)
            ran |= strcmp(region->string, rule->region) == 0;
        if (!ran)
            text_add_line(why, "ferry: the guarded region \"%s\" never ran", rule->region);
    }
}

/* Print the run's errors, and then `why_not` with whatever else Ferry missed. Returns why the check fails for
 * those, or NULL. */
static const char *print_causes(text *why_not, const journal *shared)
{
    SCOPED(list_free) program_errors errors = {0};
    SCOPED_TEXT(lines);
    describe_errors(&lines, &errors, shared, NULL);
    describe_blind_spots_of(why_not, shared);
    (void)text_write(&lines, stderr);
    (void)text_write(why_not, stderr);
    if (!is_empty(&lines))
        return "the program has an error";
    return is_empty(why_not) ? NULL : "the run could not be checked";
}

/* Returns whether any worker thread made a forbidden transfer. */
static bool print_workers_transfers(const journal *shared)
{
    note_list sentences = {0};
    FOR_RECORDS(worker_record, record, shared, RECORD_WORKER)
        if (!record->is_withdrawn && note_list_add(&sentences, record->sentence))
            print_message("%s", record->sentence);
    text_free(&sentences.lines);
    return sentences.count > 0;
}

static bool guards_conclude(const journal *shared, bool program_failed)
{
    SCOPED_TEXT(why_not);
    if (describe_device_use(&why_not, shared, "guards") != SAW_IDLE_RANK && journal_has(shared, MARK_LOADED))
        describe_idle_guards(&why_not, shared);
    const char *failure = print_causes(&why_not, shared);
    if (print_workers_transfers(shared) || journal_has(shared, MARK_REFUSED))
        failure = "the program made a forbidden transfer, and went on";
    if (failure && !program_failed)
        print_message("the guards FAILED: %s", failure);
    return !failure && !program_failed;
}

static bool races_conclude(const journal *shared, bool program_failed)
{
    SCOPED_TEXT(why_not);
    if (!journal_has(shared, MARK_SIM))
        text_add(&why_not, "ferry: only sim sees races: %sbuild with ferry-nvcc\n",
                 journal_has(shared, MARK_BACKEND) ? "run with --backend sim, or " : "");
    const char *failure = print_causes(&why_not, shared);
    if (failure && !program_failed)
        print_message("--fail-on-race FAILED: %s", failure);
    return !failure && !program_failed;
}

bool checks_conclude(const budget *limits, const char *budget_file, bool program_failed)
{
    bool passes = !gives_verdict(CHECK_DUMPS) || program_failed || dumps_conclude(check_journal(CHECK_DUMPS));
    passes &= !gives_verdict(CHECK_RACES) || races_conclude(check_journal(CHECK_RACES), program_failed);
    passes &= !gives_verdict(CHECK_GUARDS) || guards_conclude(check_journal(CHECK_GUARDS), program_failed);
    passes &= !gives_verdict(CHECK_BUDGET) ||
              budget_conclude(check_journal(CHECK_BUDGET), limits, budget_file, program_failed);
    return passes;
}
