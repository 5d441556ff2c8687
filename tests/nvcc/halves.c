/* Tests of cuda_fp16.h and cuda_bf16.h. both_ways.c holds the bits of each function to a GPU's. */
#include "support/cuda_programs.h"

TEST("half and bfloat16 work in plain C++, also with the program's own operators")
{
    NEEDS_FERRY_NVCC();
    write_file("app.cpp", "struct __half;\n"
                          "#include <cuda_bf16.h>\n"
                          "#include <stdio.h>\n"
                          "#ifdef __CUDA_NO_HALF_OPERATORS__\n"
                          "__half operator+(const __half &a, const __half &b) { return __hsub(a, b); }\n"
                          "static_assert(!std::is_convertible<float, half>::value, \"\");\n"
                          "#endif\n"
                          "int main() {\n"
                          "    half sum = __float2half(2048) + __float2half(3);\n"
                          "    printf(\"%g %g\\n\", __half2float(sum), float(nv_bfloat16(259)));\n"
                          "}\n");
    CONTAINS(SUCCEEDS(FERRY_NVCC "-std=c++11 app.cpp -o app && ./app").out, "2052 260");
    CONTAINS(SUCCEEDS(FERRY_NVCC
                      "-D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ app.cpp -o app && ./app")
                 .out,
             "2045 260");
}

TEST("a product of halves is fused with a sum where nvcc fuses it")
{
    expect_gpu_output("fused_halves", "--extended-lambda", "fused_halves");
    expect_gpu_output("fused_halves", "--extended-lambda --fmad=false", "fused_halves_no_fmad");
}

TEST("clang fuses the same products of halves")
{
    NEEDS_CLANG();
    expect_gpu_output("fused_halves", "-ccbin clang++", "fused_halves");
}
