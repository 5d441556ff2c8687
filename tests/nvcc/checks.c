/* Tests that budgets, guards, waste, counters and MPI work in a program that ferry-nvcc built, and that
 * managed memory's migrations are in its ledger. */
#include "support/cuda_programs.h"

static const char stepping[] =
    "#include <nvtx3/nvToolsExt.h>\n"
    "__constant__ float dt;\n"
    "__global__ void halve(float *x) { *x /= 2; }\n"
    "int main(int, char **words) {\n"
    "    static float value = 1024, table[64] = {1};\n"
    "    float *x;\n"
    "    cudaMalloc(&x, 512), cudaMemcpy(x, &value, 4, cudaMemcpyDefault);\n"
    "    for (int plant = atoi(words[1]); value > 1; nvtxRangePop()) {\n"
    "        nvtxRangePushA(\"step\");\n"
    "        halve<<<1, 1>>>(x);\n"
    "        cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);\n"
    "        if (plant == 1) cudaMemcpy(x + 64, table, 256, cudaMemcpyHostToDevice);\n"
    "        if (plant == 2) cudaMemcpy2D(x + 64, 16, table, 8, 8, 2, cudaMemcpyHostToDevice);\n"
    "        if (plant == 3) cudaMemcpyToSymbol(dt, &value, 4);\n"
    "        if (plant == 4) cudaMemcpyPeer(x + 1, 0, x, 0, 4);\n"
    "    }\n"
    "}\n";

TEST("a loop runs as long as its kernels decide, and each planted copy fails its budget at the line")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", stepping);
    SUCCEEDS("ferry run --save run.json --write-budget app.budget -- ./app 0 && ferry run --budget "
             "app.budget -- ./app 0");
    EQUAL(transfer_total("count", "to_host", 11), 10);
    EQUAL(calls_of(load_json("run.json"), "step/ferry.kernel.halve"), 10);
    for (int plant = 1; plant <= 4; plant++) {
        outcome result = shell("ferry run -o none --budget app.budget -- ./app %d", plant);
        EQUAL(result.status, 3);
        CONTAINS(result.err, format("app.cu:%d", 11 + plant));
    }
    outcome guarded = shell("ferry run -o none --guard step=to_device -- ./app 3");
    EQUAL(guarded.status, 3);
    CONTAINS(guarded.err, "app.cu:14");
    CONTAINS(SUCCEEDS("ferry run --find-waste -- ./app 1").err, "app.cu:12: 9 uploads of the same bytes");
}

TEST("a graph's copies count at each launch, at their own lines")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "", "int main() {\n"
            "    int *host, *x; cudaStream_t s; cudaGraph_t graph; cudaGraphExec_t exec;\n"
            "    cudaMallocHost(&host, 8), cudaMalloc(&x, 8), cudaStreamCreate(&s);\n"
            "    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);\n"
            "    cudaMemcpyAsync(x, host, 8, cudaMemcpyDefault, s);\n"
            "    cudaStreamEndCapture(s, &graph), cudaGraphInstantiate(&exec, graph);\n"
            "    for (int i = 0; i < 5; i++) cudaGraphLaunch(exec, s);\n"
            "    return cudaStreamSynchronize(s) || cudaGraphExecDestroy(exec) || cudaGraphDestroy(graph);\n"
            "}\n");
    SUCCEEDS("ferry run --save run.json -- ./app");
    EQUAL(transfer_total("bytes", "to_device", 5), 40);
    EQUAL(transfer_total("count", "to_device", 0), 5);
}

TEST("managed memory that the host touches between kernels is an entry at that line")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "#include <unistd.h>\n"
                   "__global__ void add(char *x) { x[blockIdx.x << 16]++; }\n"
                   "int main() {\n"
                   "    char *x; int sum = 0;\n"
                   "    cudaMallocManaged(&x, 4 << 16), memset(x, 'a', 4 << 16);\n"
                   "    for (int i = 0; i < 3; i++) {\n"
                   "        add<<<4, 1>>>(x), cudaDeviceSynchronize();\n"
                   "        sum += x[0];\n"
                   "    }\n"
                   "    return write(1, x + (1 << 16), 2) != 2 || sum != 'b' + 'c' + 'd';\n"
                   "}\n");
    CONTAINS(SUCCEEDS("ferry run --save run.json -- ./app").out, "da");
    EQUAL(transfer_total("count", "to_host", 8), 3);
    EQUAL(transfer_total("bytes", "to_host", 10), 1 << 16);
    EQUAL(transfer_total("bytes", "to_device", 7), (4 + 1 + 1) << 16);
    CONTAINS(read_file("run.json"), "\"managed\"");
    EQUAL(shell("ferry run --guard '*=to_host' -- ./app").status, 3);
}

TEST("Ferry's own calls and <ferry/cuda_compat.h> work beside kernels that run")
{
    NEEDS_FERRY_NVCC();
    static const char *const headers[] = {"", "-include ferry/cuda_compat.h"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        build_cuda(
            format("%s -I\"$SOURCE/include\" -L\"$BUILD/.libs\" -Xlinker -rpath=\"$BUILD/.libs\" -lferry",
                   headers[i]),
            "#include <ferry/ferry.h>\n"
            "__global__ void set(double *x) { x[threadIdx.x] += threadIdx.x; }\n"
            "int main() {\n"
            "    ferry_context *ctx; ferry_array *a; ferry_counter *counted; int64_t length = 8; double "
            "last;\n"
            "    FERRY_CHECK(ferry_open(&ctx, NULL));\n"
            "    FERRY_CHECK(ferry_zeros(&a, ctx, FERRY_F64, 1, &length));\n"
            "    FERRY_CHECK(ferry_count_transfers(&counted));\n"
            "    set<<<1, 8, 0, (cudaStream_t)ferry_stream(ctx)>>>((double *)ferry_array_data(a));\n"
            "    FERRY_CHECK(ferry_binary_scalar(a, FERRY_MULTIPLY, a, 2));\n"
            "    cudaMemcpy(&last, (double *)ferry_array_data(a) + 7, 8, cudaMemcpyDeviceToHost);\n"
            "    printf(\"%g, %d\\n\", last, (int)ferry_counter_count(counted, FERRY_TO_HOST));\n"
            "    ferry_counter_free(counted), ferry_release(a), ferry_close(ctx);\n"
            "}\n");
        CONTAINS(SUCCEEDS("FERRY_BACKEND=host ./app").out, "14, 1");
    }
}

TEST("two ranks exchange device memory through MPI, and hold their budget")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("test -x /usr/bin/mpicxx.mpich").status == 0 && !is_built_with("sanitize"),
                "it needs MPICH, and no sanitizer");
    write_file("app.cu",
               "#include <mpi.h>\n"
               "__global__ void set(int *x, int rank) { *x = 10 + rank; }\n"
               "int main() {\n"
               "    int rank, got, *x;\n"
               "    MPI_Init(NULL, NULL), MPI_Comm_rank(MPI_COMM_WORLD, &rank), cudaMalloc(&x, 8);\n"
               "    set<<<1, 1>>>(x, rank), cudaDeviceSynchronize();\n"
               "    MPI_Sendrecv(x, 1, MPI_INT, !rank, 0, x + 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, "
               "MPI_STATUS_IGNORE);\n"
               "    cudaMemcpy(&got, x + 1, 4, cudaMemcpyDeviceToHost);\n"
               "    return MPI_Finalize() || got != 11 - rank;\n"
               "}\n");
    SUCCEEDS(WITHOUT_TOOLKIT "ferry-nvcc -ccbin mpicxx.mpich app.cu -o app");
    CONTAINS(SUCCEEDS("mpiexec.mpich -n 2 ferry run --write-budget ranks.budget -- ./app").err,
             "gives device memory to MPI");
    SUCCEEDS("mpiexec.mpich -n 2 ferry run --budget ranks.budget -- ./app");
}
