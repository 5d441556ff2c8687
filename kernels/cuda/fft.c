/* Fourier transforms through cuFFT, which is loaded on first use. A queue keeps its plans until it closes, so
 * they outlive the graphs that use them. Their work areas are the context's workspace. */
#include "cuda/device.h"

#include <cufft.h>
#include <cufftXt.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)
#define LIBRARY "libcufft.so." QUOTE_VALUE(CUFFT_VER_MAJOR)

static struct {
    __typeof__(cufftCreate) *Create;
    __typeof__(cufftDestroy) *Destroy;
    __typeof__(cufftSetAutoAllocation) *SetAutoAllocation;
    __typeof__(cufftMakePlanMany64) *MakePlanMany64;
    __typeof__(cufftSetStream) *SetStream;
    __typeof__(cufftSetWorkArea) *SetWorkArea;
    __typeof__(cufftXtExec) *XtExec;
} cufft;

struct cuda_fft_plan {
    struct cuda_fft_plan *next;
    cufftType type;
    int64_t shape[MAX_FFT_AXES], batch;
    cufftHandle handle;
    size_t workspace_bytes;
};

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        library = dlopen(CUDA_LIBDIR "/" LIBRARY, RTLD_NOW);
#define FIND(name) (cufft.name = __extension__(__typeof__(cufft.name)) dlsym(library, "cufft" #name))
    (void)(library && FIND(Create) && FIND(Destroy) && FIND(SetAutoAllocation) && FIND(MakePlanMany64) &&
           FIND(SetStream) && FIND(SetWorkArea) && FIND(XtExec));
}

static cufftType type_of(const kernel_call *call)
{
    switch (call->type) {
    case FERRY_F32: return call->fft.is_inverse ? CUFFT_C2R : CUFFT_R2C;
    case FERRY_F64: return call->fft.is_inverse ? CUFFT_Z2D : CUFFT_D2Z;
    case FERRY_C64: return CUFFT_C2C;
    default: return CUFFT_Z2Z;
    }
}

static const struct cuda_fft_plan *find_plan(const cuda_queue *queue, const kernel_call *call)
{
    const struct cuda_fft_plan *plan = queue->fft_plans;
    while (plan && !(plan->type == type_of(call) && plan->batch == call->fft.batch &&
                     memcmp(plan->shape, call->fft.shape, sizeof plan->shape) == 0))
        plan = plan->next;
    return plan;
}

static cufftResult make_plan(struct cuda_fft_plan *plan, const kernel_call *call)
{
    *plan = (struct cuda_fft_plan){.type = type_of(call), .batch = call->fft.batch};
    long long shape[MAX_FFT_AXES];
    for (int d = 0; d < MAX_FFT_AXES; d++)
        shape[d] = plan->shape[d] = call->fft.shape[d];
    cufftResult result = cufft.Create(&plan->handle);
    if (result != CUFFT_SUCCESS)
        return result;
    result = cufft.SetAutoAllocation(plan->handle, false);
    if (result == CUFFT_SUCCESS)
        result = cufft.MakePlanMany64(plan->handle, call->fft.axes, shape, NULL, 1, 0, NULL, 1, 0, plan->type,
                                      plan->batch, &plan->workspace_bytes);
    if (result != CUFFT_SUCCESS)
        (void)cufft.Destroy(plan->handle);
    return result;
}

bool cuda_has_fft_plan(size_t *workspace_bytes, const cuda_queue *queue, const kernel_call *call)
{
    const struct cuda_fft_plan *plan = find_plan(queue, call);
    *workspace_bytes = plan ? plan->workspace_bytes : 0;
    return plan != NULL;
}

const char *cuda_add_fft_plan(size_t *workspace_bytes, cuda_queue *queue, const kernel_call *call)
{
    /* Guards the `cufft` function table, which is written once and then only read. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!cufft.XtExec)
        return LIBRARY " is neither on the library path nor in the toolkit that Ferry was built with";
    struct cuda_fft_plan *plan = malloc(sizeof *plan);
    cufftResult result = plan ? make_plan(plan, call) : CUFFT_ALLOC_FAILED;
    if (result != CUFFT_SUCCESS) {
        free(plan);
        return result == CUFFT_INVALID_SIZE ? "it takes no transform of that size"
                                            : "it could not make a plan; the device may be out of memory";
    }
    plan->next = queue->fft_plans;
    queue->fft_plans = plan;
    *workspace_bytes = plan->workspace_bytes;
    return NULL;
}

void cuda_close_fft(cuda_queue *queue)
{
    while (queue->fft_plans) {
        struct cuda_fft_plan *plan = queue->fft_plans;
        queue->fft_plans = plan->next;
        (void)cufft.Destroy(plan->handle);
        free(plan);
    }
}

cudaError_t cuda_fft(const cuda_queue *queue, const kernel_call *call)
{
    cufftHandle plan = find_plan(queue, call)->handle;
    cufftResult result = cufft.SetStream(plan, queue->stream);
    if (result == CUFFT_SUCCESS && call->workspace)
        result = cufft.SetWorkArea(plan, call->workspace);
    if (result == CUFFT_SUCCESS)
        result = cufft.XtExec(plan, call->fft.in, call->fft.out,
                              call->fft.is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
    return result == CUFFT_SUCCESS ? cudaSuccess : cudaErrorLaunchFailure;
}
