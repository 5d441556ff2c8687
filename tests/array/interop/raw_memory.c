/* Tests the raw-pointer API (ferry_malloc, ferry_memcpy, ferry_wrap), asynchronous copies, host/device
 * mirrors, and the CUDA runtime calls of <ferry/cuda_compat.h>. */
#define FERRY_NO_CUDA_HEADERS
#include "support/fixtures.h"

#include "device/simulator/interface.h"

#include <ferry/cuda_compat.h>
#include <signal.h>
#include <unistd.h>

static void free_pointer(void *pointer)
{
    (void)ferry_free(pointer);
}

static void *allocated(bool pinned, size_t bytes)
{
    void *pointer;
    OK(pinned ? ferry_malloc_pinned(&pointer, ctx, bytes) : ferry_malloc(&pointer, ctx, bytes));
    return until_end(pointer, free_pointer);
}

TEST("raw copies find their direction, and a set makes no entry")
{
    char *first = allocated(false, 16), *second = allocated(false, 16), text[17] = "", twin[17] = "";
    ferry_counter *counted = counter();
    OK(ferry_memset(first, '-', 16, ctx));
    OK(ferry_memcpy(first + 1, "abc", 3, ctx));
    OK(ferry_memset(first + 5, 0x100 + '+', 2, ctx));
    OK(ferry_memcpy(second, first, 16, ctx));
    OK(ferry_memcpy(text, second, 16, ctx));
    OK(ferry_memcpy(twin, text, 16, ctx));
    CONTAINS(twin, "-abc-++---------");
    static const ferry_kinds kinds[] = {FERRY_TO_DEVICE, FERRY_DEVICE_COPY, FERRY_TO_HOST, FERRY_HOST_COPY};
    EQUAL(ferry_counter_rows(counted), 4);
    for (size_t i = 0; i < 4; i++)
        CHECK(row_at(counted, i).kind == kind_here(kinds[i]) && !row_at(counted, i).may_block);
}

TEST("a raw call beyond its block, or on the wrong memory, is refused")
{
    char *block = allocated(false, 16), host[32] = "";
    FAILS(FERRY_ERR_ARGUMENT, "the destination has room for 12 bytes, not 13",
          ferry_memcpy(block + 4, host, 13, ctx));
    FAILS(FERRY_ERR_ARGUMENT, "overlap", ferry_memcpy(block, block + 4, 8, ctx));
    FAILS(FERRY_ERR_ARGUMENT, "the source is NULL", ferry_memcpy(block, NULL, 8, ctx));
    FAILS(FERRY_ERR_ARGUMENT, "did not come from", ferry_free(block + 1));
    FAILS(FERRY_ERR_ARGUMENT, "did not come from", ferry_free(host));
    EQUAL(ferry_memset(host, 0, 8, ctx), on_backend("host") ? FERRY_OK : FERRY_ERR_ARGUMENT);
    OK(ferry_free(NULL));
}

TEST("an asynchronous copy with pageable memory is marked as one that may block")
{
    double pageable = 0, *pinned = allocated(true, 8);
    ferry_array *array = VECTOR(FERRY_F64, 7);
    ferry_counter *counted = counter();
    OK(ferry_to_host_async(&pageable, array, 8, ctx));
    OK(ferry_memcpy_async(allocated(false, 8), &pageable, 8, ctx));
    OK(ferry_to_host_async(pinned, array, 8, ctx));
    CHECK(pageable == 7 && row_at(counted, 0).may_block && row_at(counted, 1).may_block &&
          !row_at(counted, 2).may_block);
    CONTAINS(report_of(counted), "may block");
}

TEST("a download on its own stream sees the values of its moment, and on sim a missing wait shows")
{
    enum { N = 1 << 20 };
    double *pinned = allocated(true, sizeof(double) * N);
    ferry_array *array = zeros(FERRY_F64, SHAPE(N));
    ferry_context *output = another_stream();
    pinned[N - 1] = -1;
    OK(ferry_fill(array, 1));
    OK(ferry_to_host_async(pinned, array, sizeof(double) * N, output));
    OK(ferry_fill(array, 2));
    if (on_backend("sim"))
        EQUAL(pinned[N - 1], -1);
    OK(ferry_sync(output));
    CHECK(pinned[0] == 1 && pinned[N - 1] == 1 && values_of(array)[0] == 2);
}

TEST("wrapped memory is used in place, on an adopted stream, and stays the program's")
{
    double *memory = allocated(false, 48), host[6] = {0};
    ferry_context *adopted;
    ferry_array *columns;
    OK(ferry_adopt_stream(&adopted, ctx, ferry_stream(ctx)));
    OK(ferry_wrap(&columns, adopted, FERRY_F64, SHAPE(3, 2), (int64_t[]){1, 3}, memory));
    CHECK(ferry_array_data(columns) == memory);
    OK(ferry_iota(columns, 0, 1));
    ferry_release(columns);
    ferry_close(adopted);
    OK(ferry_memcpy(host, memory, 48, ctx));
    CHECK(host[1] == 2 && host[3] == 1 && host[5] == 5);
    FAILS(FERRY_ERR_ARGUMENT, "room for 48 bytes, not 56",
          ferry_wrap(&columns, ctx, FERRY_F64, SHAPE(7), NULL, memory));
    FAILS(FERRY_ERR_ARGUMENT, "overlap",
          ferry_wrap(&columns, ctx, FERRY_F64, SHAPE(2, 2), (int64_t[]){1, 1}, memory));
    FAILS(FERRY_ERR_ARGUMENT, "aligned",
          ferry_wrap(&columns, ctx, FERRY_F64, SHAPE(1), NULL, (char *)memory + 4));
    EQUAL(ferry_wrap(&columns, ctx, FERRY_F64, SHAPE(6), NULL, host),
          on_backend("host") ? FERRY_OK : FERRY_ERR_ARGUMENT);
    ferry_release(columns);
}

static void own_handler(int signal_number)
{
    _exit(signal_number);
}

SCENARIO(touch_the_device)
{
    (void)signal(SIGSEGV, getenv("HANDLER") ? own_handler : SIG_DFL);
    open_context();
    ferry_array *array = VECTOR(FERRY_F64, 1);
    OK(ferry_sync(ctx));
    printf("%g\n", *(volatile double *)ferry_array_data(array));
}

TEST("host code that touches sim's memory faults, with a message, and reaches the program's handler")
{
    outcome result = shell("FERRY_BACKEND=sim $SELF touch_the_device");
    EQUAL(result.status, 128 + SIGSEGV);
    CONTAINS(result.err, "host code touched the memory of the sim device");
    EQUAL(shell("HANDLER=1 FERRY_BACKEND=sim $SELF touch_the_device").status, SIGSEGV);
}

TEST("the CUDA calls of the header go through the gates, at their own lines")
{
    float *device, *pinned;
    cudaStream_t stream = NULL;
    CHECK(cudaSetDevice(0) == cudaSuccess && cudaStreamCreate(&stream) == cudaSuccess);
    CHECK(cudaMalloc(&device, 8) == cudaSuccess && cudaMallocHost(&pinned, 8) == cudaSuccess);
    ferry_counter *counted = counter();
    CHECK(cudaMemsetAsync(device, 0, 8, stream) == cudaSuccess);
    CHECK(cudaMemcpy(device + 1, (float[]){3}, 4, cudaMemcpyHostToDevice) == cudaSuccess);
    EQUAL(row_at(counted, 0).site.line, __LINE__ - 1);
    CHECK(cudaMemcpyAsync(pinned, device, 8, cudaMemcpyDeviceToHost, stream) == cudaSuccess);
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && pinned[0] == 0 && pinned[1] == 3);
    OK(ferry_guard_push(ALL_COPIES, FERRY_GUARD_FORBID));
    CONTAINS(cudaGetErrorString(cudaMemcpy(pinned, device, 8, cudaMemcpyDeviceToHost)), "a guard forbids");
    EQUAL(cudaGetLastError(), cudaErrorNotPermitted);
    EQUAL(cudaGetLastError(), cudaSuccess);
    CHECK(cudaStreamDestroy(stream) == cudaSuccess && cudaFree(device) == cudaSuccess &&
          cudaFreeHost(pinned) == cudaSuccess);
    CHECK(cudaFree(NULL) == cudaSuccess && cudaFree(device) == cudaErrorInvalidValue);
    CHECK((on_backend("cuda") ? cudaDeviceSynchronize() : cudaDeviceReset()) == cudaSuccess);
    EQUAL(ferry_counter_count(counted, ALL_COPIES), 2);
    EQUAL(ferry_counter_count(counted, FERRY_WAIT), on_backend("host") ? 0 : 4);
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
}

static void nothing_on_host(void *arguments)
{
    (void)arguments;
}

static int clear_on_gpu(void *arguments, void *stream)
{
    return cudaMemsetAsync(*(void **)arguments, 0, 8, stream);
}

TEST("Ferry's operations, routines and graphs take the header's pointers and streams")
{
    double *device, *pinned;
    cudaStream_t stream = NULL;
    ferry_context *shared;
    ferry_array *array;
    ferry_graph *graph;
    CHECK(cudaMalloc(&device, 16) == cudaSuccess && cudaMallocHost(&pinned, 16) == cudaSuccess &&
          cudaStreamCreate(&stream) == cudaSuccess);
    OK(ferry_shared_context(&shared, stream));
    OK(ferry_wrap(&array, shared, FERRY_F64, SHAPE(2), NULL, device));
    OK(ferry_fill(array, 5));
    OK(ferry_run_routine(shared, "clear", nothing_on_host, clear_on_gpu, &device, sizeof device));
    OK(ferry_capture_begin(shared));
    CHECK(cudaMemcpyAsync(pinned, device, 16, cudaMemcpyDeviceToHost, stream) == cudaSuccess);
    OK(ferry_capture_end(&graph, shared));
    ferry_counter *counted = counter();
    OK(ferry_replay(graph));
    OK(ferry_replay(graph));
    CHECK(cudaStreamSynchronize(stream) == cudaSuccess && pinned[1] == 5);
    EQUAL(pinned[0], on_backend("cuda") ? 0 : 5);
    EQUAL(ferry_counter_count(counted, ALL_COPIES), 2);
    ferry_graph_free(graph);
    ferry_release(array);
    CHECK(cudaStreamDestroy(stream) == cudaSuccess && cudaFree(device) == cudaSuccess &&
          cudaFreeHost(pinned) == cudaSuccess);
    OK(ferry_malloc((void **)&device, ctx, 8));
    EQUAL(cudaFree(device), cudaSuccess);
    FAILS(FERRY_ERR_ARGUMENT, "did not come from", ferry_free(device));
}

TEST("the header's cudaFree can be passed as a function, and its calls reach a context's own stream")
{
    cudaError_t (*deleter)(void *) = cudaFree;
    double *pinned = allocated(true, 8), *device;
    CHECK(cudaMalloc(&device, 8) == cudaSuccess &&
          cudaMemcpy(device, device, 8, cudaMemcpyDefault) == cudaSuccess);
    CHECK(deleter(device) == cudaSuccess);
    FAILS(FERRY_ERR_ARGUMENT, "did not come from", ferry_free(device));
    *pinned = -1;
    cudaStream_t stream = ferry_stream(ctx);
    CHECK(cudaMemcpyAsync(pinned, ferry_array_data(VECTOR(FERRY_F64, 7)), 8, cudaMemcpyDeviceToHost,
                          stream) == cudaSuccess);
    OK(ferry_sync(ctx));
    EQUAL(*pinned, 7);
    (void)simulator_stream_destroy(stream); /* release cuda_compat.h's context for this stream first */
}

TEST("a mirror copies only what is stale, at the caller's line")
{
    double host[2] = {1, 2};
    ferry_mirror *mirror;
    ferry_array *array;
    void *same;
    ferry_counter *counted = counter();
    OK(ferry_mirror_create(&mirror, ctx, FERRY_F64, SHAPE(2), host));
    for (int step = 0; step < 3; step++) {
        OK(ferry_mirror_device(&array, mirror, FERRY_READ_WRITE));
        OK(ferry_add(array, array, array));
    }
    EQUAL(row_at(counted, 0).site.line, __LINE__ - 3);
    OK(ferry_mirror_host(&same, mirror, FERRY_READ));
    OK(ferry_mirror_device(&array, mirror, FERRY_READ));
    OK(ferry_mirror_host(NULL, mirror, FERRY_READ_WRITE));
    CHECK(same == host && host[0] == 8 && host[1] == 16 && ferry_counter_count(counted, ALL_KINDS) == 2);
    host[0] = -1;
    OK(ferry_mirror_device(&array, mirror, FERRY_READ));
    VALUES(array, -1, 16);
    ferry_mirror_free(mirror);
}

TEST("a blocking raw upload waits for the work before it, as cudaMemcpy does")
{
    double *pinned = allocated(true, 8), *device = allocated(false, 8);
    OK(ferry_to_host_async(pinned, VECTOR(FERRY_F64, 5), 8, ctx));
    OK(ferry_memcpy(device, (double[]){1}, 8, ctx));
    EQUAL(*pinned, 5);
}

TEST("a stream that read another's array finishes, and gives its memory back, when it is closed")
{
    double *pinned = allocated(true, 32);
    ferry_array *turned;
    OK(ferry_transpose(&turned, array_of(FERRY_F64, SHAPE(2, 2), (double[]){1, 2, 3, 4}), NULL));
    kept(turned);
    ferry_memory_usage before = {.size = sizeof before}, after = before;
    OK(ferry_get_memory_usage(&before, ctx));
    for (int round = 0; round < 3; round++) {
        ferry_context *stream;
        pinned[1] = 0;
        OK(ferry_open_stream(&stream, ctx));
        OK(ferry_to_host_async(pinned, turned, 32, stream));
        ferry_close(stream);
        EQUAL(pinned[1], 3);
    }
    OK(ferry_get_memory_usage(&after, ctx));
    EQUAL(after.bytes, before.bytes);
    OK(ferry_fill(turned, 0));
}
