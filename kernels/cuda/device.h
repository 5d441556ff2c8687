/* The C interface of the CUDA kernels, which lib/device/backend/cuda calls. */
#ifndef KERNELS_CUDA_DEVICE_H
#define KERNELS_CUDA_DEVICE_H

#include "common/call.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where the next kernel writes its start and end timestamps. The layout matches ferry_time_slots_ in
 * timestamp.cuh. Each launch sets `resumes`. */
typedef struct {
    uint64_t *start, *end;
    bool resumes;
} timestamp_slots;

typedef struct {
    cudaStream_t stream;
    timestamp_slots *time_slots;
    unsigned *ticket; /* on the device, and zero between kernels: counts the blocks that have finished */
    int multiprocessors;
    bool overlaps_launches; /* use programmatic dependent launch; see run_body in launch.cuh */
    bool can_overlap_launches;
    struct cublasContext *blas; /* made on first use */
    struct cuda_fft_plan *fft_plans;
} cuda_queue;

#define CUDA_KERNEL(id, name) cudaError_t cuda_##name(const cuda_queue *queue, const kernel_call *call);
KERNELS(CUDA_KERNEL)
#undef CUDA_KERNEL

/** Launch an empty kernel that takes a timestamp, for commands that cannot time themselves. */
cudaError_t cuda_mark_time(const cuda_queue *queue);

cudaError_t cuda_sort_workspace(size_t *bytes, const kernel_call *call);

/** Load cuBLAS and create the queue's handle, which cannot be done during graph capture. Returns NULL, or the
 * reason for the failure. */
const char *cuda_prepare_blas(size_t *workspace_bytes, cuda_queue *queue);
void cuda_close_blas(cuda_queue *queue);

/** Find the queue's plan for a transform, and the workspace that it needs. */
bool cuda_has_fft_plan(size_t *workspace_bytes, const cuda_queue *queue, const kernel_call *call);
/** Load cuFFT and make that plan, which cannot be done during graph capture. Returns NULL, or the reason for
 * the failure. */
const char *cuda_add_fft_plan(size_t *workspace_bytes, cuda_queue *queue, const kernel_call *call);
void cuda_close_fft(cuda_queue *queue);

/** Fails if this build has no code that the current device can run. */
cudaError_t cuda_check_code(bool *can_overlap_launches);

#ifdef __cplusplus
}
#endif

#endif
