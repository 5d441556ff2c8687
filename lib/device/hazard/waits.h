/* Which lines' explicit waits a program needs.
 *
 * Each conflict between two pieces of work gives a set of lines, of which at least one must keep its wait.
 * The lines that stay are a minimal hitting set of those sets, so all the others can go together. */
#ifndef DEVICE_HAZARD_WAITS_H
#define DEVICE_HAZARD_WAITS_H

#include "device/hazard/work.h"
#include "profile/ledger/wait_verdict.h"

/** The later in this list, the more it says. */
typedef enum {
    PURPOSE_NONE,
    PURPOSE_UNKNOWN,
    PURPOSE_UNCHECKED,   /* `earlier` is work whose footprint is not known */
    PURPOSE_TIMER,       /* or another call whose result depends on the device's progress */
    PURPOSE_OUTPUT,      /* `earlier` prints */
    PURPOSE_HOST_MEMORY, /* the host may use what `earlier` touches */
    PURPOSE_CONFLICT,    /* of `earlier` with `later` */
} purpose_kind;

typedef struct {
    purpose_kind kind;
    work_label earlier, later;
} wait_purpose;

/** The waits of one kind at one line. A line in a short function has one of these for each line that calls
 * it. */
typedef struct {
    const ferry_site *site, *caller;
    wait_kind kind;
    uint64_t count;
    wait_purpose purpose; /* for which it must stay, whichever others do */
    bool is_removed;      /* while the verdicts are made */
} wait_line;

typedef LIST(wait_line *) wait_line_list;

/** Stands for all of them. */
extern wait_line implied_waits;

/** NULL when out of memory. */
wait_line *wait_line_at(const ferry_site *site, const ferry_site *caller, wait_kind kind);

/** The line may be NULL. */
void wait_keep(wait_line *line, const wait_purpose *purpose);
void waits_keep_one_of(const wait_line_list *lines, const wait_purpose *purpose);

/** Something that sim cannot follow may depend on any wait, so none is called needless. */
void waits_give_up(void);

/** Add a verdict on each line with explicit waits. False when out of memory. */
bool waits_judge(wait_verdicts *out);

#endif
