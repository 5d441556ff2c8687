/* Finding each check's journal through the environment. */
#include "profile/ledger/check_journals.h"

#include "base/hash_map.h"
#include "base/site.h"

#include <unistd.h>

const check_description check_descriptions[CHECK_COUNT] = {
    [CHECK_BUDGET] = {"FERRY_INTERNAL_BUDGET_JOURNAL", {SETTING_BUDGET, SETTING_WRITE_BUDGET}},
    [CHECK_GUARDS] = {"FERRY_INTERNAL_GUARD_JOURNAL", {SETTING_GUARD, SETTING_GUARD}},
    [CHECK_OUTPUTS] = {"FERRY_INTERNAL_OUTPUT_JOURNAL", {SETTING_SAVE, SETTING_TRACE}},
    [CHECK_DUMPS] = {"FERRY_INTERNAL_DUMP_JOURNAL", {SETTING_DUMP, SETTING_COMPARE}},
    [CHECK_RACES] = {"FERRY_INTERNAL_RACE_JOURNAL", {SETTING_FAIL_ON_RACE, SETTING_FAIL_ON_RACE}}};

static journal *journals[CHECK_COUNT];
static const char *files[CHECK_COUNT];

bool check_is_wanted(check_id check)
{
    if (check == CHECK_RACES)
        return setting_or(SETTING_FAIL_ON_RACE, false);
    return setting_text(check_descriptions[check].settings[0]) ||
           setting_text(check_descriptions[check].settings[1]);
}

/* Only a budget's records depend on the setting's value. */
static uint64_t subject_of(check_id check)
{
    return check == CHECK_BUDGET && setting_text(SETTING_BUDGET)
               ? hash_string(0, setting_text(SETTING_BUDGET))
               : 0;
}

bool is_supervised(check_id check)
{
    return journals[check] ? !gives_verdict(check) : getenv(check_descriptions[check].variable) != NULL;
}

ferry_status check_create(check_id check)
{
    SCOPED_TEXT(path);
    TRY(journal_create(&journals[check], &path, subject_of(check)));
    files[check] = string_intern(text_string(&path));
    REQUIRE_MEMORY(setenv(check_descriptions[check].variable, files[check], 1) == 0);
    return FERRY_OK;
}

ferry_status check_join(check_id check)
{
    const char *path = getenv(check_descriptions[check].variable);
    journal *inherited = NULL;
    REQUIRE_OR(
        FERRY_ERR_IO, !path || journal_open(&inherited, path) == FERRY_OK,
        "this process cannot take part in the run's check: %s. Has the run ended? Across machines, put "
        "the launcher in front of `ferry run`",
        ferry_last_error());
    if (inherited && inherited->subject == subject_of(check)) {
        journals[check] = inherited;
        files[check] = string_intern(path);
    } else {
        if (inherited)
            journal_add_text(inherited, RECORD_BLIND_SPOT, "A process of the run had another budget.");
        TRY(check_create(check));
    }
    journal_set(journals[check], MARK_LOADED);
    return FERRY_OK;
}

void check_mark_unobserved(check_id check)
{
    const char *path = getenv(check_descriptions[check].variable);
    journal *inherited;
    if (path && journal_open(&inherited, path) == FERRY_OK)
        journal_add_text(inherited, RECORD_BLIND_SPOT,
                         "A process of the run had the check's variable unset.");
}

journal *check_journal(check_id check)
{
    return journals[check];
}

bool checks_need_foreign_copies(void)
{
    return check_journal(CHECK_BUDGET) || check_journal(CHECK_GUARDS);
}

bool gives_verdict(check_id check)
{
    return journals[check] && journals[check]->judge == getpid();
}

bool gives_any_verdict(void)
{
    bool judges = false;
    for (check_id check = 0; check < CHECK_COUNT; check++)
        judges |= gives_verdict(check);
    return judges;
}

void checks_remove_files(void)
{
    for (check_id check = 0; check < CHECK_COUNT; check++)
        if (gives_verdict(check))
            (void)unlink(files[check]);
}

void checks_mark(journal_mark mark)
{
    for (check_id check = 0; check < CHECK_COUNT; check++)
        if (journals[check])
            journal_set(journals[check], mark);
}

bool checks_have_mark(journal_mark mark)
{
    for (check_id check = 0; check < CHECK_COUNT; check++)
        if (journals[check] && journal_has(journals[check], mark))
            return true;
    return false;
}
