/* The rate against which reports set a kernel's. */
#ifndef DIAGNOSE_BANDWIDTH_H
#define DIAGNOSE_BANDWIDTH_H

#include "device/context.h"

/** The bytes per second, read plus written, of a large copy within the device. It is measured once, if
 *  `may_measure`, after a wait for the device. 0 if unknown: there may be no room for the copy. */
uint64_t device_copy_rate(device *which, bool may_measure);

#endif
