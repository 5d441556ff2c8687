/* When the sources of foreign events start, and what they are asked for. CUPTI slows a program down and
 * serves only one tool, so a program that links libferry gets it only on request. */
#ifndef PROFILE_OBSERVE_SOURCES_H
#define PROFILE_OBSERVE_SOURCES_H

#include "base/text.h"
#include "profile/observe/nvtx/injection.h"

/** Read the settings, and have CUDA call back when it starts. Called at start-up. `checks_need_foreign` turns
 * --foreign on, unless its setting is given. */
void sources_configure(bool checks_need_foreign);

/** Bring the activities up to date. If something that was asked for never started, add a line, or if CUDA ran
 * all the same, a blind spot. */
void sources_flush(text *notes);

/** The program has the runtime of ferry-nvcc in place of CUDA. Its calls pass the gates, so no source is
 * needed. Returns whether its NVTX ranges are to be regions. */
bool sources_cuda_is_simulated(void) PRIVATE_EXPORT(sources_cuda_is_simulated);

void sources_after_fork(void);

#endif
