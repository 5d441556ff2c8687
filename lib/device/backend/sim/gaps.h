/* The free ranges of the sim device's memory, as offsets. Taking and returning a range cost the logarithm of
 * their number. Call these functions under sim_lock. */
#ifndef DEVICE_BACKEND_SIM_GAPS_H
#define DEVICE_BACKEND_SIM_GAPS_H

#include <stdbool.h>
#include <stddef.h>

/** Begin with one free range, [0, bytes). False when the host is out of memory. */
bool gaps_start(size_t bytes);

size_t gaps_widest(void);

/** Take the lowest range of `bytes`, which must be at most gaps_widest(). False when the host is out of
 * memory. */
bool gaps_take(size_t *start, size_t bytes);

/** Return a range that was taken, and join it to its free neighbours. This cannot fail. */
void gaps_return(size_t start, size_t bytes);

#endif
