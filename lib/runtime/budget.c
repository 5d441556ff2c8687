#include "runtime/budget.h"

#include "base/file.h"
#include "base/settings.h"
#include "ledger/verdict.h"

#include <stdlib.h>
#include <unistd.h>

static text path;
static bool checks;

static void mark_failure(void)
{
    const char *folder = getenv(OUTCOMES_VARIABLE);
    if (folder)
        (void)outcome_leave(&(budget_outcome){.failed = true, .saw_device = true}, folder);
}

static ferry_status start(void)
{
    const char *checked = setting_text(SETTING_BUDGET), *written = setting_text(SETTING_WRITE_BUDGET);
    REQUIRE(!checked || !written, "set FERRY_BUDGET or FERRY_WRITE_BUDGET, not both");
    checks = checked != NULL;
    if (checked) {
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

void budget_run_start(void)
{
    if (start() == FERRY_OK)
        return;
    complain("%s", ferry_last_error());
    _exit(EXIT_OVER_BUDGET);
}

bool budget_run_finish(int exit_status, bool is_child)
{
    if (path.bytes.count == 0)
        return true;
    SCOPED(outcome_free) budget_outcome found = {0};
    outcome_take(&found);
    const char *folder = getenv(OUTCOMES_VARIABLE);
    if (folder && outcome_leave(&found, folder) == FERRY_OK)
        return true;
    if (folder) {
        complain("the budget's outcome did not reach `ferry run`: %s", ferry_last_error());
        return false;
    }
    if (is_child || exit_status != 0)
        return !found.failed;
    return outcome_conclude(&found, checks ? budget_in_force() : NULL, text_string(&path));
}
