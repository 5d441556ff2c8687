/* What an address in a kernel points to. */
#ifndef CHECKS_BOUNDS_H
#define CHECKS_BOUNDS_H

#include "checks/checker.h"

/** Set the site's range and shadow for these bytes, and report them if they are invalid. Returns the error
 * with which the kernel must end, if it cannot go on. */
cudaError_t bounds_locate(checker *in, access_site *site, byte_range access);

/** Report an access of that alignment, unless it is to the thread's private memory. Returns whether it did.
 */
bool bounds_report_misaligned(checker *in, const void *instruction, const char *address, size_t alignment);

#endif
