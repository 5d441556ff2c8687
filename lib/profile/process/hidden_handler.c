/* The wrappers that the program gets in place of sigaction and signal. */
#include "profile/process/hidden_handler.h"

#include "profile/process/imports.h"

#include <stdbool.h>
#include <stddef.h>

static struct sigaction stand_in;
static sigset_t hidden;

static int wrapped_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    bool restores = action && action->sa_handler == SIG_DFL && sigismember(&hidden, number) == 1;
    int result = sigaction(number, restores ? &stand_in : action, old);
    if (result == 0 && old && old->sa_handler == stand_in.sa_handler)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t set_through(sighandler_t (*set)(int, sighandler_t), int number, sighandler_t handler)
{
    struct sigaction old;
    if (handler == SIG_DFL && sigismember(&hidden, number) == 1)
        return wrapped_sigaction(number, &stand_in, &old) == 0 ? old.sa_handler : SIG_ERR;
    sighandler_t before = set(number, handler);
    return before == stand_in.sa_handler ? SIG_DFL : before;
}

static sighandler_t wrapped_signal(int number, sighandler_t handler)
{
    return set_through(signal, number, handler);
}

/* What `signal` means in a program that is compiled as strict ISO C. */
static sighandler_t wrapped_sysv_signal(int number, sighandler_t handler)
{
    return set_through(sysv_signal, number, handler);
}

void hide_handler(const struct sigaction *action, const sigset_t *numbers)
{
    stand_in = *action;
    hidden = *numbers;
    imports_redirect((const import_wrapper[]){{"sigaction", (any_function *)wrapped_sigaction},
                                              {"signal", (any_function *)wrapped_signal},
                                              {"__sysv_signal", (any_function *)wrapped_sysv_signal},
                                              {NULL, NULL}});
}
