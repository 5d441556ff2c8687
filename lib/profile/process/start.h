/* Joining the profiler, for a part of Ferry that lies in another library. */
#ifndef PROFILE_PROCESS_START_H
#define PROFILE_PROCESS_START_H

#include "profile/process/parts.h"

/** Register a part and start it. Its library's constructor calls this, after the profiler's has run. */
void process_join(process_part *part) PRIVATE_EXPORT(process_join);

/** Only the `ferry` command defines this. The variables that it inherits are for the program that it runs. */
extern const bool ferry_is_the_command_ __attribute__((weak, visibility("default")));

#endif
