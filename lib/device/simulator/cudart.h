/* The runtime of ferry-nvcc, as the rest of the library sees it. */
#ifndef DEVICE_SIMULATOR_CUDART_H
#define DEVICE_SIMULATOR_CUDART_H

#include <ferry/cuda_call.h>

/** Whether the program links that runtime. */
bool sim_has_runtime(void);

/** Have it make a call of <ferry/cuda_compat.h>, whose transfers are explicit ones at the call's site. */
int sim_run_header_call(const ferry_cuda_call_ *call);

#endif
