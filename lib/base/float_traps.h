/* Keeping Ferry's own arithmetic from firing a program's floating-point traps, or setting its flags. */
#ifndef BASE_FLOAT_TRAPS_H
#define BASE_FLOAT_TRAPS_H

#include "base/error.h"

#include <fenv.h>

#ifdef __x86_64__
typedef unsigned float_environment; /* the MXCSR register */
#else
typedef fenv_t float_environment;
#endif

/** Turn this thread's traps off until the end of the block, and then restore its traps and exception flags.
 * The block must run no user code. It must not start an OpenMP team either, because new threads would inherit
 * the disabled traps and keep them. */
#define HOLD_FLOAT_TRAPS() \
    __attribute__((unused)) SCOPED(float_traps_restore) float_environment held_traps_ = float_traps_hold()

float_environment float_traps_hold(void);
void float_traps_restore(const float_environment *saved);

#endif
