/* Running the user's program as a child that behaves as if it had been started directly: it gets each signal
 * once, and does not outlive a command that is killed. */
#include "command.h"

#include "base/clock.h"
#include "base/file.h"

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
    int channel;
} signal_probe;

static void report_pending_signals(int channel)
{
    enum { WAIT_NS = 20000000 };
    (void)prctl(PR_SET_NAME, "witness"); /* so that `pkill ferry` counts as a signal to the command alone */
    for (int number; read(channel, &number, sizeof number) == sizeof number;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        bool has_it = sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = WAIT_NS}) == number;
        (void)send(channel, &has_it, sizeof has_it, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static signal_probe probe_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (signal_probe){.process = -1, .channel = -1};
    signal_probe started = {.process = fork(), .channel = ends[0]};
    close(ends[started.process == 0 ? 0 : 1]);
    if (started.process == 0)
        report_pending_signals(ends[1]);
    return started;
}

static bool was_sent_to_all(signal_probe other, int number)
{
    bool has_it = false;
    return send(other.channel, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(other.channel, &has_it, sizeof has_it) > 0 && has_it;
}

/* The program's notice to its parent is for the command's parent. */
static void pass_on(const siginfo_t *sent, pid_t program, signal_probe other)
{
    if (!was_sent_to_all(other, sent->si_signo) || getpgid(program) != getpgrp())
        kill(sent->si_pid == program ? getppid() : program, sent->si_signo);
}

/* Stop with the program, so that a shell sees the job stop, unless it is being continued already. */
static void stop_too(void)
{
    sigset_t pending;
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGCONT))
        (void)raise(SIGSTOP);
}

/* Orphans of the program become this process's children, and are reaped here too. */
static int await_program(pid_t program, const sigset_t *awaited)
{
    signal_probe other = probe_start();
    int status = 0;
    for (pid_t changed; (changed = waitpid(-1, &status, WNOHANG | WUNTRACED)) >= 0;) {
        siginfo_t sent;
        if (changed == program && !WIFSTOPPED(status))
            break;
        if (changed == program)
            stop_too();
        if (changed == 0 && sigwaitinfo(awaited, &sent) > 0 && sent.si_signo != SIGCHLD)
            pass_on(&sent, program, other);
    }
    close(other.channel);
    return status;
}

/* The process ids of this process's children, each between blanks. */
static void list_children(text *out)
{
    text_clear(out);
    text_add(out, " ");
    (void)file_read(out, "/proc/thread-self/children", SIZE_MAX);
}

/* A child that is not among those which the command inherited, such as a shell's `>(tee log)`; or 0. */
static pid_t find_leftover(const text *inherited)
{
    SCOPED_TEXT(now);
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    list_children(&now);
    char *rest = now.bytes.items, word[24];
    for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;) {
        (void)snprintf(word, sizeof word, " %ld ", child);
        if (!strstr(text_string(inherited), word))
            return (pid_t)child;
    }
    return 0;
}

static pid_t await_leftovers(const text *inherited, const sigset_t *awaited)
{
    uint64_t deadline = clock_ns() + LEFTOVER_SECONDS * UINT64_C(1000000000);
    pid_t leftover;
    for (int number = 0; (leftover = find_leftover(inherited)) && clock_ns() < deadline && number != SIGINT &&
                         number != SIGTERM;)
        number = sigtimedwait(awaited, NULL, &(struct timespec){.tv_sec = 1});
    return leftover;
}

ferry_status run_as_child(int *wait_status, pid_t *leftover, char **program, bool keeps_files)
{
    SCOPED_TEXT(inherited);
    list_children(&inherited);
    sigset_t awaited, before;
    sigfillset(&awaited);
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
    if (!keeps_files)
        close_inherited(STDERR_FILENO);
    *wait_status = await_program(child, &awaited);
    *leftover = *wait_status == 0 ? await_leftovers(&inherited, &awaited) : 0;
    return FERRY_OK;
}
