/* Launches: by `<<<...>>>`, by a kernel's address, and as a node of a graph. */
#include "base/site.h"
#include "runtime/device.h"
#include "runtime/graph_exec.h"
#include "runtime/grid.h"
#include "runtime/module.h"
#include "runtime/occupancy.h"
#include "runtime/stream.h"

/* A launch's arguments may call functions that launch kernels themselves. */
enum { MAX_PENDING = 16 };

typedef struct {
    const ferry_cuda_module_ *module;
    const call_stack *callers;
    dim3 grid, block;
    unsigned shared_bytes; /* CUDA drops the upper half too */
    cudaStream_t stream;
} configuration;

/* A ring, since an exception in an argument leaves its configuration behind. It is on the heap: where this
 * library is loaded by dlopen, all its thread-local data must fit the loader's small reserve. */
static _Thread_local configuration *pending;
static _Thread_local unsigned pending_count;
static pthread_key_t pending_key;

static void free_pending(void *ring)
{
    free(ring);
    pending = NULL;
    pending_count = 0;
}

static void create_pending_key(void)
{
    (void)pthread_key_create(&pending_key, free_pending);
}

static void allocate_pending(const ferry_site *site)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_pending_key);
    if (!(pending = calloc(MAX_PENDING, sizeof *pending)))
        end_program(site, "the host has no memory left for a launch.");
    (void)pthread_setspecific(pending_key, pending);
}

/* A launch in our CUB or Thrust has no file, and counts at the line of their caller. */
void ferry_cuda_configure_(const ferry_cuda_module_ *module, const char *file, int line, const char *function,
                           dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    ferry_site site = {.file = file, .function = function, .line = line};
    if (ferry_cuda_this_block_.is_running)
        ferry_cuda_refuse_(file, line, "launches from device code (dynamic parallelism)");
    const call_stack *callers = file ? simulator_callers_of_site(site) : simulator_callers(NULL);
    if (!pending)
        allocate_pending(callers->frames[0]);
    pending[pending_count++ % MAX_PENDING] = (configuration){.module = module,
                                                             .callers = callers,
                                                             .grid = grid,
                                                             .block = block,
                                                             .shared_bytes = (unsigned)shared_bytes,
                                                             .stream = stream};
}

void ferry_cuda_called_on_host_(const char *file, int line)
{
    end_program(&(ferry_site){.file = file, .line = line},
                "this __device__ function was called on the host, or from another file without -rdc=true.");
}

static bool is_within(dim3 size, dim3 limit)
{
    return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

/* False if CUDA refuses the configuration. */
static bool check_configuration(text *why, const configuration *asked, const loaded_kernel *kernel)
{
    const dim3 grid = asked->grid, block = asked->block;
    unsigned threads = block.x * block.y * block.z;
    if (!is_within(grid, (dim3){INT_MAX, 65535, 65535}))
        text_add(why, "its grid is (%u, %u, %u), and must be from (1, 1, 1) to (%d, 65535, 65535)", grid.x,
                 grid.y, grid.z, INT_MAX);
    else if (!is_within(block, (dim3){1024, 1024, 64}) || threads > MAX_BLOCK_THREADS)
        text_add(why, "its block is (%u, %u, %u), and must have from 1 to %d threads, at most 64 in z",
                 block.x, block.y, block.z, MAX_BLOCK_THREADS);
    else if (threads > kernel_max_threads(kernel))
        text_add(why, "its block has %u threads, and its __launch_bounds__ allow %u", threads,
                 kernel_max_threads(kernel));
    else if ((long)asked->shared_bytes > kernel_max_dynamic_shared_bytes(kernel))
        text_add(why, "it asks for %u bytes of shared memory beside its static %zu, and may have %ld",
                 asked->shared_bytes, kernel->entry->static_shared_bytes,
                 kernel_max_dynamic_shared_bytes(kernel));
    else
        return true;
    return false;
}

/* Where a parameter goes in a struct that has `bytes` so far. */
static size_t offset_of(const ferry_cuda_parameter_ *parameter, size_t bytes)
{
    return (bytes + parameter->alignment - 1) / parameter->alignment * parameter->alignment;
}

/* The size of a struct of the kernel's parameters. The program ends if the two passes disagree on one. */
static size_t measure_parameters(const loaded_kernel *kernel, const ferry_site *site)
{
    const ferry_cuda_parameter_ *first = kernel->entry->host->parameters,
                                *device = kernel->entry->device->parameters;
    ferry_cuda_parameter_ whole = {.alignment = 1};
    for (const ferry_cuda_parameter_ *host = first; host->bytes || device->bytes; host++, device++) {
        if (host->bytes != device->bytes)
            end_program(
                site,
                "argument %td of the kernel %s has %u bytes on the host and %u on the device: its members or "
                "captures must not depend on __CUDA_ARCH__.",
                host - first + 1, kernel->name, host->bytes, device->bytes);
        whole.bytes = (unsigned)offset_of(device, whole.bytes) + device->bytes;
        if (device->alignment > whole.alignment)
            whole.alignment = device->alignment;
    }
    return offset_of(&whole, whole.bytes);
}

static cudaError_t refuse_launch(const configuration *asked, cudaError_t error, const char *why)
{
    program_error_report_refusal(asked->callers->frames[0], "launch", why);
    return keep_error(error);
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): work_free frees each launch

static cudaError_t new_launch(work *out, const configuration *asked, kernel_launch head,
                              size_t argument_bytes)
{
    kernel_launch *launch = calloc(1, sizeof *launch + argument_bytes);
    if (!launch)
        return refuse_launch(asked, cudaErrorMemoryAllocation, "the host is out of memory");
    *launch = head;
    launch->site = asked->callers->frames[0];
    launch->grid = (uint3){asked->grid.x, asked->grid.y, asked->grid.z};
    launch->block = (uint3){asked->block.x, asked->block.y, asked->block.z};
    launch->shared_bytes = asked->shared_bytes;
    launch->bytes = sizeof *launch + argument_bytes;
    *out = (work){.type = cudaGraphNodeTypeKernel, .callers = asked->callers, .kernel = launch};
    return cudaSuccess;
}

static cudaError_t make_work(work *out, const configuration *asked, const loaded_kernel *kernel,
                             void *const *arguments)
{
    const ferry_cuda_definition_ *code = kernel->entry->device;
    SCOPED_TEXT(why);
    if (!code)
        return refuse_launch(asked, cudaErrorInvalidDeviceFunction,
                             "its kernel is defined or instantiated differently where __CUDA_ARCH__ is set");
    if (!check_configuration(&why, asked, kernel))
        return refuse_launch(asked, cudaErrorInvalidValue, text_string(&why));
    size_t bytes = measure_parameters(kernel, asked->callers->frames[0]);
    if (bytes > 0 && !arguments)
        return refuse_launch(asked, cudaErrorInvalidValue, "it has no arguments");
    /* Where a library has temporary storage on a GPU, ours takes it from the heap. */
    size_t heap_limit = code->is_of_library ? PTRDIFF_MAX : device_limit(cudaLimitMallocHeapSize);
    CUDA_TRY(new_launch(out, asked,
                        (kernel_launch){.name = kernel->name, .threads = code->run, .heap_limit = heap_limit},
                        bytes));
    size_t offset = 0;
    for (const ferry_cuda_parameter_ *each = code->parameters; each->bytes; each++) {
        offset = offset_of(each, offset);
        memcpy(out->kernel->arguments + offset, *arguments++, each->bytes);
        offset += each->bytes;
    }
    return cudaSuccess;
}

static cudaError_t submit_and_free(cudaStream_t stream, const work *item)
{
    cudaError_t error = stream_submit(stream, item);
    work_free(item);
    return error;
}

void ferry_cuda_launch_(const ferry_cuda_definition_ *definition, void *const *arguments)
{
    if (pending_count == 0)
        end_program(simulator_callers(NULL)->frames[0], "the kernel %s was called without <<<...>>>.",
                    definition->signature);
    const configuration *asked = &pending[--pending_count % MAX_PENDING];
    const loaded_kernel *kernel;
    work item;
    ferry_cuda_set_calling_module_(asked->module);
    if (report_if_refused(module_find_kernel(&kernel, definition), "launch", asked->callers->frames[0]) ==
            cudaSuccess &&
        make_work(&item, asked, kernel, arguments) == cudaSuccess)
        (void)submit_and_free(asked->stream, &item);
    else
        stream_note_refused_launch(asked->stream);
}

cudaError_t ferry_cuda_run_serial_(const char *name, cudaHostFn_t run, void *arguments, size_t bytes,
                                   cudaStream_t stream)
{
    configuration asked = {.callers = simulator_callers(NULL), .grid = {1, 1, 1}, .block = {1, 1, 1}};
    work item;
    CUDA_TRY(new_launch(&item, &asked, (kernel_launch){.name = name, .serial = run}, bytes));
    memcpy(item.kernel->arguments, arguments, bytes);
    return submit_and_free(stream, &item);
}

static cudaError_t work_by_address(work *out, const struct cudaKernelNodeParams *launch)
{
    const loaded_kernel *kernel;
    if (!launch || launch->extra)
        return report_if_refused(cudaErrorInvalidValue, "launch", NULL);
    CUDA_TRY(report_if_refused(module_find_kernel(&kernel, launch->func), "launch", NULL));
    configuration asked = {.callers = simulator_callers(NULL),
                           .grid = launch->gridDim,
                           .block = launch->blockDim,
                           .shared_bytes = launch->sharedMemBytes};
    return make_work(out, &asked, kernel, launch->kernelParams);
}

static cudaError_t launch_by_address(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t shared_bytes, cudaStream_t stream, bool is_cooperative)
{
    work item;
    struct cudaKernelNodeParams launch = {.func = (void *)kernel,
                                          .gridDim = grid,
                                          .blockDim = block,
                                          .sharedMemBytes = (unsigned)shared_bytes,
                                          .kernelParams = arguments};
    cudaError_t error = work_by_address(&item, &launch);
    if (error != cudaSuccess) {
        stream_note_refused_launch(stream);
        return keep_error(error);
    }
    item.kernel->is_cooperative = is_cooperative;
    return submit_and_free(stream, &item);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    return launch_by_address(kernel, grid, block, arguments, shared_bytes, stream, false);
}

/* All of its blocks must be resident at once. */
cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    const loaded_kernel *found;
    CUDA_TRY(report_if_refused(module_find_kernel(&found, kernel), "launch", NULL));
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    uint64_t for_each = resident_blocks(found, block.x * block.y * block.z, shared_bytes);
    if (for_each > 0 && blocks > for_each * (uint64_t)device_properties()->multiProcessorCount)
        return report_if_refused(cudaErrorCooperativeLaunchTooLarge, "launch", NULL);
    return launch_by_address(kernel, grid, block, arguments, shared_bytes, stream, true);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t after_count, const struct cudaKernelNodeParams *launch)
{
    work item;
    CUDA_TRY(work_by_address(&item, launch));
    cudaError_t error = graph_add(out, graph, after, after_count, &item);
    work_free(&item);
    return report_if_refused(error, "launch", NULL);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *launch)
{
    work item;
    CUDA_REQUIRE(node && node->item.type == cudaGraphNodeTypeKernel, cudaErrorInvalidValue);
    CUDA_TRY(work_by_address(&item, launch));
    work_free(&node->item);
    node->item = item;
    return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *launch)
{
    work item;
    CUDA_TRY(work_by_address(&item, launch));
    cudaError_t error = graph_exec_replace(exec, node, &item);
    work_free(&item);
    return error;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
