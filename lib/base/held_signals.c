/* Blocking a signal on one thread only sends it to another, such as one of OpenMP's or CUDA's. So while
 * signals are held, those that have their default action get a handler which notes them, and the release
 * sends the noted one again. */
#include "base/held_signals.h"

#include <errno.h>
#include <unistd.h>

/* What terminals, launchers and batch systems send to end a program. */
static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

mutex held_signals_lock = MUTEX_INITIALIZER;
static bool are_held;
static int arrived;

static void send_again(void)
{
    int number = __atomic_exchange_n(&arrived, 0, __ATOMIC_SEQ_CST);
    if (!number)
        return;
    (void)signal(number, SIG_DFL);
    (void)kill(getpid(), number);
}

static void note_signal(int number)
{
    __atomic_store_n(&arrived, number, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&are_held, __ATOMIC_SEQ_CST)) /* the release came while this handler was starting */
        send_again();
}

static void replace_handlers(sighandler_t from, sighandler_t to)
{
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction now;
        if (sigaction(ending[i], NULL, &now) == 0 && now.sa_handler == from)
            (void)sigaction(ending[i], &(struct sigaction){.sa_handler = to, .sa_flags = SA_RESTART}, NULL);
    }
}

sigset_t signals_hold(void)
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    mutex_lock(&held_signals_lock);
    __atomic_store_n(&are_held, true, __ATOMIC_SEQ_CST);
    replace_handlers(SIG_DFL, note_signal);
    return mask;
}

void signals_release(const sigset_t *mask)
{
    int before = errno;
    replace_handlers(note_signal, SIG_DFL);
    __atomic_store_n(&are_held, false, __ATOMIC_SEQ_CST);
    send_again();
    mutex_unlock(&(mutex *){&held_signals_lock});
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    errno = before;
}
