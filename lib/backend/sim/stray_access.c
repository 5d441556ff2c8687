/* The SIGSEGV handler that explains a stray access to the sim device's memory. It only prints: the signal
 * then goes where it would have gone without Ferry. sim does not depend on it, so a program may replace it.
 */
#include "backend/sim/stray_access.h"

#include "backend/sim/mapping.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static struct sigaction previous;

static bool has_previous_handler(void)
{
    return previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN;
}

static void explain(void)
{
    const char *message = mapping_is_open() ? "ferry: a kernel or a routine on sim went far beyond its "
                                              "arrays. AddressSanitizer finds the line.\n"
                                            : "ferry: host code touched the memory of the sim device, which "
                                              "would crash on a GPU too. Copy the "
                                              "values to the host first.\n";
    int saved = errno;
    (void)!write(STDERR_FILENO, message, strlen(message));
    errno = saved;
}

static void on_fault(int signal_number, siginfo_t *info, void *context)
{
    bool was_sent = !info || info->si_code <= 0; /* a later handler that chains to this one may pass NULL */
    if (!was_sent && mapping_holds(info->si_addr))
        explain();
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

/* The handler takes over the mask and flags of the program's, so the kernel gives that one the stack, the
 * blocked signals and the reset (SA_ONSTACK, SA_NODEFER, SA_RESETHAND) that it asked for. */
void explain_stray_accesses(void)
{
    static bool is_installed;
    if (is_installed)
        return;
    is_installed = true;
    sigaction(SIGSEGV, NULL, &previous);
    struct sigaction handler = {
        .sa_sigaction = on_fault,
        .sa_mask = previous.sa_mask,
        .sa_flags = SA_SIGINFO | (has_previous_handler() ? previous.sa_flags : SA_ONSTACK | SA_RESTART)};
    sigaction(SIGSEGV, &handler, NULL);
}
