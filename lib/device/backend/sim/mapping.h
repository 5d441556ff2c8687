/* The address range of the sim device, which is accessible only while the device executes commands. Call
 * these functions under sim_lock. */
#ifndef DEVICE_BACKEND_SIM_MAPPING_H
#define DEVICE_BACKEND_SIM_MAPPING_H

#include "base/error.h"

/** How much address space sim may take by default: half of what `ulimit -v` leaves, or SIZE_MAX. */
size_t mapping_allowance(void);

/** Reserve addresses for `capacity` bytes, once. */
ferry_status mapping_reserve(char **start, size_t capacity);

/** Note that the first `bytes` are in use. Only as much as has ever been in use is made accessible. */
ferry_status mapping_use(size_t bytes);

/** Make the memory accessible, and inaccessible again. Calls nest. */
ferry_status mapping_open(void);
void mapping_close(void);

/** These two need no lock, and are safe in a signal handler. */
bool mapping_is_open(void);
bool mapping_holds(const void *pointer);

/** Whether it is in the part that has been used, and so is accessible while the memory is open. */
bool mapping_reaches(const void *pointer);

#endif
