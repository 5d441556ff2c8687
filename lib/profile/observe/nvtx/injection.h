/* Receiving a program's NVTX ranges, as the tool that NVTX loads. */
#ifndef PROFILE_OBSERVE_NVTX_INJECTION_H
#define PROFILE_OBSERVE_NVTX_INJECTION_H

#include <stdbool.h>
#include <stdint.h>

/** Each library that uses NVTX has its own function tables, which this function gives. */
typedef const void *nvtx_table_getter(uint32_t id);

/** Put Ferry's functions into one library's tables. False if that fails. */
bool nvtx_take_ranges(nvtx_table_getter *get_table);

/** NVTX's nvtxExtModuleInfo_t, through which an extension such as that for payloads gives its own table. */
typedef struct nvtx_extension nvtx_extension;
bool nvtx_take_extension(nvtx_extension *extension);

#endif
