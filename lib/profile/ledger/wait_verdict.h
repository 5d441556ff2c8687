/* What sim has found out about each line's explicit waits, for this input. */
#ifndef PROFILE_LEDGER_WAIT_VERDICT_H
#define PROFILE_LEDGER_WAIT_VERDICT_H

#include "base/list.h"
#include "base/site.h"

#include <stdint.h>

/** Of two ranks' verdicts, the later in this list holds. */
typedef enum {
    WAIT_IS_NEEDLESS, /* all such lines can go together */
    WAIT_IS_UNCHECKED,
    WAIT_SERVES_TIMER,
    WAIT_IS_NEEDED,
    WAIT_USES,
} wait_use;

/** In a saved profile. */
extern const char *const wait_use_names[WAIT_USES];

typedef struct {
    const ferry_site *site;   /* interned: the call itself, even if it is in a wrapper */
    const ferry_site *caller; /* if it is in a short function, a line that calls that; otherwise NULL */
    uint64_t count;
    wait_use use;
    const char *why; /* a sentence, or "" if it is needless; interned, and not escaped */
} wait_verdict;

/** Sorted by file and line, and then by caller. Each has one, even if it is in several instances of a
 * template. */
typedef LIST(wait_verdict) wait_verdicts;

/** Add one, or merge it with that of its line. False when out of memory. */
bool wait_verdicts_add(wait_verdicts *list, const wait_verdict *added) PRIVATE_EXPORT(wait_verdicts_add);

/** NULL if there is none. */
const wait_verdict *wait_verdict_at(const wait_verdicts *list, const ferry_site *site,
                                    const ferry_site *caller);

/** Whether both are about the same line, for any caller. */
bool wait_verdicts_share_line(const wait_verdict *a, const wait_verdict *b);

#endif
