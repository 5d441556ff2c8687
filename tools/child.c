/* Running the user's program as a child that behaves as if it had been started directly: it gets each signal
 * once, and does not outlive a command that is killed. */
#include "command.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEFTOVER_SECONDS = 5 };

/** A second child, which only receives signals. One that reaches it too was sent to the whole process group
 * or job, and so has reached the program already. */
typedef struct {
    pid_t process;
    int line;
} witness;

static void answer_questions(int line)
{
    enum { PATIENCE_NS = 20000000 };
    (void)prctl(PR_SET_NAME, "witness"); /* so that `pkill ferry` counts as a signal to the command alone */
    for (int number; read(line, &number, sizeof number) == sizeof number;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        bool has_it = sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS}) == number;
        (void)send(line, &has_it, sizeof has_it, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static witness witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (witness){.process = -1, .line = -1};
    witness started = {.process = fork(), .line = ends[0]};
    close(ends[started.process == 0 ? 0 : 1]);
    if (started.process == 0)
        answer_questions(ends[1]);
    return started;
}

static bool was_sent_to_all(witness other, int number)
{
    bool has_it = false;
    return send(other.line, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(other.line, &has_it, sizeof has_it) > 0 && has_it;
}

static sigset_t awaited_signals(void)
{
    static const int named[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGXCPU, SIGURG,  SIGWINCH};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(named); i++)
        sigaddset(&awaited, named[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    return awaited;
}

/* Orphans of the program become this process's children, and are reaped here too. */
static int await_program(pid_t program, const sigset_t *awaited)
{
    witness other = witness_start();
    int status = 0;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) != program && ended >= 0;) {
        int number = ended == 0 ? sigwaitinfo(awaited, NULL) : SIGCHLD;
        if (number > 0 && number != SIGCHLD &&
            !(was_sent_to_all(other, number) && getpgid(program) == getpgrp()))
            kill(program, number);
    }
    close(other.line);
    return status;
}

static bool await_leftovers(const sigset_t *awaited)
{
    uint64_t deadline = clock_ns() + LEFTOVER_SECONDS * UINT64_C(1000000000);
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        int number = ended == 0 ? sigtimedwait(awaited, NULL, &(struct timespec){.tv_sec = 1}) : SIGCHLD;
        if (clock_ns() > deadline || number == SIGINT || number == SIGTERM)
            return false;
    }
    return true;
}

ferry_status run_as_child(int *wait_status, bool *has_leftovers, char **program)
{
    sigset_t awaited = awaited_signals(), before;
    sigprocmask(SIG_BLOCK, &awaited, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    REQUIRE_OR(FERRY_ERR_IO, child >= 0, "cannot start %s: %s", *program, strerror(errno));
    if (child == 0) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
        (void)signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(exec_program(program));
    }
    *wait_status = await_program(child, &awaited);
    *has_leftovers = *wait_status == 0 && !await_leftovers(&awaited);
    return FERRY_OK;
}
