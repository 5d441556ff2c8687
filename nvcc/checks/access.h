/* Checking one access of a kernel. */
#ifndef CHECKS_ACCESS_H
#define CHECKS_ACCESS_H

#include "checks/checker.h"

/** Before the running thread makes it. `instruction` follows the call that announces it. Returns the error
 * with which the kernel must end, if it cannot go on. The launch may be unchecked afterwards. */
cudaError_t access_check(checker *in, const char *address, size_t bytes, operation does,
                         const void *instruction);

#endif
