/* Tests that lanes stay in lockstep across the functions that they call. */
#include "support/cuda_programs.h"

TEST("lanes that skip a call, or leave it early, wait for the store that another lane makes in it")
{
    expect_gpu_output("callees", "", "callees");
}

TEST("clang's lanes wait for that store too")
{
    NEEDS_CLANG();
    expect_gpu_output("callees", "-ccbin clang++", "callees");
}

TEST("lanes may stop inside a function of another file, which they call through a pointer without -rdc")
{
    NEEDS_FERRY_NVCC();
    write_file("count_lanes.cu", "__device__ int count_lanes() { return __popc(__activemask()); }\n"
                                 "__global__ void give(int (**out)()) { *out = count_lanes; }\n"
                                 "void get_counter(int (**out)()) { give<<<1, 1>>>(out); }\n");
    build_cuda("count_lanes.cu",
               "#include <stdio.h>\n"
               "void get_counter(int (**out)());\n"
               "__device__ __noinline__ int own_count() { return __popc(__activemask()); }\n"
               "__device__ __noinline__ int both(int (*other)()) {\n"
               "    int first = other();\n"
               "    return first + own_count();\n"
               "}\n"
               "__global__ void add(int (**other)(), int *sum) {\n"
               "    for (int i = 0; i < 3; i++) atomicAdd(sum, both(*other));\n"
               "}\n"
               "int main() {\n"
               "    int (**other)(), *sum;\n"
               "    cudaMalloc(&other, sizeof *other), cudaMallocManaged(&sum, sizeof *sum);\n"
               "    *sum = 0, get_counter(other), add<<<2, 64>>>(other, sum), cudaDeviceSynchronize();\n"
               "    printf(\"%d\\n\", *sum / (2 * 64 * 3));\n"
               "}\n");
    CONTAINS(SUCCEEDS("./app").out, "64\n");
}
