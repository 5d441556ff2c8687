/* The memory that a piece of work touches, by which sim finds races and needless waits. */
#ifndef DEVICE_HAZARD_FOOTPRINT_H
#define DEVICE_HAZARD_FOOTPRINT_H

#include "base/backends.h"
#include "base/list.h"

/** Two accesses conflict unless both are reads or both are atomic. */
typedef enum {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC, /* also a volatile load or store */
    ACCESS_TYPES,
} access_type;

typedef struct {
    const char *start;
    size_t bytes;
    access_type access;
    memory_kind
        memory; /* MEMORY_PAGEABLE for any that the host can use unseen, such as a __managed__ variable */
} touched_range;

/** Every byte of its ranges is really touched. They may overlap, and come in any order. */
typedef struct {
    LIST(touched_range) ranges;
    bool is_complete;   /* the work touches nothing else that other work or the host could touch */
    bool may_poll;      /* it reads atomic or volatile memory in a loop, and so may wait for other work */
    bool talks_to_host; /* by a flag: it uses the host's memory as volatile, or has a system-wide fence or
                           atomic */
} footprint;

#endif
