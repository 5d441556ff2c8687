/* What sim finds that a GPU hides: host code that touches device memory, or that races with queued work. */
#ifndef DEVICE_SIMULATOR_HOST_ACCESS_H
#define DEVICE_SIMULATOR_HOST_ACCESS_H

#include "base/text.h"
#include "device/simulator/interface.h"

/** Called at start-up. Hazards are looked for only if they would be reported. */
void host_access_start(bool finds_hazards);

/** Whether that is so. */
bool host_access_has_report(void);

/** What the runtime of ferry-nvcc gave ferry_sim_start; all zero in a program without it. */
extern sim_runtime linked_cudart;

/** Report the races that only a comparison finds, with work that the host has not waited for. */
void host_access_flush(void);

#endif
