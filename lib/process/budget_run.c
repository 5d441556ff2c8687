/* Starting to check or record a budget, as the settings say, and reporting this process's outcome at exit. */
#include "process/budget_run.h"

#include "base/file.h"
#include "base/settings.h"
#include "ledger/budget_check.h"
#include "ledger/outcome.h"
#include "ledger/state.h"

static text path;
static bool checks;

static void mark_failure(void)
{
    outcome_mark(MARK_OVER_BUDGET);
    outcome_mark(MARK_DEVICE);
}

ferry_status budget_run_start(void)
{
    const char *checked = setting_text(SETTING_BUDGET), *written = setting_text(SETTING_WRITE_BUDGET);
    REQUIRE(!checked || !written, "set FERRY_BUDGET or FERRY_WRITE_BUDGET, not both");
    checks = checked != NULL;
    if (checked) {
        TRY(outcome_share());
        TRY(budget_path(&path, checked, true));
        return budget_start_checking(text_string(&path), mark_failure);
    }
    if (written) {
        uint64_t warmup = 1;
        TRY(setting_read(&warmup, SETTING_WARMUP));
        text_add_folder_of(&path, written);
        TRY(budget_path(&path, written, false));
        budget_start_recording(warmup);
    }
    return FERRY_OK;
}

bool budget_run_is_on(void)
{
    return path.bytes.count > 0;
}

/* What this process saw. It prints each excess. */
static void outcome_take(run_outcome *found)
{
    SCOPED_TEXT(report);
    *found = (run_outcome){.marks[MARK_DEVICE] = ledger_saw_device()};
    if (budget_finish(&found->seen, &report) != FERRY_OK) {
        print_message("the budget could not be followed: %s", ferry_last_error());
        found->marks[MARK_OVER_BUDGET] = true;
    }
    found->marks[MARK_OVER_BUDGET] |= report.bytes.count > 0;
    (void)text_write(&report, stderr);
}

bool budget_run_finish(int exit_status, bool is_child)
{
    if (!budget_run_is_on())
        return true;
    SCOPED(outcome_free) run_outcome found = {0};
    outcome_take(&found);
    if (is_supervised(CHECK_BUDGET) && outcome_leave(&found) == FERRY_OK)
        return true;
    if (is_supervised(CHECK_BUDGET)) {
        print_message("the budget's outcome did not reach `ferry run`: %s", ferry_last_error());
        return false;
    }
    if (is_child || exit_status != 0)
        return !found.marks[MARK_OVER_BUDGET];
    found.marks[MARK_OVER_BUDGET] |= outcome_is_marked(MARK_OVER_BUDGET);
    return outcome_conclude(&found, checks ? budget_in_force() : NULL, text_string(&path));
}
