/* A run, described as a budget describes one: sections for its loops, with a line for each call path.
 * Recording writes these down, and a check compares them with the budget's. */
#ifndef PROFILE_CHECK_RUN_LINES_H
#define PROFILE_CHECK_RUN_LINES_H

#include "profile/check/budget.h"

typedef struct {
    const found_loop *loop;       /* NULL for what is outside loops */
    const budget_section *limits; /* the budget's section for it, or NULL */
    double length;                /* of the loop, in the steps that those limits were recorded with */
    path_lines lines;
} run_section;

typedef struct {
    run_loops found;
    source_files sources;
    LIST(call_path *) paths; /* by the index of a place */
    LIST(run_section)
    sections; /* the main loop first, each loop before its inner ones, and the outside last */
} run_lines;

/** For a check against `limits`, the sections are the loops that it has, and the run's other time loops. For
 * a recording, they are the loops that a new budget should have, and `limits` is the one before. */
ferry_status run_lines_make(run_lines *out, const journal *history, const budget *limits, bool is_recording);
void run_lines_free(run_lines *run);

/** Add "the loop at FILE:LINE" or the like, not escaped. */
void run_section_print(text *out, source_files *sources, const run_section *section);

/** Add what the finder took for a step, as a sentence's end. */
void step_print(text *out, source_files *sources, const found_loop *found);

/** In loop_match.c: give each of the run's loops, in their order, its section of the budget or NULL. That is
 * the section outside loops for a time loop whose launches the budget has there. */
ferry_status loops_match(const budget_section **sections, const run_lines *run, const budget *limits);

/** In loop_length.c: how many of the recorded steps the loop has run. `limits` may be NULL. */
double loop_length(const run_lines *run, const found_loop *found, const budget_section *limits);

/** A line of the run's, and the budget's line that is most like it. */
typedef struct {
    const path_line *line, *partner; /* NULL if none is left */
} line_pair;

typedef LIST(line_pair) line_pairs;
typedef LIST(const path_line *) line_pointers;

/** In path_match.c: give each pair a partner of its own from `old`, which is of the same kind, and may be the
 * same line after an edit. */
ferry_status lines_match(line_pairs *pairs, const line_pointers *old);

#endif
