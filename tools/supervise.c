/* `ferry run` with a budget or another check. The command stays, as the program's parent, so that the verdict
 * covers every process of the run, and so that a run which never reached Ferry, or hid its status, cannot
 * pass. */
#include "command.h"

#include "base/file.h"
#include "base/job.h"
#include "base/settings.h"
#include "profile/check/run_outputs.h"
#include "profile/check/run_verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int end_like_child(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE,
              &(struct rlimit){.rlim_cur = 0, .rlim_max = 0}); /* the core that matters is the program's */
    (void)signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

/* The variable holds an absolute path, for a script that changes its folder before it starts the program. */
static ferry_status prepare_check(text *path, budget *limits)
{
    REQUIRE(!setting_text(SETTING_WRITE_BUDGET), "use --budget or --write-budget, not both");
    TRY(budget_path(path, setting_text(SETTING_BUDGET), true));
    TRY(budget_read(limits, text_string(path)));
    SCOPED_TEXT(absolute);
    text_add_folder_of(&absolute, text_string(path));
    text_add(&absolute, "%s", text_string(path));
    REQUIRE_MEMORY(!absolute.failed &&
                   setenv(settings[SETTING_BUDGET].variable, text_string(&absolute), 1) == 0);
    return FERRY_OK;
}

static ferry_status prepare_budget(text *path, budget *limits)
{
    const char *written = setting_text(SETTING_WRITE_BUDGET);
    if (setting_text(SETTING_BUDGET))
        return prepare_check(path, limits);
    TRY(budget_path(path, written, false));
    if (job_position_get().rank == 0 && strcmp(written, text_string(path)) != 0 && access(written, F_OK) == 0)
        print_message(
            "each rank records a budget of its own, but --budget will use %s in their place: remove it",
            written);
    return FERRY_OK;
}

static ferry_status run_with_journals(int *status, char **program, const bool judges[CHECK_COUNT])
{
    for (check_id check = 0; check < CHECK_COUNT; check++)
        if (judges[check])
            TRY(check_create(check));
    const char *written = setting_text(SETTING_WRITE_BUDGET);
    pid_t leftover;
    TRY(run_as_child(status, &leftover, program, written && file_is_stream(written)));
    char sentence[128];
    (void)snprintf(sentence, sizeof sentence,
                   "Process %d of the run was still running after its end: wait for it, or stop it.",
                   (int)leftover);
    for (check_id check = 0; leftover && check < CHECK_COUNT; check++)
        if (judges[check])
            journal_add_text(check_journal(check), RECORD_BLIND_SPOT, sentence);
    return FERRY_OK;
}

int supervise(char **program, const bool judges[CHECK_COUNT])
{
    SCOPED_TEXT(path);
    SCOPED(budget_free) budget limits = {0};
    int status = 0;
    bool has_run = (!judges[CHECK_BUDGET] || prepare_budget(&path, &limits) == FERRY_OK) &&
                   run_with_journals(&status, program, judges) == FERRY_OK;
    checks_remove_files();
    if (!has_run) {
        print_message("%s", ferry_last_error());
        return EXIT_USAGE;
    }
    bool passes =
        checks_conclude(setting_text(SETTING_BUDGET) ? &limits : NULL, text_string(&path), status != 0);
    passes &= !judges[CHECK_OUTPUTS] || run_outputs_conclude(check_journal(CHECK_OUTPUTS), status != 0);
    if (status != 0)
        return end_like_child(status);
    return passes ? EXIT_SUCCESS : EXIT_CHECK_FAILED;
}
