/* NumPy's .npy files: version 1 is written, and 1 to 3 are read, in either byte order and either layout. */
#ifndef ARRAY_NPY_H
#define ARRAY_NPY_H

#include "array/compare.h"

/** Add all that comes before the values of an array of this type and shape. */
void npy_add_header(text *file, const ferry_array *layout);

ferry_status npy_write(const char *path, const host_values *values);

/** Free `*out` also after a failure. `like` is the array that the values are for, or NULL: see
 * npy_type_loads_as. */
ferry_status npy_read(host_values *out, const char *path, const ferry_array *like);

#endif
