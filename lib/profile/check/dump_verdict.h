/* The verdict on --dump and --compare, from their journal. */
#ifndef PROFILE_CHECK_DUMP_VERDICT_H
#define PROFILE_CHECK_DUMP_VERDICT_H

#include "profile/ledger/journal.h"

/** A process has compared this file. The run must compare every array in each folder that a RECORD_REFERENCE
 * names. */
void dumps_note_compared(journal *shared, const char *folder, const char *name)
    PRIVATE_EXPORT(dumps_note_compared);

/** Whether every dump was written, and the run had every array of its reference and no other. Says why not.
 */
bool dumps_conclude(const journal *shared);

#endif
