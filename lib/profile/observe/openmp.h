/* OpenMP's target regions and their copies, through its tool interface, OMPT. LLVM's runtime has that from
 * release 17. */
#ifndef PROFILE_OBSERVE_OPENMP_H
#define PROFILE_OBSERVE_OPENMP_H

#include <stdbool.h>

/** OMPT's ompt_start_tool_result_t. */
typedef struct openmp_tool openmp_tool;

/** Called as the OpenMP runtime starts. NULL for a program that offloads nothing, which then pays nothing. */
openmp_tool *openmp_starts(bool is_linked);
bool openmp_is_watched(void);

#endif
