/* Measuring what --device-time adds to a GPU's commands, so that costs can leave it out. */
#ifndef DEVICE_DIAGNOSE_TIMER_OVERHEADS_H
#define DEVICE_DIAGNOSE_TIMER_OVERHEADS_H

#include "device/context/device.h"

/** Tell the timeline, once, if it wants to know. */
void device_measure_timer_overheads(const device *which);

#endif
