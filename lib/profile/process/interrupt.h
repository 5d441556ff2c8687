/* SIGINT, SIGTERM, SIGHUP and SIGXCPU, in a program that leaves them at their default: Ferry saves, and then
 * lets the signal end it. */
#ifndef PROFILE_PROCESS_INTERRUPT_H
#define PROFILE_PROCESS_INTERRUPT_H

/** Call `save` on a thread of Ferry's at the first such signal. The program runs on meanwhile. Another
 * signal, a second or more later, ends it at once, and so does a save that hangs.
 *
 * A process whose main thread has left by pthread_exit ends with its last thread. So that thread also calls
 * exit when only itself and `other_threads` more of Ferry's remain. */
void interrupt_start(void (*save)(void), int other_threads);

/** The program is exiting, and will save by itself. If a signal came first, this does not return. */
void interrupt_end(void);

#endif
