/* Installing the SIGSEGV handler, and passing on each signal that is not Ferry's to where it would have gone
 * without it.
 */
#include "backend/sim/stray_access.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

bool (*stray_access_hook)(memory_fault touched);

static struct sigaction previous;

static bool has_previous_handler(void)
{
    return previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN;
}

static void *instruction_of(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context ? (void *)context->uc_mcontext.gregs[REG_RIP] : NULL; // NOLINT(performance-no-int-to-ptr)
#elif defined(__aarch64__)
    return context ? (void *)context->uc_mcontext.pc : NULL;
#else
    (void)context;
    return NULL;
#endif
}

static void on_fault(int signal_number, siginfo_t *info, void *context);

/* The handler takes over the mask and flags of the program's, so the kernel gives that one the stack, the
 * blocked signals and the reset (SA_ONSTACK, SA_NODEFER, SA_RESETHAND) that it asked for. */
static void put_in_front(void)
{
    struct sigaction handler = {
        .sa_sigaction = on_fault,
        .sa_mask = previous.sa_mask,
        .sa_flags = SA_SIGINFO | (has_previous_handler() ? previous.sa_flags : SA_ONSTACK | SA_RESTART)};
    sigaction(SIGSEGV, &handler, NULL);
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    bool was_sent = !info || info->si_code <= 0; /* a later handler that chains to this one may pass NULL */
    int saved = errno;
    bool is_resolved =
        !was_sent && stray_access_hook &&
        stray_access_hook((memory_fault){.address = info->si_addr, .instruction = instruction_of(context)});
    if (is_resolved && (previous.sa_flags & SA_RESETHAND))
        put_in_front();
    errno = saved;
    if (is_resolved)
        return;
    if (has_previous_handler() && (previous.sa_flags & SA_SIGINFO)) {
        previous.sa_sigaction(signal_number, info, context);
    } else if (has_previous_handler()) {
        previous.sa_handler(signal_number);
    } else if (!was_sent || previous.sa_handler == SIG_DFL) {
        sigaction(signal_number, &previous, NULL); /* the instruction runs again, and faults */
        if (was_sent)
            (void)raise(signal_number);
    }
}

static void install(void)
{
    sigaction(SIGSEGV, NULL, &previous);
    put_in_front();
}

void stray_access_handle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

bool stray_access_is_handled(void)
{
    struct sigaction current;
    stray_access_handle();
    return sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == on_fault;
}

void stray_access_reclaim(void)
{
    if (!stray_access_is_handled())
        install();
}
