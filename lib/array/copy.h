/* Moving arrays through the transfer gate. */
#ifndef ARRAY_COPY_H
#define ARRAY_COPY_H

#include "array/array.h"

/** ferry_to_host, for a reason of the library's own. */
ferry_status array_download(ferry_site site, ferry_reasons reason, void *dst, const ferry_array *src);

#endif
