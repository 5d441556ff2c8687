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
