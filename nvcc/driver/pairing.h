/* Finding a file's kernels and device variables in the objects of its two passes. */
#ifndef DRIVER_PAIRING_H
#define DRIVER_PAIRING_H

#include "driver/object.h"
#include "rewrite/rewrite.h"

typedef struct {
    const symbol *stub, *host, *device; /* the first and the last may be NULL */
    size_t static_shared_bytes;
} kernel_pair;

typedef struct {
    const symbol *host, *device; /* the first may be NULL */
} variable_pair;

typedef LIST(variable_pair) variable_pairs;

/** All zero is empty. */
typedef struct {
    object_file host, device;
    LIST(kernel_pair) kernels;
    variable_pairs variables;        /* of which the device has its own copy */
    variable_pairs shared_variables; /* of which both passes are to use the host's */
    reached_set needed; /* of the device's object: by the kernels, variables and strong exports */
} paired_objects;

/** Open the two objects, and fill the rest in. Fails with a compiler's text if a kernel uses a host variable.
 */
ferry_status objects_pair(paired_objects *out, const char *host, const char *device,
                          const rewritten_source *source, bool is_relocatable);
void paired_objects_free(paired_objects *gone);

bool is_kernel_definition(const char *name);

/** Whether the program declared it __shared__, with a size. */
bool is_static_shared_memory(const symbol *which);

/** In managed_pages.c: add to the script that joins the objects, to the C source that is joined with them,
 * and to its list of local symbols, what makes managed memory of the shared variables. */
void place_managed_variables(text *script, text *source, text *locals, const paired_objects *objects);

/** With -rdc: whether the symbol belongs to device code that files share. */
bool is_device_symbol(const symbol *which);

#endif
