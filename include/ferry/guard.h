/* Guards stop or log a transfer as it happens. They hold for the calling thread, and nest. */
#ifndef FERRY_GUARD_H
#define FERRY_GUARD_H

#include <ferry/ledger.h>

typedef enum {
    FERRY_GUARD_ALLOW = 0,
    FERRY_GUARD_LOG = 1,    /**< print a line to stderr, once for each site and kind */
    FERRY_GUARD_FORBID = 2, /**< move nothing, and return FERRY_ERR_FORBIDDEN */
} ferry_guard_level;

/** Set the level of some kinds until the matching pop. Kinds not named keep their level. */
FERRY_API ferry_status ferry_guard_push(ferry_kinds kinds, ferry_guard_level level);

/** Like ferry_guard_push, except that exempt transfers keep the level that they had. */
FERRY_API ferry_status ferry_guard_push_except(ferry_kinds kinds, ferry_guard_level level,
                                               const ferry_exemption *exempt);

/** Undo this thread's latest push. If there was no push, the result is FERRY_ERR_NESTING. */
FERRY_API ferry_status ferry_guard_pop(void);

#endif
