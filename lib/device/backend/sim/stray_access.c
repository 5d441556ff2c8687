/* Installing the SIGSEGV handler, and passing on each signal that is not Ferry's to where it would have gone
 * without it.
 */
#include "device/backend/sim/stray_access.h"

#include "device/backend/sim/single_step.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

bool (*stray_access_hook)(void *address, void *instruction);

/* The program may put a handler of its own in front of Ferry's, and pass signals on to the one that it found.
 * When Ferry then goes in front again, it does so with another function, so that the chain has no circle.
 * Each of those functions is a level, and knows the handler that it replaced. */
enum { LEVELS = 4 };
typedef void fault_handler(int signal_number, siginfo_t *info, void *context);
static fault_handler on_fault_0, on_fault_1, on_fault_2, on_fault_3;
static fault_handler *const handlers[LEVELS] = {on_fault_0, on_fault_1, on_fault_2, on_fault_3};
static struct sigaction replaced[LEVELS];
static int levels_used;

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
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

/* The handler takes over the mask and flags of the program's, so the kernel gives that one the stack and the
 * blocked signals (SA_ONSTACK, SA_NODEFER) that it asked for. A reset (SA_RESETHAND) waits until a signal is
 * passed on, since another thread may fault meanwhile. */
static void put_in_front(int level)
{
    const struct sigaction *previous = &replaced[level];
    struct sigaction handler = {.sa_sigaction = handlers[level],
                                .sa_mask = previous->sa_mask,
                                .sa_flags =
                                    SA_SIGINFO | (is_function(previous) ? previous->sa_flags & ~SA_RESETHAND
                                                                        : SA_ONSTACK | SA_RESTART)};
    sigaction(SIGSEGV, &handler, NULL);
}

static void on_fault(int level, int signal_number, siginfo_t *info, void *context)
{
    const struct sigaction *previous = &replaced[level];
    bool was_sent = !info || info->si_code <= 0; /* a later handler that chains to this one may pass NULL */
    int saved = errno;
    bool is_resolved =
        !was_sent && stray_access_hook && stray_access_hook(info->si_addr, instruction_of(context));
    if (is_resolved)
        single_step_arm(context);
    else if (is_function(previous) && (previous->sa_flags & SA_RESETHAND))
        sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    errno = saved;
    if (is_resolved)
        return;
    if (is_function(previous) && (previous->sa_flags & SA_SIGINFO)) {
        previous->sa_sigaction(signal_number, info, context);
    } else if (is_function(previous)) {
        previous->sa_handler(signal_number);
    } else if (!was_sent || previous->sa_handler == SIG_DFL) {
        sigaction(signal_number, previous, NULL); /* the instruction runs again, and faults */
        if (was_sent)
            (void)raise(signal_number);
    }
}

#define DEFINE_LEVEL(level)                                                         \
    static void on_fault_##level(int signal_number, siginfo_t *info, void *context) \
    {                                                                               \
        on_fault(level, signal_number, info, context);                              \
    }
DEFINE_LEVEL(0)
DEFINE_LEVEL(1)
DEFINE_LEVEL(2)
DEFINE_LEVEL(3)

/* A handler that was replaced before gets its level again. Beyond the last level, that one is reused. */
static void install(void)
{
    struct sigaction current;
    sigaction(SIGSEGV, NULL, &current);
    for (int level = 0; level < LEVELS; level++)
        if (current.sa_sigaction == handlers[level])
            return;
    int level = 0;
    while (level < levels_used && replaced[level].sa_handler != current.sa_handler)
        level++;
    if (level == levels_used && levels_used < LEVELS - 1)
        levels_used++;
    replaced[level] = current;
    put_in_front(level);
}

void stray_access_handle(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

void stray_access_reclaim(void)
{
    stray_access_handle();
    install();
}
