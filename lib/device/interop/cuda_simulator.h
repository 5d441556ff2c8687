/* The calls of <ferry/cuda_compat.h> on `sim`, handed to the CUDA runtime of ferry-nvcc. That library is
 * optional, and loads on first use. */
#ifndef DEVICE_INTEROP_CUDA_SIMULATOR_H
#define DEVICE_INTEROP_CUDA_SIMULATOR_H

#include "device/backend/backend.h"

#include <ferry/cuda_call.h>

/** Called by that library as it loads. Returns whether the header asked for it, so that no kernel will run.
 */
bool simulator_register(ferry_cuda_runtime_ *runtime);

/** Whether the backend's calls go to the simulator. */
bool simulator_serves(const backend *on);

int simulator_run(const ferry_cuda_call_ *call);

/** The calls from FERRY_CUDA_ENTER_ on, for a backend that is no GPU. */
int simulator_answer(const ferry_cuda_call_ *call, const backend *on);

#endif
