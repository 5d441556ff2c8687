/* The second compilation of a file's device code, without the calls that check its accesses. */
#ifndef DRIVER_PLAIN_COPY_H
#define DRIVER_PLAIN_COPY_H

#include "driver/pairing.h"

/** All zero stands for a file that has none. */
typedef struct {
    object_file object;
    LIST(const symbol *) kernels; /* the definition for each of the paired kernels, or NULL */
} plain_copy;

/** Mark the sections whose variables the copy takes from `paired->device`, and find the kernels that can run
 * beside that object's. Close it also after a failure. */
ferry_status plain_copy_open(plain_copy *out, const char *path, const paired_objects *paired);
void plain_copy_close(plain_copy *copy);

#endif
