/* The CUDA kernels, as the C code of the backend sees them. */
#ifndef KERNELS_CUDA_DEVICE_H
#define KERNELS_CUDA_DEVICE_H

#include "common/call.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where the next kernel stamps its start and its end, as ferry_stamps_ has it. A launch sets `resumes`. */
typedef struct {
    uint64_t *start, *end;
    bool resumes;
} timestamp_slots;

typedef struct {
    cudaStream_t stream;
    timestamp_slots *stamps;
    unsigned *ticket; /* on the device, and zero between kernels: counts the blocks that have finished */
    bool overlaps_launches; /* a kernel may be set up while the one before it still runs; see ferry_kernel */
    bool can_overlap_launches;
    struct cublasContext *blas; /* made on first use */
} cuda_queue;

#define CUDA_KERNEL(id, name) cudaError_t cuda_##name(const cuda_queue *queue, const kernel_call *call);
KERNELS(CUDA_KERNEL)
#undef CUDA_KERNEL

/** An empty kernel, which stamps for work that cannot. */
cudaError_t cuda_mark_time(const cuda_queue *queue);

cudaError_t cuda_sort_workspace(size_t *bytes, const kernel_call *call);

/** Load cuBLAS and give the queue its handle, which cannot be done while a graph is built.
 *  Returns NULL, or why not. */
const char *cuda_prepare_blas(size_t *workspace_bytes, cuda_queue *queue);
void cuda_close_blas(cuda_queue *queue);

/** Fails if this build has no code that the current device can run. */
cudaError_t cuda_check_code(bool *can_overlap_launches);

#ifdef __cplusplus
}
#endif

#endif
