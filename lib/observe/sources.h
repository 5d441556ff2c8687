/* When the collector starts, and what it is asked for. CUPTI slows a program and has room for one tool, so a
 * program that links Ferry gets it only on request. */
#ifndef OBSERVE_SOURCES_H
#define OBSERVE_SOURCES_H

#include "observe/cupti/source.h"

/** Read the settings, and have CUDA call back when it starts. */
void watch_start(void);

/** Bring the activities up to date, and add a line if something that was asked for never started. */
void watch_collect(text *notes);

/* For the injected module; see private.h. */
void watch_cuda_starts(bool is_linked);
bool watch_nvtx_starts(bool is_linked, nvtx_table_getter *get_table);

void watch_after_fork(void);

#endif
