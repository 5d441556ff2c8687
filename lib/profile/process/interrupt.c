/* The handler of termination signals, and the thread that saves the profile on its behalf. */
#include "profile/process/interrupt.h"

#include "base/background_thread.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/held_signals.h"
#include "profile/ledger/forked.h"
#include "profile/process/hidden_handler.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { RUNNING = 0, EXITING = -1, PAUSE_MS = 200, ECHO_NS = 1000000000, PATIENCE_SECONDS = 10 };

static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
static int state;   /* RUNNING, EXITING, or the number of the signal that came */
static pid_t owner; /* a forked child has the handler, but not the thread */
static sem_t signalled;
static void (*save_now)(void);
static int ferry_threads;

static bool is_handled_by(int number, void (*handler)(int))
{
    struct sigaction now;
    return sigaction(number, NULL, &now) == 0 && now.sa_handler == handler;
}

/* `timeout` and launchers signal a process and then its group, which is one request and not two. */
static bool is_first_or_echo(void)
{
    static uint64_t first_ns;
    uint64_t now = clock_ns(), first = 0;
    return __atomic_compare_exchange_n(&first_ns, &first, now, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
           now < first + ECHO_NS;
}

static void on_signal(int number)
{
    if (!is_handled_by(number, on_signal))
        return; /* the program has since installed a handler that chains to this one, and that one decides */
    int found = RUNNING;
    bool is_owner = getpid() == owner; /* first, since the child of a vfork shares the state */
    bool is_first = is_owner && __atomic_compare_exchange_n(&state, &found, number, false, __ATOMIC_SEQ_CST,
                                                            __ATOMIC_SEQ_CST);
    if (!is_owner || found == EXITING || !is_first_or_echo()) {
        forked_note_end();
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        return;
    }
    if (!is_first)
        return;
    /* Pause, since most saves end the program within that time. The handler must then return, because this
     * thread may hold a lock that the save needs. */
    int before = errno;
    sem_post(&signalled);
    poll(NULL, 0, PAUSE_MS);
    errno = before;
}

/* A main thread that has left stays listed as a task, but /proc/self/exe goes with it. The folder of tasks
 * has two more links than entries. Neither question takes a descriptor, whose number the program might be
 * counting on. */
static bool has_program_ended(void)
{
    char target;
    struct stat tasks;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + 1 + (nlink_t)ferry_threads;
}

static void await_signal_or_exit(void)
{
    enum { CHECK_NS = 250000000 };
    for (;;) {
        uint64_t next = clock_ns() + CHECK_NS;
        struct timespec deadline = {.tv_sec = (time_t)(next / 1000000000),
                                    .tv_nsec = (long)(next % 1000000000)};
        if (sem_clockwait(&signalled, CLOCK_MONOTONIC, &deadline) == 0)
            return;
        if (has_program_ended()) {
            sigset_t none;
            sigemptyset(&none);
            pthread_sigmask(SIG_SETMASK, &none, NULL);
            exit(EXIT_SUCCESS);
        }
    }
}

static void *await_signal(void *unused)
{
    await_signal_or_exit();
    int number = __atomic_load_n(&state, __ATOMIC_SEQ_CST);
    (void)atexit(interrupt_end); /* the newest handler runs first, before any library shuts down */
    timer_t deadline;            /* the save waits for the device, which may be why the user gave up */
    if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number},
                     &deadline) == 0)
        timer_settime(deadline, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    save_now();
    mutex_lock(&held_signals_lock); /* another thread may be about to rename a checkpoint into place */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    return unused;
}

void interrupt_start(void (*save)(void), int other_threads)
{
    ferry_threads = 1 + other_threads;
    save_now = save;
    owner = getpid();
    sem_init(&signalled, 0, 0);
    pthread_t waiter;
    bool is_waiting = background_thread_start(&waiter, await_signal) == 0 && pthread_detach(waiter) == 0;
    struct sigaction saving = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; is_waiting && i < COUNT_OF(watched); i++)
        if (is_handled_by(watched[i], SIG_DFL) && sigaction(watched[i], &saving, NULL) == 0)
            sigaddset(&taken, watched[i]);
    hide_handler(&saving, &taken);
}

void interrupt_end(void)
{
    int expected = RUNNING;
    __atomic_compare_exchange_n(&state, &expected, EXITING, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    while (expected > 0 && getpid() == owner)
        pause();
}
