/* Generates a CUDA kernel, with one thread per item, for each entry of ITEM_KERNELS in common/call.h. */
#include "cuda/launch.cuh"

#define DEFINE_KERNEL(name, types)                                                  \
    template <ferry_dtype Type> struct name##_items {                               \
        name##_call call;                                                           \
        fault_sink faults;                                                          \
        __device__ void operator()() const                                          \
        {                                                                           \
            if (thread_index() < live_elements(call.size))                          \
                name##_item(Type, &call, faults, thread_index());                   \
        }                                                                           \
    };                                                                              \
    template <ferry_dtype Type>                                                     \
    static cudaError_t run_##name(const cuda_queue *queue, const kernel_call *call) \
    {                                                                               \
        return launch_each(queue, call->name.size.rows * call->name.size.width,     \
                           name##_items<Type>{call->name, call->faults});           \
    }                                                                               \
    cudaError_t cuda_##name(const cuda_queue *queue, const kernel_call *call)       \
    {                                                                               \
        FOR_TYPE(types, call->type, run_##name, queue, call)                        \
    }
ITEM_KERNELS(DEFINE_KERNEL)
DEFINE_KERNEL(scales, FLOATS) /* the host has a loop for each of its passes */
