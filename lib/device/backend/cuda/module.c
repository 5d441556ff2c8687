/* The CUDA backend's devices, streams and table of functions. The backend is a loadable module, so that one
 * program runs with or without a driver. */
#include "device/backend/cuda/module.h"

#include <stdlib.h>
#include <string.h>

/* Guards the start of a device, and its slots for streams. */
static mutex devices_lock = MUTEX_INITIALIZER;

static ferry_status count_devices(int *count)
{
    *count = 0;
    cudaError_t error = cudaGetDeviceCount(count);
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, driver > 0 && error != cudaErrorStubLibrary,
               "no NVIDIA driver is installed");
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, error != cudaErrorInsufficientDriver,
               "the driver supports CUDA %d.%d, and Ferry was built with %d.%d", driver / 1000,
               driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, error == cudaSuccess && *count > 0, "no device answers: %s",
               cudaGetErrorString(error));
    *count = (int)min64(*count, MAX_DEVICES);
    return driver_load();
}

static ferry_status describe(device_info *out, int ordinal)
{
    struct cudaDeviceProp device;
    CUDA(cudaGetDeviceProperties, &device, ordinal);
    (void)snprintf(out->name, sizeof out->name, "%.200s, sm_%d%d, %d multiprocessors", device.name,
                   device.major, device.minor, device.multiProcessorCount);
    out->memory_bytes = device.totalGlobalMem;
    CUDA(cudaDeviceGetPCIBusId, out->bus_id, sizeof out->bus_id, ordinal);
    return FERRY_OK;
}

static int current_device(void)
{
    int ordinal = 0;
    return cudaGetDevice(&ordinal) == cudaSuccess && ordinal < MAX_DEVICES ? ordinal : 0;
}

static ferry_status choose_device(int ordinal)
{
    CUDA(cudaSetDevice, ordinal);
    return FERRY_OK;
}

static ferry_status start_device(cuda_device *device, int ordinal)
{
    TRY(device_retain(device, ordinal));
    ON_DEVICE(ordinal);
    cudaError_t error = cuda_check_code(&device->can_overlap_launches);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE,
               error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction,
               "this build has no code for cuda:%d: configure it with --with-cuda-arch", ordinal);
    if (error != cudaSuccess)
        return cuda_failure(error, "starting the device");
    pthread_rwlock_init(&device->capturing, NULL);
    pthread_mutex_init(&device->buffers.lock, NULL);
    return memory_start(device);
}

static ferry_status take_slot(backend_stream *stream, int ordinal)
{
    LOCKED(&devices_lock);
    cuda_device *device = &cuda_devices[ordinal];
    if (!device->faults)
        TRY(start_device(device, ordinal));
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !device_was_reset(ordinal),
               "the program has reset cuda:%d, which ended Ferry's use of it: call cudaDeviceReset last, or "
               "not at all",
               ordinal);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, device->streams < MAX_STREAMS,
               "cuda:%d has %d contexts open, the most allowed", ordinal, MAX_STREAMS);
    while (device->slot_taken[stream->slot])
        stream->slot++;
    device->slot_taken[stream->slot] = true;
    device->streams++;
    device->faults[stream->slot] = (fault){0};
    stream->device = device;
    stream->queue.time_slots = &stream->time_slots;
    stream->queue.ticket = device->tickets + stream->slot;
    stream->queue.multiprocessors = device->multiprocessors;
    stream->queue.can_overlap_launches = device->can_overlap_launches;
    return FERRY_OK;
}

static void close_libraries(backend_stream *stream)
{
    BETWEEN_CAPTURES(stream->device);
    cuda_close_blas(&stream->queue);
    cuda_close_fft(&stream->queue);
}

static void close_stream(backend_stream *stream)
{
    cuda_device *device = stream->device;
    if (device && !device_was_reset(device->ordinal)) {
        ON_DEVICE(device->ordinal);
        (void)cuda_wait(stream);
        close_libraries(stream);
        if (stream->ordering_event)
            (void)cudaEventDestroy(stream->ordering_event);
        if (stream->native && !stream->adopted)
            (void)cudaStreamDestroy(stream->native);
        LOCKED(&devices_lock);
        device->slot_taken[stream->slot] = false;
        device->streams--;
        memory_trim(device);
    }
    free(stream);
}

/* Ferry's own streams are blocking ones, so that work on the legacy default stream is ordered with them. */
static ferry_status start_stream(backend_stream *stream, int ordinal, void *const *adopted)
{
    TRY(take_slot(stream, ordinal));
    ON_DEVICE(ordinal);
    CUDA(cudaEventCreateWithFlags, &stream->ordering_event, cudaEventDisableTiming);
    stream->adopted = adopted != NULL;
    if (adopted)
        stream->native = *adopted;
    else
        CUDA(cudaStreamCreate, &stream->native);
    stream->queue.stream = stream->native;
    return FERRY_OK;
}

static ferry_status open_stream(backend_stream **out, int ordinal, void *const *adopted)
{
    backend_stream *stream = calloc(1, sizeof *stream);
    REQUIRE_MEMORY(stream);
    ferry_status status = start_stream(stream, ordinal, adopted);
    if (status == FERRY_OK)
        *out = stream;
    else
        close_stream(stream);
    return status;
}

static void *native_stream(backend_stream *stream)
{
    return stream->native;
}

static fault *fault_slot(backend_stream *stream)
{
    return &stream->device->faults[stream->slot];
}

/* The event belongs to `other` and is only ever recorded on that stream. So if two threads race here, each
 * still waits for at least the commands that were queued when it called. */
static ferry_status external_stream_wait(backend_stream *other, void *native)
{
    ON_DEVICE(other->device->ordinal);
    CUDA(cudaEventRecord, other->ordering_event, other->native);
    CUDA(cudaStreamWaitEvent, native, other->ordering_event, 0);
    return FERRY_OK;
}

static ferry_status stream_wait_stream(backend_stream *stream, backend_stream *other)
{
    return external_stream_wait(other, stream->native);
}

static const backend_ops cuda_ops = {
    .count_devices = count_devices,
    .describe = describe,
    .current_device = current_device,
    .choose_device = choose_device,
    .was_reset = device_was_reset,
    .open_stream = open_stream,
    .drain_stream = cuda_wait,
    .close_stream = close_stream,
    .native_stream = native_stream,
    .fault_slot = fault_slot,
    .stream_wait_stream = stream_wait_stream,
    .external_stream_wait = external_stream_wait,
    .locate = cuda_locate,
    .memory = {.allocate = memory_allocate, .release = memory_release},
    .transfer = {.copy = cuda_copy, .wait = cuda_wait, .wait_for_device = cuda_wait_for_device},
    .launch = {.prepare = cuda_prepare_launch,
               .start = cuda_start_launch,
               .architecture = user_architecture,
               .load = user_load,
               .begin_graph = launch_begin_graph,
               .end_graph = launch_end_graph,
               .start_graph = launch_start_graph,
               .free_graph = launch_free_graph},
    .program = &cuda_program_ops,
};

FERRY_API module_entry ferry_module;

const backend_ops *ferry_module(const module_services *provided)
{
    if (strcmp(provided->version, PACKAGE_VERSION) != 0 || provided->ops_bytes != sizeof(backend_ops) ||
        provided->call_bytes != sizeof(kernel_call))
        return NULL;
    services = provided;
    return &cuda_ops;
}
