/* Loading and launching a program's own kernels and routines. They go through the driver API, since the
 * program has its own copy of the CUDA runtime. */
#include "device/backend/cuda/user_plan.h"

/* A view is two arguments: its data, and the view. See kernels/cuda/user_loop.cuh. */
static bool is_view(const ferry_parameter_ *parameter)
{
    return parameter_axes(parameter) && parameter->passing != FERRY_DEPOSIT_;
}

/* The runtime binds a thread to its device at the first call that needs it; the driver does not. */
static cudaError_t bind_thread(void)
{
    CUcontext current = NULL;
    int ordinal = 0;
    if (driver.CtxGetCurrent(&current) == CUDA_SUCCESS && current)
        return cudaSuccess;
    (void)cudaGetDevice(&ordinal);
    return cudaSetDevice(ordinal);
}

int user_architecture(backend_stream *stream)
{
    int major = 0, minor = 0;
    (void)cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, stream->device->ordinal);
    (void)cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, stream->device->ordinal);
    return 10 * major + minor;
}

static ferry_status check_parameters(CUfunction function, const ferry_kernel_ *kernel)
{
    if (!driver.FuncGetParamInfo)
        return FERRY_OK;
    bool is_body = kernel->form == FERRY_BODY_;
    size_t next = is_body ? 1 : 0, offset, bytes;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter_ *declared = &kernel->parameters[i];
        next += is_view(declared);
        REQUIRE(driver.FuncGetParamInfo(function, next++, &offset, &bytes) == CUDA_SUCCESS,
                "%s is declared with %zu parameters, but the CUDA kernel %s has fewer", kernel->name,
                kernel->parameter_count, kernel->entry);
        REQUIRE(declared->passing == FERRY_REDUCE_ || declared->passing == FERRY_DEVICE_VALUE_ ||
                    bytes == declared->bytes,
                "%s of %s has %zu bytes on the host, but %zu in the CUDA kernel", declared->name,
                kernel->name, declared->bytes, bytes);
    }
    /* CUDA gives no count, and compute-sanitizer reports a query past the end as an error. A FERRY_KERNEL
     * needs no such query, since its plan comes last. */
    bool exists = driver.FuncGetParamInfo(function, next, &offset, &bytes) == CUDA_SUCCESS;
    REQUIRE(is_body ? exists && bytes == sizeof(user_plan) : !exists,
            "%s is declared with %zu parameters, but the CUDA kernel %s has %s", kernel->name,
            kernel->parameter_count, kernel->entry, exists ? "more" : "fewer");
    return FERRY_OK;
}

ferry_status user_load(void **function, backend_stream *stream, const device_code *code)
{
    ON_DEVICE(stream->device->ordinal);
    cudaError_t error = bind_thread();
    if (error != cudaSuccess)
        return cuda_failure(error, "cudaSetDevice");
    if (code->image && !*code->module)
        DRIVER(ModuleLoadData, (CUmodule *)code->module, code->image);
    if (!code->kernel)
        return FERRY_OK;
    if (code->image)
        DRIVER(ModuleGetFunction, (CUfunction *)function, *code->module, code->symbol);
    else
        CUDA((cudaError_t)code->kernel->find_compiled, function);
    return check_parameters(*function, code->kernel);
}

/* Returns the end of the list. */
static void **list_arguments(void **list, const ferry_kernel_ *kernel, char *arguments)
{
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (is_view(&kernel->parameters[i]))
            *list++ = arguments + kernel->parameters[i].offset;
        *list++ = arguments + kernel->parameters[i].offset;
    }
    return list;
}

static CUresult launch_pair(const cuda_queue *queue, const kernel_call *call)
{
    const user_call *user = &call->user;
    void *list[2 * MAX_PARAMETERS];
    list_arguments(list, user->kernel, call->arguments);
    CUresult result = CUDA_SUCCESS;
    int allowed = 0; /* at first 48 KiB, less the kernel's static shared memory */
    if (user->shared_bytes > 0)
        result = driver.FuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         user->function);
    if (result == CUDA_SUCCESS && user->shared_bytes > (size_t)allowed)
        result = driver.FuncSetAttribute(user->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         (int)user->shared_bytes);
    if (result != CUDA_SUCCESS)
        return result;
    return driver.LaunchKernel(user->function, user->grid[0], user->grid[1], user->grid[2], user->block[0],
                               user->block[1], user->block[2], user->shared_bytes, queue->stream, list, NULL);
}

/* Code for an older architecture lacks the wait for its predecessor. */
static bool may_start_early(const cuda_queue *queue, const user_call *user)
{
    int architecture = 0;
    return queue->overlaps_launches && driver.LaunchKernelEx &&
           driver.FuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, user->function) ==
               CUDA_SUCCESS &&
           architecture >= 90;
}

static CUresult launch_body(const cuda_queue *queue, const kernel_call *call, timestamp_slots slots)
{
    const user_call *user = &call->user;
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    memcpy(arguments, call->arguments, call->argument_bytes);
    user_plan plan;
    int64_t blocks;
    cudaError_t error = plan_user_kernel(&plan, &blocks, arguments, queue, call);
    if (error != cudaSuccess || blocks > INT32_MAX)
        return (CUresult)(error != cudaSuccess ? error : cudaErrorInvalidConfiguration);
    void *list[1 + 2 * MAX_PARAMETERS + 1] = {&slots};
    *list_arguments(list + 1, user->kernel, arguments) = &plan;
    if (!may_start_early(queue, user))
        return driver.LaunchKernel(user->function, (unsigned)blocks, 1, 1, user->block[0], 1, 1,
                                   plan.shared_bytes, queue->stream, list, NULL);
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {(unsigned)blocks, 1,      1, user->block[0], 1, 1, plan.shared_bytes,
                             queue->stream,    &early, 1};
    return driver.LaunchKernelEx(&config, user->function, list, NULL);
}

cudaError_t cuda_user(const cuda_queue *queue, const kernel_call *call)
{
    timestamp_slots slots = *queue->time_slots;
    queue->time_slots->resumes = true;
    cudaError_t error = bind_thread();
    if (error != cudaSuccess)
        return error;
    if (call->user.kernel->form == FERRY_BODY_)
        return (cudaError_t)launch_body(queue, call, slots);
    return (cudaError_t)launch_pair(queue, call);
}

cudaError_t cuda_routine(const cuda_queue *queue, const kernel_call *call)
{
    return (cudaError_t)call->routine.cuda(call->arguments, queue->stream);
}
