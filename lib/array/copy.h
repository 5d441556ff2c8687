/* Moving arrays through the transfer gate. */
#ifndef ARRAY_COPY_H
#define ARRAY_COPY_H

#include "array/array.h"

/** ferry_to_host, for a reason of the library's own. */
ferry_status array_download(ferry_site site, ferry_reasons reason, void *dst, const ferry_array *src);

/** The same for ferry_to_device. */
ferry_status array_upload(ferry_site site, ferry_reasons reason, const ferry_array *dst, const void *data);

/** The number of live rows. Only a counted view needs a download for it. */
ferry_status array_live_rows(int64_t *out, ferry_site site, ferry_reasons reason, const ferry_array *array);

#endif
