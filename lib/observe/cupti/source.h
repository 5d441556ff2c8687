/* The edge: CUPTI's callbacks and records, and NVTX's calls, turned into the collector's terms. */
#ifndef OBSERVE_CUPTI_SOURCE_H
#define OBSERVE_CUPTI_SOURCE_H

#include "observe/observer.h"

/** Subscribe, or take up the collector's further wishes. FERRY_ERR_UNAVAILABLE says why not. */
ferry_status cupti_start(void);

/** Take the records of the work that has ended. It does not wait for the device. */
void cupti_flush(void);

/** In the child of a fork, where CUDA cannot be used. */
void cupti_after_fork(void);

/** Become the NVTX tool of the module that offers this function for its tables. */
typedef const void *nvtx_table_getter(uint32_t id);
bool nvtx_take_ranges(nvtx_table_getter *get_table);

#endif
