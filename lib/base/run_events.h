/* What a process tells the `ferry run` that started it, so that the command can speak up for a program that
 * Ferry never saw. Each event is one byte, sent to a local socket that is named for the run. */
#ifndef BASE_RUN_EVENTS_H
#define BASE_RUN_EVENTS_H

/** A later value says more than an earlier one. */
typedef enum { RUN_UNSEEN, RUN_LOADED, RUN_IDLE, RUN_REPORTED } run_event;

/** It never blocks, and does nothing outside a `ferry run`. */
void run_event_send(run_event event);

/** The socket on which this run's events arrive, or -1. */
int run_events_listen(void);

#endif
