/* Tests what a thread keeps when it switches stacks, at a barrier or as a kernel begins and ends. */
#include "support/cuda_programs.h"

/* Each thread has more values alive than there are registers, and a stack that is aligned at run time. */
static const char live_values[] =
    "#include <stdio.h>\n"
    "template <bool Waits> __device__ __noinline__ double churn(unsigned seed) {\n"
    "    alignas(128) volatile char aligned[128];\n"
    "    volatile char *sized = (char *)alloca(seed % 7 + 1);\n"
    "    aligned[0] = sized[0] = seed % 100;\n"
    "    unsigned long n[16]; double x[16], sum = 0;\n"
    "    for (int i = 0; i < 16; i++) n[i] = seed * (i + 3), x[i] = seed + i;\n"
    "    for (int round = 0; round < 3; round++) {\n"
    "        if (Waits) __syncthreads();\n"
    "        _Pragma(\"unroll\") for (int i = 0; i < 16; i++) n[i] ^= n[(i + 5) % 16] * 3, x[i] += x[(i + 1) "
    "% 16];\n"
    "        if (Waits) __syncwarp();\n"
    "    }\n"
    "    for (int i = 0; i < 16; i++) sum += n[i] % 1000 + x[i];\n"
    "    return sum + aligned[0] + sized[0];\n"
    "}\n"
    "__global__ void compare() {\n"
    "    int same = __syncthreads_count(churn<true>(threadIdx.x) == churn<false>(threadIdx.x));\n"
    "    if (threadIdx.x == 0) printf(\"%d agree\\n\", same);\n"
    "}\n"
    "int main() { compare<<<1, 100>>>(); return cudaDeviceSynchronize(); }\n";

TEST("a thread keeps its values across barriers")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-O3 -Xcompiler -march=native", live_values);
    CONTAINS(SUCCEEDS("./app").out, "100 agree");
}

TEST("it keeps them under clang too")
{
    NEEDS_CLANG();
    build_cuda("-O3 -ccbin clang++ -Xcompiler -march=native", live_values);
    CONTAINS(SUCCEEDS("./app").out, "100 agree");
}

TEST("floating-point settings pass neither from thread to thread, nor between a kernel and the host")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("uname -m | grep -q x86_64").status == 0, "--ftz needs an x86");
    build_cuda(
        "--ftz=true",
        "#include <fenv.h>\n"
        "#include <stdio.h>\n"
        "template <class T> __device__ __noinline__ bool keeps_denormal(volatile T least, T half) {\n"
        "    __syncthreads();\n"
        "    volatile T result = least * half;\n"
        "    return result != 0;\n"
        "}\n"
        "__global__ void mixed(double zero) {\n"
        "    bool is_float = threadIdx.x / 32 % 2;\n"
        "    bool kept = is_float ? keeps_denormal(0x1p-126f, 0.5f) : keeps_denormal(0x1p-1022, 0.5);\n"
        "    int right = __syncthreads_count(kept != is_float);\n"
        "    if (threadIdx.x == 0) printf(\"%d right, %g\\n\", right, 1 / zero);\n"
        "}\n"
        "int main() {\n"
        "    feenableexcept(FE_DIVBYZERO), fesetround(FE_UPWARD);\n"
        "    mixed<<<1, 128>>>(0), cudaDeviceSynchronize();\n"
        "    printf(\"traps %d, rounds up %d, raised %d\\n\", fegetexcept() == FE_DIVBYZERO,\n"
        "           fegetround() == FE_UPWARD, fetestexcept(FE_DIVBYZERO));\n"
        "}\n");
    CONTAINS(SUCCEEDS("./app").out, "128 right, inf\ntraps 1, rounds up 1, raised 0");
}
