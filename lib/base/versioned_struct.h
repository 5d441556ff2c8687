/* Public structs whose first field is their size, so that one from the headers of another release is refused.
 */
#ifndef BASE_VERSIONED_STRUCT_H
#define BASE_VERSIONED_STRUCT_H

#include "base/error.h"

/** Copy a user's options. All fields are zero if `given` is NULL. */
ferry_status versioned_struct_read(void *known, size_t known_size, const void *given);

/** Copy a result into a user's struct. */
ferry_status versioned_struct_write(void *given, const void *known, size_t known_size);

#endif
