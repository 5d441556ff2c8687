/* OpenMP's target regions and their copies, through its tool interface, OMPT. LLVM's runtime has that from
 * release 17. */
#ifndef PROFILE_OBSERVE_OPENMP_H
#define PROFILE_OBSERVE_OPENMP_H

#include "profile/observe/inject_interface.h"

bool openmp_is_watched(void);

#endif
