/* The trap flag, and the handler of the SIGTRAP that it raises. */
#include "device/backend/sim/single_step.h"

#include "base/file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

enum { MAX_STEPS = 20000, MAX_PAGES = 4, TRAP_FLAG = 0x100 };

/** One thread steps at a time, and only that one uses the other members. */
static struct {
    pthread_t thread;
    struct {
        void (*close)(void *page);
        void *page;
    } pages[MAX_PAGES];
    int count;
} asked;

static int steps_left;

/* A debugger would take the signal for its own. */
void single_step_start(void)
{
    SCOPED_TEXT(status);
    (void)file_read(&status, "/proc/self/status", SIZE_MAX);
    if (strstr(text_string(&status), "\nTracerPid:\t0\n"))
        steps_left = MAX_STEPS;
}

static bool is_own_step(void)
{
    return __atomic_load_n(&asked.thread, __ATOMIC_ACQUIRE) == pthread_self();
}

static void end_step(void)
{
    asked.count = 0;
    __atomic_store_n(&asked.thread, 0, __ATOMIC_RELEASE);
}

void single_step_ask(void (*close)(void *page), void *page)
{
    pthread_t none = 0;
    if (__atomic_load_n(&steps_left, __ATOMIC_RELAXED) <= 0)
        return;
    (void)__atomic_compare_exchange_n(&asked.thread, &none, pthread_self(), false, __ATOMIC_ACQUIRE,
                                      __ATOMIC_RELAXED);
    if (!is_own_step() || asked.count == MAX_PAGES)
        return;
    __atomic_sub_fetch(&steps_left, 1, __ATOMIC_RELAXED);
    asked.pages[asked.count].close = close;
    asked.pages[asked.count++].page = page;
}

#if defined(__x86_64__)

static void on_trap(int signal_number, siginfo_t *info, void *context)
{
    (void)info;
    int saved = errno;
    if (!is_own_step()) {
        (void)signal(signal_number, SIG_DFL);
        (void)raise(signal_number);
        return;
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    for (int i = 0; i < asked.count; i++)
        asked.pages[i].close(asked.pages[i].page);
    end_step();
    errno = saved;
}

/* A program that handles the signal itself keeps it. */
static bool take_signal(void)
{
    struct sigaction present, own = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (sigaction(SIGTRAP, NULL, &present) != 0)
        return false;
    return present.sa_sigaction == on_trap ||
           (present.sa_handler == SIG_DFL && sigaction(SIGTRAP, &own, NULL) == 0);
}

void single_step_arm(ucontext_t *interrupted)
{
    if (!is_own_step())
        return;
    if (interrupted && !sigismember(&interrupted->uc_sigmask, SIGTRAP) && take_signal())
        interrupted->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    else
        end_step();
}

#else

void single_step_arm(ucontext_t *interrupted)
{
    (void)interrupted;
    if (is_own_step())
        end_step();
}

#endif
