/* `ferry run` with a budget. The command stays, as the program's parent, so that the verdict covers every
 * process of the run, and so that a run which never reached Ferry, or hid its status, cannot pass. */
#include "command.h"

#include "base/file.h"
#include "base/settings.h"
#include "ledger/verdict.h"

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
        _exit(become(program));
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
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* the core that matters is the program's */
    (void)signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

/* The variables hold absolute paths, for a script that changes its folder before it starts the program. */
static ferry_status prepare(text *folder, budget *limits, const char *checked)
{
    REQUIRE(!checked || !setting_text(SETTING_WRITE_BUDGET), "use --budget or --write-budget, not both");
    if (checked) {
        TRY(budget_read(limits, checked));
        SCOPED_TEXT(absolute);
        text_add_folder_of(&absolute, checked);
        text_add(&absolute, "%s", checked);
        REQUIRE_MEMORY(!absolute.failed &&
                       setenv(settings[SETTING_BUDGET].variable, text_string(&absolute), 1) == 0);
    }
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !*temporary)
        temporary = "/tmp";
    text_add_folder_of(folder, temporary);
    text_add(folder, "%s/ferry-XXXXXX", temporary);
    REQUIRE_MEMORY(!folder->failed);
    REQUIRE_OR(FERRY_ERR_IO, mkdtemp(folder->bytes.items), "cannot make a folder in %s: %s", temporary,
               strerror(errno));
    REQUIRE_MEMORY(setenv(OUTCOMES_VARIABLE, text_string(folder), 1) == 0);
    return FERRY_OK;
}

int supervise(char **program)
{
    const char *checked = setting_text(SETTING_BUDGET);
    SCOPED_TEXT(path);
    SCOPED_TEXT(folder);
    SCOPED(budget_free) budget limits = {0};
    SCOPED(outcome_free) budget_outcome found = {0};
    int status = 0;
    if (budget_path(&path, checked ? checked : setting_text(SETTING_WRITE_BUDGET), checked != NULL) !=
            FERRY_OK ||
        prepare(&folder, &limits, checked ? text_string(&path) : NULL) != FERRY_OK ||
        run_child(&status, program) != FERRY_OK || outcome_gather(&found, text_string(&folder)) != FERRY_OK) {
        complain("%s", ferry_last_error());
        return EXIT_USAGE;
    }
    if (status != 0) {
        complain("the program failed, so %s was not %s", text_string(&path), checked ? "judged" : "written");
        return end_like_child(status);
    }
    return outcome_conclude(&found, checked ? &limits : NULL, text_string(&path)) ? EXIT_SUCCESS
                                                                                  : EXIT_OVER_BUDGET;
}
