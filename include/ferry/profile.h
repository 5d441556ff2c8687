/* The profile so far: every thread's regions and the process's ledger. A program needs these calls only
 * to report at a moment of its own; FERRY_OUTPUT and FERRY_SAVE do the same at exit. */
#ifndef FERRY_PROFILE_H
#define FERRY_PROFILE_H

#include <ferry/status.h>
#include <stdio.h>

typedef enum {
    FERRY_OUTPUT_SUMMARY = 0,  /**< the tree of regions, then the transfers; long lists are cut */
    FERRY_OUTPUT_BRIEF = 1,    /**< the ten regions with most time of their own, and transfer totals */
    FERRY_OUTPUT_DETAILED = 2, /**< the whole tree, the whole flat view and every transfer row */
    FERRY_OUTPUT_NONE = 3,
} ferry_output;

/** Print the profile. Other threads may go on; regions still open count up to now, as unfinished. */
FERRY_API ferry_status ferry_profile_print(FILE *to, ferry_output output);

/** Save the profile as JSON, whole or not at all. In `path`, %p is the process id, %r the MPI rank and
 *  %% a percent sign. */
FERRY_API ferry_status ferry_profile_save(const char *path);

/** Print what `ferry info` does: backends, devices, topology and optional features. */
FERRY_API ferry_status ferry_print_info(FILE *to);

#endif
