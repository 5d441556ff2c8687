/* The transfers and regions of children that never report, such as the workers of Python's multiprocessing,
 * which leave by _exit or are terminated. A child keeps both in a journal, from which the process that
 * started it takes them at exit. */
#ifndef PROFILE_LEDGER_FORKED_H
#define PROFILE_LEDGER_FORKED_H

#include "profile/ledger/entry.h"
#include "profile/ledger/journal.h"

/** Whether forked_record has a journal to write to. */
extern bool is_forked_child;

/** At start-up under a `ferry run` that saves a profile or a trace: use its journal, which reaches the
 * workers of a fork server too. `owner` is the run's process that started this one, or 0. */
void forked_join(journal *of_run, pid_t owner);

/* Under ledger_lock: before a fork of a process that will report, and for each of a child's entries. */
void forked_prepare(void);
void forked_record(const ledger_entry *entry);

/** In the child of a fork, with no lock held. */
void forked_start_child(void);

/** The process is about to end without a report, so its open regions end now. Safe in a signal's handler. */
void forked_note_end(void);

/** Forget what this process and its children have done so far. */
void forked_reset(void);

/** Whether forked_finish would find the work of a child. */
bool forked_have_work(void);

/** At exit, when this process is about to report. It takes the regions of its children that have not, passes
 * `adopt` their rows with `waited_ticks`, and leaves a note. False if some did not fit the journal. */
bool forked_finish(void (*adopt)(const ledger_entry *row));

/** For `ferry run`: a process whose work is in no report, or 0. */
pid_t forked_find_unreported(const journal *of_run);

#endif
