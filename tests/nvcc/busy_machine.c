/* Tests that sim leaves no thread spinning, which on a busy machine would take the cores from those that
 * work. OMP_WAIT_POLICY=active makes an idle thread of OpenMP spin for minutes, so none of them could pass.
 */
#include "support/cuda_programs.h"

#include <unistd.h>

#define SPINNING_OPENMP "OMP_NUM_THREADS=2 OMP_WAIT_POLICY=active "

SCENARIO(count_threads_after_array_work)
{
    open_context();
    ferry_array *values = zeros(FERRY_F64, SHAPE(1 << 20)), *copy = zeros(FERRY_F64, SHAPE(1 << 20));
    OK(ferry_binary_scalar(values, FERRY_ADD, values, 1));
    OK(ferry_copy(copy, values));
    OK(ferry_sync(ctx));
    printf("%s", SUCCEEDS("grep Threads /proc/%d/status", (int)getpid()).out);
}

TEST("sim runs arrays of a million elements without OpenMP's threads, which the host backend starts")
{
    SKIP_UNLESS(on_backend("sim") && !is_built_with("-fsanitize=thread"), "it counts sim's threads");
    CONTAINS(SUCCEEDS(SPINNING_OPENMP "$SELF count_threads_after_array_work").out, "Threads:\t1\n");
    CONTAINS(SUCCEEDS(SPINNING_OPENMP "FERRY_BACKEND=host $SELF count_threads_after_array_work").out,
             "Threads:\t2\n");
}

/* One block waits for the last, which needs a second thread. */
TEST("the threads that run a grid's blocks sleep when it has finished")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "#include <unistd.h>\n"
                   "__global__ void wait_for_last_block(volatile int *flag) {\n"
                   "    if (blockIdx.x == gridDim.x - 1) *flag = 1;\n"
                   "    while (blockIdx.x == 1 && !*flag) {}\n"
                   "}\n"
                   "int main() {\n"
                   "    int *flag; cudaMalloc(&flag, 1 << 24); cudaMemset(flag, 0, 1 << 24);\n"
                   "    cudaMemcpy(flag, flag + (1 << 21), 1 << 23, cudaMemcpyDeviceToDevice);\n"
                   "    wait_for_last_block<<<64, 1>>>(flag);\n"
                   "    if (cudaDeviceSynchronize() != cudaSuccess) return 1;\n"
                   "    for (int tries = 0; tries < 200; tries++, usleep(10000))\n"
                   "        if (system(\"! grep -q 'State:.R' /proc/$PPID/task/*/status\") == 0) return 0;\n"
                   "    return 2;\n"
                   "}\n");
    SUCCEEDS(SPINNING_OPENMP "./app");
}
