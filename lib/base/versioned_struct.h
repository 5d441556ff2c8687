/* Public structs whose first field is their size, so that a release can add fields at their end. */
#ifndef BASE_VERSIONED_STRUCT_H
#define BASE_VERSIONED_STRUCT_H

#include "base/error.h"

/** Copy a user's options into the struct as this library knows it. Fields that the user's lacks are zero, and
 *  so are all if `given` is NULL. */
ferry_status versioned_struct_read(void *known, size_t known_size, const void *given);

/** Copy a result into a user's struct, as far as that struct's size reaches. */
ferry_status versioned_struct_write(void *given, const void *known, size_t known_size);

#endif
