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

/** Add a range, or lengthen the last one. When out of memory, the footprint is no longer complete. */
static inline void footprint_add(footprint *to, touched_range added)
{
    touched_range *last = to->ranges.count > 0 ? LIST_END(&to->ranges) - 1 : NULL;
    if (last && last->start + last->bytes == added.start && last->access == added.access &&
        last->memory == added.memory)
        last->bytes += added.bytes;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with room has items
    else if (added.bytes > 0 && !LIST_ADD(&to->ranges, added))
        to->is_complete = false;
}

static inline bool footprint_has_pinned(const footprint *which)
{
    for (const touched_range *each = which->ranges.items; each < LIST_END(&which->ranges); each++)
        if (each->memory == MEMORY_PINNED)
            return true;
    return false;
}

static inline void footprint_free(footprint *which)
{
    free(which->ranges.items);
}

#endif
