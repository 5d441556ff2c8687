/* Compiling the catalogue's programs, and loading them onto a device. */
#ifndef USER_KERNEL_COMPILE_H
#define USER_KERNEL_COMPILE_H

#include "user_kernel/catalogue.h"

/** Held while compiling, so that threads compile nothing twice. Taken before the other locks. */
extern mutex compile_lock;

/** The kernel's function on a backend that loads code, compiled on first use. */
ferry_status kernel_function(void **out, ferry_site site, ferry_context *ctx, const ferry_kernel_ *kernel);

#endif
