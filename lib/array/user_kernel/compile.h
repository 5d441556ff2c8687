/* Compiling the catalogue's programs, and loading them onto a device. */
#ifndef ARRAY_USER_KERNEL_COMPILE_H
#define ARRAY_USER_KERNEL_COMPILE_H

#include "array/user_kernel/catalogue.h"

/** Guards each program's compiled image and loaded modules. It is held while compiling, so that two threads
 * never compile the same program. */
extern mutex compile_lock;

/** The kernel's function on a backend that loads code, compiled on first use. See cuda_source for
 * `is_general`. */
ferry_status kernel_function(void **out, ferry_site site, ferry_context *ctx, const ferry_kernel_ *kernel,
                             bool is_general);

#endif
