/* Tests that ferry-nvcc builds what nvcc builds, where the host's compiler alone would not. */
#include "support/cuda_programs.h"

static void expect_no_warning(const char *nvcc)
{
    outcome built =
        SUCCEEDS("%s -Xcompiler -Wall,-Wextra,-Wcast-qual,-Werror=shadow,-pedantic-errors,-Werror "
                 "app.cu -run",
                 nvcc);
    CONTAINS(built.out, "got 2");
    LACKS(built.err, "warning");
}

TEST("flags for warnings fail no CUDA source, and still apply to C++")
{
    NEEDS_FERRY_NVCC();
    write_file("app.cu",
               "struct pair { int a, b; pair() : b(1), a(2) {} };\n"
               "int main(int count, char **) { int n; if (n = count) printf(\"got %d\", pair().a); }\n");
    with_each_compiler(expect_no_warning);
    write_file("plain.cpp", "int f(int count) { int n; if (n = count) return 1; return 0; }\n");
    CONTAINS(shell(FERRY_NVCC "-Xcompiler -Wall,-Werror -c plain.cpp").err, "parentheses");
}

static void expect_tolerated(const char *nvcc)
{
    CONTAINS(SUCCEEDS("%s \"$SOURCE/tests/nvcc/programs/tolerated.cu\" -run", nvcc).out, "passed");
}

TEST("a device function may lack its return, and a switch may jump past an initialiser")
{
    SKIP_UNLESS(is_built("ferry-nvcc") && !on_backend("host"), "it needs ferry-nvcc, and sim or a GPU");
    if (on_backend("sim"))
        with_each_compiler(expect_tolerated);
    else
        expect_tolerated("\"$(command -v nvcc)\" -arch=native");
}

TEST("tiles of several warps, a group's copies and libcu++'s atomics give a GPU's results")
{
    expect_gpu_output("wide_tiles", "", "wide_tiles");
}

TEST("CUDA's headers bring the standard headers that NVIDIA's do")
{
    NEEDS_FERRY_NVCC();
    static const char *const uses[][2] = {{"cuda_runtime.h", "std::pair<int, int> both;"},
                                          {"cublas_v2.h", "auto length = std::strlen;"},
                                          {"cusparse.h", "FILE *file;"},
                                          {"curand_kernel.h", "auto copy = memcpy;"},
                                          {"nvtx3/nvToolsExt.h", "auto process = getpid;"}};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        write_file("uses.cpp", format("#include <%s>\n%s\n", uses[i][0], uses[i][1]));
        SUCCEEDS(FERRY_NVCC "-c uses.cpp");
    }
}
