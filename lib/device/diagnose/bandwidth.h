/* A device's memory bandwidth, with which reports compare each kernel's rate. */
#ifndef DEVICE_DIAGNOSE_BANDWIDTH_H
#define DEVICE_DIAGNOSE_BANDWIDTH_H

#include "device/context/context.h"

/** Set the device's copy_rate, once: the bytes per second, read plus written, of a large copy within it. This
 * waits for the device. The rate stays 0 if there is no room for the copy. */
void device_measure_copy_rate(device *which);

#endif
