/* Saying so when Ferry did not see a program. `ferry run` becomes the program, so that its process id and its
 * signals stay its own. A detached process therefore waits for the program's end, or for its first report. */
#include "command.h"

#include "base/run_events.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void explain(run_event best, const char *program)
{
    if (best == RUN_UNSEEN)
        print_message("saw nothing of %s: no process on this machine loaded Ferry or started CUDA. Link "
                      "Ferry, build with ferry-nvcc, or "
                      "run on a GPU; `ferry info` shows whether there is one",
                      program);
    if (best == RUN_LOADED)
        print_message(
            "no report on %s, which ended without calling exit: it crashed, was killed, or left by _exit or "
            "exec. --trace keeps what came before",
            program);
    if (best == RUN_IDLE)
        print_message(
            "nothing to report on %s: it began no region, used no backend and made no CUDA transfer",
            program);
}

/* `end` becomes readable when the program ends. Before Linux 5.3 it is -1, and the process id is polled. */
static run_event await_end(int events, int end, pid_t program)
{
    enum { POLL_MS = 20 };
    run_event best = RUN_UNSEEN;
    for (bool has_ended = false; !has_ended && best != RUN_REPORTED;) {
        struct pollfd watched[] = {{.fd = events, .events = POLLIN}, {.fd = end, .events = POLLIN}};
        (void)poll(watched, COUNT_OF(watched), end < 0 ? POLL_MS : -1);
        has_ended = end < 0 ? kill(program, 0) != 0 : watched[1].revents != 0;
        for (char event; read(events, &event, 1) == 1;)
            best = (run_event)event > best ? (run_event)event : best;
    }
    return best;
}

/* It keeps no descriptor of the program's but stderr, and takes none of its signals. */
static void watch(int events, pid_t program, const char *name)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    close_inherited(events);
    int end = (int)syscall(SYS_pidfd_open, program, 0);
    if (fork() == 0)
        explain(await_end(events, end, program), name);
    _exit(EXIT_SUCCESS);
}

void watch_for_report(const char *name)
{
    pid_t program = getpid();
    int events = program == 1 ? -1 : run_events_listen(); /* process 1 would become the watcher's parent */
    if (events < 0)
        return;
    pid_t starter = fork();
    if (starter == 0)
        watch(events, program, name);
    if (starter > 0)
        (void)waitpid(starter, NULL, 0);
    close(events);
}
