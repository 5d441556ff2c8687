/* The program's kernels, and their CUDA code. The catalogue keeps copies, so a library may be unloaded. */
#ifndef ARRAY_USER_KERNEL_CATALOGUE_H
#define ARRAY_USER_KERNEL_CATALOGUE_H

#include "device/backend/cuda/nvrtc.h"
#include "device/context/context.h"
#include "profile/region/registry.h"

/** Guards the lists of programs, sections and kernel states. Never hold it over a dlopen: a library's
 * constructor takes it while holding the loader's lock. */
extern mutex catalogue_lock;

/** One compilation of a program. Under compile_lock. */
typedef struct {
    int architecture; /* of the image; 0 before there is one */
    text image;       /* as nvrtc_compile gives it */
    void *modules[MAX_DEVICES];
} compiled_program;

/** One unit for NVRTC to compile: a FERRY_KERNELS section, or the CUDA source of a pair. A section in a
 * header that many files include is one program. */
typedef struct {
    cuda_source source;              /* a section's has the text of its whole file */
    int first_line, last_line;       /* of a section, from its first mark to its second; else 0 */
    const char *macros, *expansions; /* as in ferry_section_ */
    const char *binary;              /* the path of the program or library that holds it */
    text strings;
    compiled_program compiled[2]; /* by cuda_source.is_general */
} program;

/** The program with this index, or NULL past the last. */
ferry_status catalogue_program(program **out, size_t index);

/** The embedded text of the one file whose path ends with `name`, or NULL. */
const char *catalogue_file(const char *name);

struct ferry_kernel_state_ {
    built_in_region region;
    bool host_only;
    section_effects effects; /* set at the first launch on sim */
    bool has_effects;
    uint64_t checked_runs;           /* on sim */
    program *code;                   /* for NVRTC, or NULL */
    void *functions[2][MAX_DEVICES]; /* once loaded: by cuda_source.is_general, and by device */
};

/** Set the kernel's state, unless it has one. */
ferry_status catalogue_enter(ferry_kernel_ *kernel);

/** The kernel of this name, among those that are loaded. */
ferry_status catalogue_find(ferry_kernel_ **out, const char *name);

/** The region "ferry.kernel.<name>". */
ferry_status kernel_region(built_in_region *out, const char *name);

#endif
