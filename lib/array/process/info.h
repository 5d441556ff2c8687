/* All that the `ferry` command takes from libferry, which it loads only for `ferry info`. */
#ifndef ARRAY_PROCESS_INFO_H
#define ARRAY_PROCESS_INFO_H

#include "base/error.h"

#include <stdio.h>

ferry_status print_info(FILE *to) PRIVATE_EXPORT(print_info);

#endif
