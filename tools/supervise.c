/* `ferry run` with a budget or dumps. The command stays, as the program's parent, so that the verdict covers
 * every process of the run, and so that a run which never reached Ferry, or hid its status, cannot pass. */
#include "command.h"

#include "base/file.h"
#include "base/job.h"
#include "base/settings.h"
#include "ledger/outcome.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* Signals that a process sends go on to the program; those of the terminal have reached it already. */
static ferry_status run_child(int *status, char **program)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    REQUIRE_OR(FERRY_ERR_IO, child >= 0, "cannot start %s: %s", *program, strerror(errno));
    if (child == 0) {
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(exec_program(program));
    }
    for (siginfo_t sent; waitpid(child, status, WNOHANG) == 0;)
        if (sigwaitinfo(&awaited, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code <= 0)
            kill(child, sent.si_signo);
    return FERRY_OK;
}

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

static ferry_status prepare_folder(text *folder, const bool judges[CHECK_COUNT])
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !*temporary)
        temporary = "/tmp";
    text_add_folder_of(folder, temporary);
    text_add(folder, "%s/ferry-XXXXXX", temporary);
    REQUIRE_MEMORY(!folder->failed);
    REQUIRE_OR(FERRY_ERR_IO, mkdtemp(folder->bytes.items), "cannot make a folder in %s: %s", temporary,
               strerror(errno));
    for (int check = 0; check < CHECK_COUNT; check++)
        REQUIRE_MEMORY(!judges[check] || setenv(outcome_variables[check], text_string(folder), 1) == 0);
    return FERRY_OK;
}

static bool dumps_are_good(const run_outcome *found)
{
    bool is_idle = setting_text(SETTING_COMPARE) && !found->marks[MARK_COMPARED];
    if (is_idle)
        print_message("no process compared an array with %s", setting_text(SETTING_COMPARE));
    return !is_idle && !found->marks[MARK_DUMP_FAILED];
}

int supervise(char **program, const bool judges[CHECK_COUNT])
{
    bool checks = setting_text(SETTING_BUDGET), has_budget = judges[CHECK_BUDGET];
    SCOPED_TEXT(path);
    SCOPED_TEXT(folder);
    SCOPED(budget_free) budget limits = {0};
    SCOPED(outcome_free) run_outcome found = {0};
    int status = 0;
    if ((has_budget && prepare_budget(&path, &limits) != FERRY_OK) ||
        prepare_folder(&folder, judges) != FERRY_OK || run_child(&status, program) != FERRY_OK ||
        outcome_gather(&found, text_string(&folder)) != FERRY_OK) {
        print_message("%s", ferry_last_error());
        return EXIT_USAGE;
    }
    if (status != 0 && has_budget)
        print_message("the program failed, so %s was not %s", text_string(&path),
                      checks ? "judged" : "written");
    if (status != 0)
        return end_like_child(status);
    bool holds = !has_budget || outcome_conclude(&found, checks ? &limits : NULL, text_string(&path));
    return (!judges[CHECK_DUMPS] || dumps_are_good(&found)) && holds ? EXIT_SUCCESS : EXIT_CHECK_FAILED;
}
