/* The verdict on --dump and --compare, from their journal. */
#ifndef PROFILE_CHECK_DUMP_VERDICT_H
#define PROFILE_CHECK_DUMP_VERDICT_H

#include "profile/ledger/journal.h"

/** A process compares with this folder, so the run must compare every array in it. */
void dumps_note_reference(journal *shared, const char *folder) PRIVATE_EXPORT(dumps_note_reference);
void dumps_note_compared(journal *shared, const char *folder, const char *name)
    PRIVATE_EXPORT(dumps_note_compared);

/** Whether every dump was written, and the run had every array of its reference and no other. Says why not.
 */
bool dumps_conclude(const journal *shared);

#endif
