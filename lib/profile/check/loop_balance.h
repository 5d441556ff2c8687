/* Each section of a run, set against the budget's limits for it. */
#ifndef PROFILE_CHECK_LOOP_BALANCE_H
#define PROFILE_CHECK_LOOP_BALANCE_H

#include "profile/check/balance.h"
#include "profile/check/blame.h"

/** How a section of the run compares with the recorded one. */
typedef struct {
    double length;       /* in recorded steps; 1 outside loops */
    double run_factor;   /* from the run's steps to those */
    bool is_same_length; /* so a mean must not have grown at all */
    /* By kind: how much of their room the means leave unused, from 0 to 1. Nothing else may take it. */
    amount unused_room[LIMITED_KIND_COUNT];
    double times_shorter; /* than the recorded run */
    /* What had a period on one side is only a mean on the other, as when output moves to a thread. The
     * periods that the run began are then compared, and not their rates. */
    bool compares_totals;
} scaling;

typedef struct {
    comparison lines;
    scaling scale;
    budget converted; /* one section, whose lines are all totals */
    balance sum;
    amount found[LIMITED_KIND_COUNT], allowed[LIMITED_KIND_COUNT];
    double unit; /* of those totals, for each step */
} section_balance;

typedef struct {
    const budget *limits;
    run_lines run;
    LIST(section_balance) sections; /* by the run's section */
    double main_ratio;              /* the main loop's length, over the recorded one */
    bool is_in_total; /* the run made the calls of the main loop, but they were not taken for one */
} loop_balance;

/** Fill in the sections, once `limits` and `run` are set. */
ferry_status loop_balance_settle(loop_balance *in);
void loop_balance_free(loop_balance *in);

/** Whether the run has a loop for that section of the budget. */
bool loop_balance_has_section(const loop_balance *in, const budget_section *limits);

/** A figure without a limit becomes infinite. */
amount amount_times(traffic limit, double factor);
amount amount_allowed_by(const allowance *line, const scaling *scale);

/** Add to each kind that the line counts for. */
void amounts_add(amount by_kind[LIMITED_KIND_COUNT], const allowance *line, amount added);

#endif
