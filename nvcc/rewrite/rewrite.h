/* From a preprocessed CUDA source to C++ for the host's compiler, line for line. As under nvcc there are two
 * passes, which are compiled apart: the host's, and the device's, in which __CUDA_ARCH__ is defined. The
 * results call into the namespace ferry_cuda_ of include/ferry_cuda/launch.h. */
#ifndef REWRITE_REWRITE_H
#define REWRITE_REWRITE_H

#include "rewrite/tokens.h"

/** Each kernel has a static variable of this name in both passes: a ferry_cuda_definition_. */
#define KERNEL_DEFINITION "ferry_cuda_kernel_"

/** The mangled name of the pointer that stands for an `extern __shared__` array has this ABI tag. */
#define DYNAMIC_SHARED_TAG "dynamic_shared"

typedef struct {
    const text *host, *device; /* the preprocessor's output without and with __CUDA_ARCH__ */
    bool is_relocatable;       /* -rdc: other files may use this one's device functions and variables */
    bool flushes_denormals;
    bool is_for_clang;
} cuda_source;

/** A __device__, __constant__ or __managed__ variable, or a template of one. */
typedef struct {
    const char *name;     /* interned, and qualified by its named namespaces, as in `a::b::x` */
    bool is_in_c_linkage; /* inside `extern "C"`, so its symbol may lack those namespaces */
    bool is_managed;
    bool is_hidden_from_host; /* it is `extern` without -rdc, and so no symbol for the runtime's calls */
} device_variable;

typedef LIST(device_variable) device_variables;

/** All zero is empty. It points into the source's texts. */
typedef struct {
    text host, device;
    device_variables variables;
    token_list device_words; /* of the program's kernels and __device__ functions */
    /* Of the device's pass. */
    bool has_kernels, has_device_destructor;
} rewritten_source;

/** FERRY_ERR_UNAVAILABLE, with a compiler's "file:line: error: ..." text, if the source uses what is refused.
 */
ferry_status cuda_rewrite(rewritten_source *out, const cuda_source *source);
void rewritten_source_free(rewritten_source *gone);

#endif
