/* A module is one compiled CUDA file: the table that ferry-nvcc writes of its kernels and device variables,
 * and the calls by which its code reaches them. In C. */
#ifndef FERRY_CUDA_MODULE_H
#define FERRY_CUDA_MODULE_H
#pragma GCC system_header

#include "threads.h"

typedef struct {
    unsigned bytes, alignment;
    unsigned pointee_alignment; /* 1 unless it points to a vector */
} ferry_cuda_parameter_;

/** A kernel, as one pass sees it. */
typedef struct {
    const char *signature;                   /* in the host's pass */
    const ferry_cuda_parameter_ *parameters; /* up to one of no bytes */
    ferry_cuda_threads_ *run;                /* in the device's pass; it takes a struct of the parameters */
    unsigned max_threads;                    /* of __launch_bounds__, or 0 */
    bool is_of_library;                      /* in the device's pass: it is ours, for CUB or Thrust */
} ferry_cuda_definition_;

typedef struct {
    const void *stub;                            /* the function by which the program names it */
    const ferry_cuda_definition_ *host, *device; /* the second is NULL if that pass has no such kernel */
    const ferry_cuda_definition_ *plain;         /* a copy of `device` that is not instrumented, or NULL */
    size_t static_shared_bytes;
} ferry_cuda_kernel_entry_;

typedef struct {
    void *host; /* by which the program names it; NULL if it cannot, as for a function's static variable */
    void *device;
    size_t bytes;
    size_t host_bytes_to_clear; /* as under nvcc, the host's copy has no initial value unless it is const */
    bool starts_as_zeros;
} ferry_cuda_variable_entry_;

typedef struct {
    void *(*address)(void); /* for the block that the calling thread runs */
    size_t bytes;
    bool is_programs; /* or else the compiler's, or that of our headers */
} ferry_cuda_shared_entry_;

/** Other memory that device code may name. */
typedef struct {
    const char *start, *end;
    bool is_shared_with_host; /* a __managed__ variable; or else the code's constants and the compiler's data
                               */
} ferry_cuda_data_entry_;

typedef struct {
    int architecture; /* such as 90, or 0 if the command named none */
    size_t kernel_count, variable_count;
    const ferry_cuda_kernel_entry_ *kernels;
    const ferry_cuda_variable_entry_ *variables;
    bool may_spin; /* its device code has a loop that may wait for the host */
    bool is_instrumented;
    size_t shared_count, data_count;
    const ferry_cuda_shared_entry_ *shared;
    const ferry_cuda_data_entry_ *data;
    size_t gap_bytes; /* that are unused on each side of a device variable and of a __shared__ one */
} ferry_cuda_module_;

/** Each compiled file has its own. */
#ifdef __cplusplus
extern "C"
#else
extern
#endif
    __attribute__((visibility("hidden"))) const ferry_cuda_module_ ferry_cuda_this_module_;

FERRY_CUDA_API_ void ferry_cuda_register_module_(const ferry_cuda_module_ *module);
FERRY_CUDA_API_ void ferry_cuda_unregister_module_(const ferry_cuda_module_ *module);

/** If several modules have the kernel or variable that this thread names next, it means this one's. */
FERRY_CUDA_API_ void ferry_cuda_set_calling_module_(const ferry_cuda_module_ *module);

/** The two halves of `kernel<<<...>>>(arguments)`. The kernel's stub makes the second call. */
FERRY_CUDA_API_ void ferry_cuda_configure_(const ferry_cuda_module_ *module, const char *file, int line,
                                           const char *function, dim3 grid, dim3 block, size_t shared_bytes,
                                           cudaStream_t stream);
FERRY_CUDA_API_ void ferry_cuda_launch_(const ferry_cuda_definition_ *kernel, void *const *arguments);

/** The body of a __device__ function in the host's pass. */
FERRY_CUDA_API_ __attribute__((noreturn)) void ferry_cuda_called_on_host_(const char *file, int line);

typedef struct {
    void *start;
    size_t bytes;
} ferry_cuda_managed_variable_;

/** Pages that hold only __managed__ variables, from `start` to the multiple of 64 KiB after `end`. */
typedef struct ferry_cuda_managed_pages_ {
    char *start, *end;
    const ferry_cuda_managed_variable_ *variables; /* up to one with no start */
    struct ferry_cuda_managed_pages_ *next;        /* for the runtime */
} ferry_cuda_managed_pages_;

FERRY_CUDA_API_ void ferry_cuda_register_managed_(ferry_cuda_managed_pages_ *pages);
FERRY_CUDA_API_ void ferry_cuda_unregister_managed_(ferry_cuda_managed_pages_ *pages);

/** For one that has no such pages, since several files may define it. */
FERRY_CUDA_API_ void ferry_cuda_note_managed_variable_(const char *file, int line);

#endif
