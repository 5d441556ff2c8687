/* Putting off the signals that would end the process, over a stretch that must not be cut in two. */
#ifndef BASE_HELD_SIGNALS_H
#define BASE_HELD_SIGNALS_H

#include "base/lock.h"

#include <signal.h>

/** Held from signals_hold to signals_release. Take it before ending the process in another way. */
extern mutex held_signals_lock;

/** Until the release, no handler runs on this thread, and a request to end the process waits, whichever
 * thread gets it. Returns the thread's signal mask, for the release. */
sigset_t signals_hold(void);
void signals_release(const sigset_t *mask);

/** Hold the signals until the end of the block. */
#define HOLD_SIGNALS() FERRY_SCOPED_(signals_release, const sigset_t) = signals_hold()

#endif
