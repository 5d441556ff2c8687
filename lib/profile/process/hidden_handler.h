/* Keeping Ferry's signal handler out of the program's sight. Some programs and language runtimes, Python
 * among them, install a handler of their own only if they find the default action. */
#ifndef PROFILE_PROCESS_HIDDEN_HANDLER_H
#define PROFILE_PROCESS_HIDDEN_HANDLER_H

#include <signal.h>

/** For the signals in `numbers`, let `action` stand for the default action. The program's calls of sigaction
 * and signal then report it as SIG_DFL, and install it when they ask for SIG_DFL. That covers the code which
 * is loaded now. Call it once. */
void hide_handler(const struct sigaction *action, const sigset_t *numbers);

#endif
