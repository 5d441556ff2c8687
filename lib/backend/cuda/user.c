/* Loading and launching a program's own kernels and routines. They go through the driver API, since the
 * program has its own copy of the CUDA runtime. */
#include "backend/cuda/driver.h"

enum { LEADING_ARGUMENTS = 3 };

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
    size_t leading = kernel->form == FERRY_BODY_ ? LEADING_ARGUMENTS : 0, offset, bytes;
    /* CUDA gives no count, so the last round asks for one too many. */
    for (size_t i = 0; driver.FuncGetParamInfo && i <= kernel->parameter_count; i++) {
        bool exists = driver.FuncGetParamInfo(function, leading + i, &offset, &bytes) == CUDA_SUCCESS;
        REQUIRE(exists == (i < kernel->parameter_count),
                "%s is declared with %zu parameters, but the CUDA kernel %s has %s", kernel->name,
                kernel->parameter_count, kernel->entry, exists ? "more" : "fewer");
        REQUIRE(!exists || bytes == kernel->parameters[i].bytes,
                "%s of %s has %zu bytes on the host, but %zu in the CUDA kernel", kernel->parameters[i].name,
                kernel->name, kernel->parameters[i].bytes, bytes);
    }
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

cudaError_t cuda_user(const cuda_queue *queue, const kernel_call *call)
{
    user_call user = call->user;
    timestamp_slots slots = *queue->time_slots;
    queue->time_slots->resumes = true;
    void *arguments[LEADING_ARGUMENTS + MAX_PARAMETERS] = {&user.size.rows, &user.size.count, &slots};
    for (size_t i = 0; i < user.kernel->parameter_count; i++)
        arguments[LEADING_ARGUMENTS + i] = (char *)call->arguments + user.kernel->parameters[i].offset;
    cudaError_t error = bind_thread();
    int allowed = 0; /* at first 48 KiB, less the kernel's static shared memory */
    if (error == cudaSuccess && user.shared_bytes > 0)
        error = (cudaError_t)driver.FuncGetAttribute(
            &allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, user.function);
    if (error == cudaSuccess && user.shared_bytes > (size_t)allowed)
        error = (cudaError_t)driver.FuncSetAttribute(
            user.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)user.shared_bytes);
    if (error != cudaSuccess)
        return error;
    return (cudaError_t)driver.LaunchKernel(
        user.function, user.grid[0], user.grid[1], user.grid[2], user.block[0], user.block[1], user.block[2],
        user.shared_bytes, queue->stream,
        arguments + (user.kernel->form == FERRY_BODY_ ? 0 : LEADING_ARGUMENTS), NULL);
}

cudaError_t cuda_routine(const cuda_queue *queue, const kernel_call *call)
{
    return (cudaError_t)call->routine.cuda(call->arguments, queue->stream);
}
