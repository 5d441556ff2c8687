/* Tests the choice of sim's devices in a program of ferry-nvcc: their kind and their number, what a budget
 * records of them, and resets. */
#include "support/cuda_programs.h"

/* It prints the device, and downloads once for each multiprocessor. */
static const char asking[] =
    "#include <cstdio>\n"
    "int main() {\n"
    "    cudaDeviceProp p; int count = 0, *x, value;\n"
    "    cudaError_t error = cudaGetDeviceCount(&count);\n"
    "    if (error) return puts(cudaGetErrorName(error)), 0;\n"
    "    cudaGetDeviceProperties(&p, count - 1), cudaMalloc(&x, 4), cudaMemset(x, 0, 4);\n"
    "    for (int i = 0; i < p.multiProcessorCount; i++) cudaMemcpy(&value, x, 4, cudaMemcpyDefault);\n"
    "    printf(\"%d of %d.%d with %d, the last on bus %d: \", count, p.major, p.minor, "
    "p.multiProcessorCount,\n"
    "           p.pciBusID);\n"
    "    printf(\"%d %d %zu %zu\\n\", p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor,\n"
    "           p.sharedMemPerMultiprocessor, p.sharedMemPerBlockOptin);\n"
    "}\n";

static const char *printed_with(const char *variables, const char *flags)
{
    return SUCCEEDS("unset CUDA_VISIBLE_DEVICES; %s ferry run -o none %s -- ./app", variables, flags).out;
}

/* The figures are from NVIDIA's table of technical specifications. */
static void expect_limits_of_capabilities(void)
{
    static const char *const rows[][2] = {
        {"5.2", "2048 32 98304 49152"},    {"7.0", "2048 32 98304 98304"},   {"7.5", "1024 16 65536 65536"},
        {"8.0", "2048 32 167936 166912"},  {"8.6", "1536 16 102400 101376"}, {"8.9", "1536 24 102400 101376"},
        {"10.0", "2048 32 233472 232448"}, {"12.1", "1536 24 102400 101376"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        write_file("any.budget", format("ferry-budget 2\ncapability %s\noutside\nallow any\n", rows[i][0]));
        CONTAINS(printed_with("", "--budget any.budget"),
                 format("1 of %s with 132, the last on bus 0: %s\n", rows[i][0], rows[i][1]));
    }
}

static void expect_visible_devices(void)
{
    static const char *const rows[][2] = {{"3,1", "2 of 9.0 with 2, the last on bus 1:"},
                                          {"2,9,0", "1 of 9.0 with 2, the last on bus 2:"},
                                          {"", "cudaErrorNoDevice"},
                                          {"-1", "cudaErrorNoDevice"},
                                          {"1,1", "cudaErrorInvalidDevice"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        CONTAINS(printed_with(format("CUDA_VISIBLE_DEVICES=%s", rows[i][0]), "--sim-devices 4"), rows[i][1]);
    CONTAINS(printed_with("CUDA_VISIBLE_DEVICES=", ""), "1 of 9.0 with 2,");
}

TEST("the devices follow the settings, CUDA_VISIBLE_DEVICES and a budget's capability")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G", asking);
    CONTAINS(printed_with("", ""), "1 of 9.0 with 2, the last on bus 0: 2048 32 233472 232448\n");
    CONTAINS(printed_with("FERRY_SIM_DEVICES=64", "--sim-multiprocessors 5"), "64 of 9.0 with 5,");
    expect_limits_of_capabilities();
    expect_visible_devices();
    outcome refused = shell("FERRY_SIM_DEVICES=0 ./app");
    CHECK(refused.status != 0);
    CONTAINS(refused.err, "FERRY_SIM_DEVICES (--sim-devices) needs a number from 1 to 64");
}

TEST("a check has the devices that its budget was recorded with, and an older budget's is an H100")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G -arch=sm_75", asking);
    printed_with("", "--sim-devices 3 --sim-multiprocessors 7 --write-budget app.budget");
    CONTAINS(read_file("app.budget"), "\ncapability 7.5\nmultiprocessors 7\ndevices 3\n");
    CONTAINS(printed_with("", "--budget app.budget"), "3 of 7.5 with 7,");
    CONTAINS(printed_with("", "--budget app.budget --sim-multiprocessors 6"), "3 of 7.5 with 6,");
    outcome over = shell("ferry run -o none --budget app.budget --sim-multiprocessors 8 -- ./app");
    EQUAL(over.status, 3);
    CONTAINS(over.err, "the budget is for `multiprocessors 7`, and this run had `multiprocessors 8`");
    LACKS(over.err, "`devices");
    write_file("h100.budget", "ferry-budget 2\noutside\nallow to_host count 132 in total\n");
    CONTAINS(printed_with("", "--budget h100.budget"), "1 of 9.0 with 132,");
}

TEST("a budget's wrong line for a condition is refused with its number")
{
    static const char *const rows[][2] = {
        {"devices 65", "bad.budget:2: \"devices\" needs a number from 1 to 64"},
        {"multiprocessors many", "bad.budget:2: \"multiprocessors\" needs a number from 1 to 4096"},
        {"capability 90", "bad.budget:2: \"capability\" needs a number from 3.0 to 99.9"},
        {"mpi fast", "bad.budget:2: \"mpi\" needs staged or cuda-aware"},
        {"devices 1\ndevices 1", "bad.budget:3: there is already a line for \"devices\""}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        write_file("bad.budget", format("ferry-budget 2\n%s\noutside\n", rows[i][0]));
        CONTAINS(shell("ferry run --budget bad.budget -- true").err, rows[i][1]);
    }
    write_file("bad.budget", "ferry-budget 1\ndevices 2\nregion step\n");
    CONTAINS(shell("ferry run --budget bad.budget -- true").err, "newer lines need `ferry-budget 2`");
}

TEST("each device has its own memory, streams, waits and peers")
{
    NEEDS_FERRY_NVCC();
    SUCCEEDS(FERRY_NVCC "-G -o app \"$SOURCE/tests/nvcc/programs/devices.cu\"");
    LACKS(SUCCEEDS("unset CUDA_VISIBLE_DEVICES; ferry run --sim-devices 3 --write-budget app.budget -- ./app")
              .err,
          "peer access");
    const char *check = "ferry run -o none --budget app.budget -- ./app";
    CONTAINS(SUCCEEDS("%s", check).out, "passed");
    CONTAINS(shell("%s download", check).err, "the program has an error");
    outcome refused = shell("%s stream", check);
    CONTAINS(refused.out, "passed");
    CONTAINS(refused.err, "cudaErrorInvalidResourceHandle");
    outcome faulty = shell("%s peer", check);
    CONTAINS(faulty.err, "runs on device 0, and uses memory of device 1 without peer access");
    CONTAINS(faulty.err, "the program has an error");
}

TEST("a kernel needs peer access for the memory that it uses, however it gets the pointer")
{
    NEEDS_FERRY_NVCC();
    build_cuda("",
               "__global__ void follow(int **table, int *unused, int index) {\n"
               "    ++*table[index];\n"
               "}\n"
               "int main(int count, char **words) {\n"
               "    int *own[2], **table, value;\n"
               "    for (int i : {1, 0}) cudaSetDevice(i), cudaMalloc(&own[i], 4), cudaMemset(own[i], 0, 4), "
               "cudaDeviceSynchronize();\n"
               "    cudaMalloc(&table, sizeof own), cudaMemcpy(table, own, sizeof own, cudaMemcpyDefault);\n"
               "    if (count > 2) cudaDeviceEnablePeerAccess(1, 0);\n"
               "    int index = atoi(words[1]);\n"
               "    follow<<<1, 1>>>(table, own[1], index), cudaDeviceSynchronize();\n"
               "    return cudaMemcpy(&value, own[1], 4, cudaMemcpyDefault) || value != index;\n"
               "}\n");
    const char *record = "unset CUDA_VISIBLE_DEVICES; ferry run --sim-devices 2 --write-budget app.budget --";
    SUCCEEDS("%s ./app 0", record);
    SUCCEEDS("%s ./app 1 enabled", record);
    outcome faulty = shell("%s ./app 1", record);
    CHECK(faulty.status != 0);
    CONTAINS(faulty.err, "app.cu:2: the kernel follow runs on device 0, and uses memory of device 1");
}

TEST("a reset frees the memory of one device, and ends its graphs and Ferry's arrays")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "-G -I\"$SOURCE/include\" -L\"$BUILD/.libs\" -lferry -Xlinker "
        "-rpath=\"$BUILD/.libs\"",
        "#include <ferry/ferry.h>\n"
        "#include <cstdio>\n"
        "int main() {\n"
        "    ferry_context *ctx; ferry_array *old, *fresh; double value = 1; void *p;\n"
        "    cudaGraph_t graph; cudaGraphExec_t exec; cudaStream_t stream;\n"
        "    FERRY_CHECK(ferry_open(&ctx, NULL));\n"
        "    FERRY_CHECK(ferry_zeros(&old, ctx, FERRY_F64, 0, NULL));\n"
        "    cudaGraphCreate(&graph, 0), cudaGraphInstantiate(&exec, graph), cudaStreamCreate(&stream);\n"
        "    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);\n"
        "    for (int round = 0; round < 5; round++)\n"
        "        if (cudaDeviceReset() || cudaMalloc(&p, 3 << 20) || !cudaMalloc(&p, 3 << 20)) return 1;\n"
        "    printf(\"%d %d\\n\", cudaGraphLaunch(exec, 0), cudaDeviceSynchronize());\n"
        "    if (ferry_item(&value, old) != FERRY_OK) puts(ferry_last_error());\n"
        "    ferry_release(old);\n"
        "    FERRY_CHECK(ferry_zeros(&fresh, ctx, FERRY_F64, 0, NULL));\n"
        "    FERRY_CHECK(ferry_item(&value, fresh));\n"
        "    ferry_release(fresh), ferry_close(ctx);\n"
        "    return value != 0;\n"
        "}\n");
    const char *printed = printed_with("", "--sim-devices 2 --sim-memory 4MiB");
    CONTAINS(printed, "709 0\n");
    CONTAINS(printed, "the program has reset the device, which destroyed this memory");
}

TEST("the driver's stack of contexts follows the current device, and changes it")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-lcuda", "#include <cuda.h>\n"
                         "void show() { int device; cudaGetDevice(&device), printf(\"%d\", device); }\n"
                         "int main() {\n"
                         "    CUcontext of_stream, made;\n"
                         "    cudaStream_t stream;\n"
                         "    cudaSetDevice(2), cudaStreamCreate(&stream), cudaSetDevice(1);\n"
                         "    cuStreamGetCtx(stream, &of_stream), cuCtxPushCurrent(of_stream), show();\n"
                         "    cuCtxCreate(&made, 0, 0), show();\n"
                         "    cuCtxDestroy(made), show();\n"
                         "    cuCtxPopCurrent(NULL), show();\n"
                         "}\n");
    CONTAINS(SUCCEEDS("FERRY_SIM_DEVICES=3 ./app").out, "2021");
}
