/* What `ferry info` prints: what this build and this machine can do, and why not the rest. */
#ifndef PROFILE_PROCESS_INFO_H
#define PROFILE_PROCESS_INFO_H

#include "base/text.h"

ferry_status print_info(FILE *to);

#endif
