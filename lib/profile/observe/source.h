/* The interface of a source of foreign events: a tool interface, such as CUPTI, that tells Ferry of copies,
 * waits and kernels which did not pass its gates. A source is a folder here, which sources.c starts. It
 * reports what it sees through observer.h. If the program's runtime is what loads it, its entry point is in
 * lib/profile/inject. */
#ifndef PROFILE_OBSERVE_SOURCE_H
#define PROFILE_OBSERVE_SOURCE_H

#include "base/error.h"

typedef struct {
    /** Begin to report what observer_enabled() asks for. It is called again when that grows.
     * FERRY_ERR_UNAVAILABLE says why it cannot. */
    ferry_status (*start)(void);
    /** Report the events that it has buffered. It does not wait for the device. */
    void (*flush)(void);
    /** In the child of a fork. */
    void (*after_fork)(void);
} event_source;

extern const event_source cupti_source;

#endif
