/* This process's part in the checks of a run: a budget, guards, a comparison of dumps, or races. Each check
 * has a journal that all the run's processes write to. `ferry run` creates it and gives the verdict. Without
 * that command, the first process to load Ferry does. */
#ifndef PROFILE_LEDGER_CHECK_JOURNALS_H
#define PROFILE_LEDGER_CHECK_JOURNALS_H

#include "base/settings.h"
#include "profile/ledger/journal.h"

/** The exit status of a run that failed a check, if the program's own was 0. */
enum { EXIT_CHECK_FAILED = 3 };

typedef enum { CHECK_BUDGET, CHECK_GUARDS, CHECK_DUMPS, CHECK_RACES, CHECK_OUTPUTS, CHECK_COUNT } check_id;

typedef struct {
    const char *variable;   /* that names the journal's file */
    setting_id settings[2]; /* either of which asks for the check */
} check_description;

extern const check_description check_descriptions[CHECK_COUNT];

/** Whether the settings ask for the check. */
bool check_is_wanted(check_id check);

/** Whether a process that started this one has a journal for the check, and so gives its verdict. */
bool is_supervised(check_id check);

/** Create the check's journal, and name it in the environment for the programs that this process starts. */
ferry_status check_create(check_id check);
/** Open the journal that the environment names, or else create one. Called at start-up. */
ferry_status check_join(check_id check);

/** For a process of the run that has lost the check's setting: tell the check that it cannot see this one. */
void check_mark_unobserved(check_id check);

/** NULL before either of those. */
journal *check_journal(check_id check) PRIVATE_EXPORT(check_journal);

/** Whether a budget, a recording or a guard needs to see the copies that bypass Ferry. */
bool checks_need_foreign_copies(void);

/** Whether this process gives the check's verdict. */
bool gives_verdict(check_id check);
bool gives_any_verdict(void);
/** Remove the files of the journals that this process judges. */
void checks_remove_files(void);

/** Set a mark in each of the process's journals, or ask whether any has it. */
void checks_mark(journal_mark mark) PRIVATE_EXPORT(checks_mark);
bool checks_have_mark(journal_mark mark);

#endif
