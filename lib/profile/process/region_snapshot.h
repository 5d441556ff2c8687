/* Reading the threads' call trees into the rows that reports use. */
#ifndef PROFILE_PROCESS_REGION_SNAPSHOT_H
#define PROFILE_PROCESS_REGION_SNAPSHOT_H

#include "profile/report/region_rows.h"

/** The regions so far, with all threads added up. The caller frees the items, also after a failure. */
ferry_status regions_snapshot(region_rows *rows);

/** CUDA loads a kernel's code in its first launch. Move that time to a row beside the kernel's. */
ferry_status regions_set_loading_apart(region_rows *rows);

#endif
