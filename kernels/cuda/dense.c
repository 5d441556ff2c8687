/* Dense matrix products through cuBLAS, which is loaded on first use. Loading takes about 0.1 s. */
#include "cuda/device.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <pthread.h>

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)
#define LIBRARY "libcublas.so." QUOTE_VALUE(CUBLAS_VER_MAJOR)

enum { WORKSPACE_BYTES = 32 << 20 }; /* as the cuBLAS manual recommends for Hopper */

static struct {
    __typeof__(cublasCreate_v2) *Create;
    __typeof__(cublasDestroy_v2) *Destroy;
    __typeof__(cublasSetStream_v2) *SetStream;
    __typeof__(cublasSetWorkspace_v2) *SetWorkspace;
    __typeof__(cublasSgemv_v2) *Sgemv;
    __typeof__(cublasDgemv_v2) *Dgemv;
    __typeof__(cublasSgemm_v2) *Sgemm;
    __typeof__(cublasDgemm_v2) *Dgemm;
} blas;

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        library = dlopen(CUDA_LIBDIR "/" LIBRARY, RTLD_NOW);
#define FIND(name) (blas.name = __extension__(__typeof__(blas.name)) dlsym(library, "cublas" #name "_v2"))
    (void)(library && FIND(Create) && FIND(Destroy) && FIND(SetStream) && FIND(SetWorkspace) && FIND(Sgemv) &&
           FIND(Dgemv) && FIND(Sgemm) && FIND(Dgemm));
}

const char *cuda_prepare_blas(size_t *workspace_bytes, cuda_queue *queue)
{
    /* Guards the `blas` function table, which is written once and then only read. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!blas.Dgemm)
        return LIBRARY " is neither on the library path nor in the toolkit that Ferry was built with";
    if (!queue->blas && blas.Create(&queue->blas) != CUBLAS_STATUS_SUCCESS)
        return "it could not start; the device may be out of memory";
    *workspace_bytes = WORKSPACE_BYTES;
    return NULL;
}

void cuda_close_blas(cuda_queue *queue)
{
    if (queue->blas)
        (void)blas.Destroy(queue->blas);
}

/* cuBLAS is column-major, and sees a row-major matrix as its transpose: so it computes out^T = B^T A^T. */
#define LAYOUT(transposed) ((transposed) ? CUBLAS_OP_T : CUBLAS_OP_N)
#define MULTIPLY(T, gemv, gemm)                                                                             \
    (d->of_vectors ? blas.gemv(queue->blas, LAYOUT(!d->a.transposed), d->a.transposed ? d->rows : d->inner, \
                               d->a.transposed ? d->inner : d->rows, &(T){(T)d->alpha}, d->a.data,          \
                               d->a.leading, d->b.data, 1, &(T){(T)d->beta}, d->out.data, 1)                \
                   : blas.gemm(queue->blas, LAYOUT(d->b.transposed), LAYOUT(d->a.transposed), d->columns,   \
                               d->rows, d->inner, &(T){(T)d->alpha}, d->b.data, d->b.leading, d->a.data,    \
                               d->a.leading, &(T){(T)d->beta}, d->out.data, d->out.leading))

cudaError_t cuda_dense(const cuda_queue *queue, const kernel_call *call)
{
    const dense_call *d = &call->dense;
    /* In this order: setting the stream resets the workspace. */
    cublasStatus_t status = blas.SetStream(queue->blas, queue->stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = blas.SetWorkspace(queue->blas, call->workspace, call->workspace_bytes);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = call->type == FERRY_F32 ? MULTIPLY(float, Sgemv, Sgemm) : MULTIPLY(double, Dgemv, Dgemm);
    if (status == CUBLAS_STATUS_SUCCESS)
        return cudaSuccess;
    return status == CUBLAS_STATUS_ALLOC_FAILED ? cudaErrorMemoryAllocation : cudaErrorLaunchFailure;
}
