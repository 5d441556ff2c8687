/* When the sources of foreign events start, and what they are asked for. CUPTI slows a program down and
 * serves only one tool, so a program that links libferry gets it only on request.
 *
 * A source is a tool interface that tells Ferry of copies, waits and kernels which did not pass its gates. It
 * reports them through observer.h. If the program's runtime loads it, its entry point is in
 * lib/profile/inject. */
#ifndef PROFILE_OBSERVE_SOURCES_H
#define PROFILE_OBSERVE_SOURCES_H

#include "base/text.h"
#include "profile/observe/inject_interface.h"

/** Read the settings, and have CUDA call back when it starts. Called at start-up. `checks_need_foreign` turns
 * --foreign on, unless its setting is given. */
void sources_configure(bool checks_need_foreign);

/** Bring the activities up to date. If something that was asked for never started, add a line, or if CUDA ran
 * all the same, a blind spot. */
void sources_flush(text *notes);

/** The program has the runtime of ferry-nvcc in place of CUDA. Its calls pass the gates, so no source is
 * needed. Returns whether its NVTX ranges are to be regions. */
bool sources_cuda_is_simulated(void) PRIVATE_EXPORT(sources_cuda_is_simulated);

/** Whether the program's NVTX ranges are to be regions. */
bool sources_want_ranges(void);

/* In cupti/source.c. */

/** Begin to report what observer_enabled() asks for. It is called again when that grows.
 * FERRY_ERR_UNAVAILABLE says why it cannot. */
ferry_status cupti_start(void);
/** Report the events that CUPTI has buffered. It does not wait for the device. */
void cupti_flush(void);
/** In the child of a fork. */
void cupti_after_fork(void);

#endif
