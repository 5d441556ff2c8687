/* Protecting a page again after one instruction, so that a harmless access does not hide a race on the same
 * page. It takes the processor's trap flag, and so an x86. */
#ifndef DEVICE_BACKEND_SIM_SINGLE_STEP_H
#define DEVICE_BACKEND_SIM_SINGLE_STEP_H

#include <ucontext.h>

/** Called at start-up. */
void single_step_start(void);

/** In the handler of a fault: call `close` once the instruction has run. Each such step takes microseconds,
 * so this does nothing once a process has had its share of them. */
void single_step_ask(void (*close)(void *page), void *page);

/** Before that handler returns. */
void single_step_arm(ucontext_t *interrupted);

#endif
