/* Noticing that the program reads a clock, since a wait before that serves the timer. */
#ifndef RUNTIME_TIMERS_H
#define RUNTIME_TIMERS_H

/** Called once, as the runtime loads, in a run that looks for hazards. */
void timers_start(void);

#endif
