/* Starting the run's checks in this process, and giving their verdicts where no `ferry run` does. */
#include "profile/process/run_checks.h"

#include "base/file.h"
#include "base/settings.h"
#include "profile/check/budget_check.h"
#include "profile/check/guard.h"
#include "profile/check/run_verdict.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

static text budget_file;
static bool is_recording;

static bool is_step(const char *name)
{
    const char *step = setting_text(SETTING_STEP);
    return keeps_history && strcmp(name, step ? step : budget_step(budget_in_force())) == 0;
}

/* A step inside a step is part of it. */
static bool begins_step(const region_info *region)
{
    if (!is_step(region->name))
        return false;
    const region_path *around = region_open_path();
    while (around && strcmp(around->region->name, region->name) != 0)
        around = around->parent;
    return !around;
}

static bool watches(const char *name)
{
    return guards_want(name) || budget_wants(name) || is_step(name);
}

static void watched_begin(const region_info *region)
{
    guards_enter(region);
    budget_enter(region);
    if (begins_step(region))
        history_note_call(KIND_STEP);
}

static void watched_end(const region_info *region)
{
    budget_leave(region);
    guards_leave(region);
}

static void watched_missed(const char *why)
{
    if (checks_need_foreign_copies())
        blind_spot_add("A region that the check follows was lost: %s.", why);
}

const region_watcher checks_watcher = {
    .wants = watches, .begin = watched_begin, .end = watched_end, .missed = watched_missed};

static ferry_status start_budget(void)
{
    const char *checked = setting_text(SETTING_BUDGET), *written = setting_text(SETTING_WRITE_BUDGET);
    REQUIRE(!checked || !written, "set FERRY_BUDGET or FERRY_WRITE_BUDGET, not both");
    is_recording = written != NULL;
    if (written)
        text_add_folder_of(&budget_file, written);
    TRY(budget_path(&budget_file, checked ? checked : written, checked));
    TRY(check_join(CHECK_BUDGET));
    if (checked)
        return budget_start_checking(text_string(&budget_file));
    budget_start_recording(text_string(&budget_file));
    return FERRY_OK;
}

ferry_status checks_start(void)
{
    for (check_id check = CHECK_BUDGET; check <= CHECK_GUARDS; check++)
        if (!check_is_wanted(check))
            check_mark_unobserved(check);
    if (check_is_wanted(CHECK_DUMPS))
        TRY(check_join(CHECK_DUMPS));
    if (check_is_wanted(CHECK_RACES))
        TRY(check_join(CHECK_RACES));
    else
        check_mark_unobserved(CHECK_RACES);
    REQUIRE(!check_is_wanted(CHECK_GUARDS) || guards_configure(setting_text(SETTING_GUARD)) == FERRY_OK,
            "%s: %s", settings[SETTING_GUARD].variable, ferry_last_error());
    return check_is_wanted(CHECK_BUDGET) ? start_budget() : FERRY_OK;
}

bool checks_judge_transfers(void)
{
    return checks_need_foreign_copies() || check_journal(CHECK_RACES);
}

bool checks_finish(bool program_failed)
{
    bool passes =
        checks_conclude(is_recording ? NULL : budget_in_force(), text_string(&budget_file), program_failed);
    checks_remove_files();
    return passes;
}
