/* The transfers of forked children that never report, such as the workers of Python's multiprocessing, which
 * leave by _exit. A child also writes its transfers to a journal, from which the first process takes them. */
#ifndef LEDGER_FORKED_H
#define LEDGER_FORKED_H

#include "ledger/entry.h"

/** Whether forked_record has a journal to write to. */
extern bool is_forked_child;

/* Under ledger_lock: before a fork of a process that will report, in the child, and for each of its entries.
 */
void forked_prepare(void);
void forked_start_child(void);
void forked_record(const ledger_entry *entry);

/** At exit. A child is about to report its own transfers. The first process passes `adopt` the rows of the
 * children that have not, with `waited` in ticks, and leaves a note. */
void forked_finish(void (*adopt)(const ledger_entry *row));

#endif
