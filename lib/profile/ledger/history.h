/* The history of a run, from which lib/profile/loops finds its loops: which call paths launched, copied,
 * waited, allocated and polled, how often, and in which order. It lies in the budget's journal, or else in
 * one of the process's own.
 *
 * Its memory is bounded. Totals, and the times of a path's first and last call, are kept for the whole run.
 * The order is kept for a while after each path's first call, which covers the start of every loop. */
#ifndef PROFILE_LEDGER_HISTORY_H
#define PROFILE_LEDGER_HISTORY_H

#include "profile/ledger/entry.h"
#include "profile/ledger/journal.h"

/** The order is kept for so many calls after a new path. */
enum { ORDERED_AFTER_NEW_PATH = 1 << 18 };

typedef struct {
    record_head head;
    int line;
    char strings[]; /* the file and the function */
} site_record;

/** Calls of one kind from one call path. */
typedef struct {
    record_head head;
    ferry_kinds kind;
    ferry_reasons reason;
    bool blocks, frees, is_late, is_library_work;
    uint32_t variant; /* counts the kernels that this path launches, in the order of their first launches */
    uint64_t kernel, may_wrap, unlisted;
    record_id without_lines; /* a site_record, or 0 */
    int count;
    record_id frames[];
} place_record;

/** A place's calls on one thread. Time is the number of calls that the whole run had made. */
typedef struct {
    record_head head;
    record_id place;
    uint32_t thread; /* a number that no other running thread has. Among many, a new thread takes over an
                        ended one's */
    uint32_t process;
    bool is_main_thread;
    uint64_t count, bytes, first, last;
} series_record;

typedef struct {
    record_id series; /* 0 if the process ended before it wrote this. Odd if calls before it were left out */
    uint32_t bytes;   /* the low bits, which serve only to compare */
} logged_call;

/** Set at start-up if a report may be asked for, which then has the costs of lines. */
extern bool keeps_order PRIVATE_EXPORT(keeps_order);

/** Whether the history is kept. Set at start-up if a report at exit is wanted, and by history_share. */
extern bool keeps_history PRIVATE_EXPORT(keeps_history);

/** At start-up: write into this journal, whatever range is being profiled. */
void history_share(journal *of_budget);
bool history_is_shared(void) PRIVATE_EXPORT(history_is_shared);

/* The rest is called under ledger_lock. */

/** Add a call. Its entry has `callers`. `kernel` tells the launches of one path apart. A late call is one
 * that a tool reported long after it was made. */
void history_add(const ledger_entry *call, uint64_t kernel, bool is_late);

/** The journal, or NULL if nothing has been added, and this process's number in it. */
const journal *history_of_process(uint32_t *process);

/** Forget the process's calls so far, unless a budget needs them. */
void history_reset(void);
void history_after_fork(void);

#endif
