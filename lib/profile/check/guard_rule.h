/* What a guard applies to, and the syntax of --guard, which puts guards on regions by name. */
#ifndef PROFILE_CHECK_GUARD_RULE_H
#define PROFILE_CHECK_GUARD_RULE_H

#include "profile/ledger/entry.h"
#include "profile/ledger/journal.h"

#include <ferry/guard.h>

typedef struct {
    ferry_kinds kinds;
    ferry_guard_level level;
    ferry_exemption exempt;
    const char *region; /* the name that --guard gave; NULL for a guard that the program pushed */
    int serial_calls;   /* its open calls that began outside OpenMP's parallel regions; changed atomically */
    bool ran;           /* whether that region has been entered */
} guard;

typedef LIST(guard) guard_list;

/** A thread's first forbidden transfer while another thread was in a guarded region. It fails the run, unless
 * this thread later enters a guarded region itself, and so was not working for the other. */
typedef struct {
    record_head head;
    bool is_withdrawn;
    char sentence[];
} worker_record;

/** Add the guards of "REGION[=WORD,...];...". The caller frees the items. */
ferry_status guard_rules_parse(guard_list *out, const char *description);

#endif
