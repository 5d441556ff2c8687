/* The trap flag, and the handler of the SIGTRAP that it raises. */
#include "device/backend/sim/single_step.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>

enum { MAX_STEPS = 20000, MAX_PAGES = 4, TRAP_FLAG = 0x100 };

static _Thread_local struct {
    struct {
        void (*close)(void *page);
        void *page;
    } pages[MAX_PAGES];
    int count;
    bool is_armed;
} asked __attribute__((tls_model("initial-exec")));

static int steps_left;

/* A debugger would take the signal for its own. */
void single_step_start(void)
{
    SCOPED_TEXT(status);
    (void)file_read(&status, "/proc/self/status", SIZE_MAX);
    if (strstr(text_string(&status), "\nTracerPid:\t0\n"))
        steps_left = MAX_STEPS;
}

void single_step_ask(void (*close)(void *page), void *page)
{
    if (asked.count == MAX_PAGES || __atomic_load_n(&steps_left, __ATOMIC_RELAXED) <= 0)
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
    if (!asked.is_armed) {
        (void)signal(signal_number, SIG_DFL);
        (void)raise(signal_number);
    }
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    asked.is_armed = false;
    while (asked.count > 0) {
        asked.count--;
        asked.pages[asked.count].close(asked.pages[asked.count].page);
    }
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
    asked.is_armed =
        asked.count > 0 && interrupted && !sigismember(&interrupted->uc_sigmask, SIGTRAP) && take_signal();
    if (asked.is_armed)
        interrupted->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    else
        asked.count = 0;
}

#else

void single_step_arm(ucontext_t *interrupted)
{
    (void)interrupted;
    asked.count = 0;
}

#endif
