/* Receiving a program's NVTX ranges, as the tool that NVTX loads. */
#ifndef PROFILE_OBSERVE_NVTX_INJECTION_H
#define PROFILE_OBSERVE_NVTX_INJECTION_H

#include "profile/observe/inject_interface.h"

/** Put Ferry's functions into the tables of one library, or of one extension. False if that fails. */
bool nvtx_take_ranges(nvtx_table_getter *get_table);
bool nvtx_take_extension(nvtx_extension *extension);

#endif
