/* Tests compiling twice: each file's own device code, what the two passes cannot agree on, and which flags
 * reach which pass. programs/passes.cu has what one file can show. */
#include "support/cuda_programs.h"

static void expect_own_constants(const char *nvcc)
{
    CONTAINS(SUCCEEDS("%s -G left.cu right.cu -run", nvcc).out, "left 30 30, right 70 70");
}

TEST("each file's kernels read its own constants, through inline functions and templates too")
{
    NEEDS_FERRY_NVCC();
    write_file("common.h",
               "__constant__ int rate;\n"
               "__device__ inline int scaled(int x) { return rate * x; }\n"
               "template <int X> __global__ void store(int *out) { *out = scaled(X); }\n"
               "static void show(const char *text, int value) {\n"
               "    int *out, *second, got[2]; void *arguments[] = {&second};\n"
               "    cudaMalloc(&out, 8), second = out + 1, cudaMemcpyToSymbol(rate, &value, 4);\n"
               "    store<10><<<1, 1>>>(out);\n"
               "    cudaLaunchKernel((const void *)store<10>, 1, 1, arguments, 0, 0);\n"
               "    cudaMemcpy(got, out, 8, cudaMemcpyDeviceToHost), printf(text, got[0], got[1]);\n"
               "}\n");
    write_file("left.cu",
               "#include \"common.h\"\nvoid right();\nint main() { show(\"left %d %d, \", 3), right(); }\n");
    write_file("right.cu", "#include \"common.h\"\nvoid right() { show(\"right %d %d\", 7); }\n");
    with_each_compiler(expect_own_constants);
}

static void expect_shared_device_code(const char *nvcc)
{
    CONTAINS(SUCCEEDS("%s -dc -Xcompiler -fvisibility=hidden library.cu && rm -f libshape.a && ar qc "
                      "libshape.a library.o && "
                      "%s -rdc=true app.cu host.cpp -L. -lshape -run",
                      nvcc, nvcc)
                 .out,
             "device 212 2, host 100 5");
}

TEST("with -rdc, kernels use the device's versions of other files' functions, classes and variables")
{
    NEEDS_FERRY_NVCC();
    write_file("library.h", "struct shape { __host__ __device__ virtual int side() const; };\n"
                            "template <class T> __device__ T twice(T x);\n"
                            "extern __device__ int offset;\n"
                            "__attribute__((visibility(\"default\"))) __device__ int next_ticket();\n"
                            "__device__ inline int &ticket() { static int count; return count; }\n"
                            "__host__ __device__ int only_for_host();\n"
                            "__host__ __device__ inline int through() { return only_for_host(); }\n");
    write_file("library.cu", "#include \"library.h\"\n"
                             "__host__ __device__ int shape::side() const {\n"
                             "#ifdef __CUDA_ARCH__\n return 200;\n#else\n return 100;\n#endif\n"
                             "}\n"
                             "template <class T> __device__ T twice(T x) { return 2 * x; }\n"
                             "template __device__ int twice(int);\n"
                             "__device__ int offset = 6;\n"
                             "__device__ int next_ticket() { return ++ticket(); }\n");
    write_file("host.cpp", "int only_for_host() { return 5; }\n");
    write_file(
        "app.cu",
        "#include \"library.h\"\n"
        "__global__ void use(int *out) {\n"
        "    shape made, *volatile any = &made;\n"
        "    out[0] = any->side() + twice(offset), next_ticket(), out[1] = ++ticket();\n"
        "}\n"
        "int main() {\n"
        "    int *out, got[2];\n"
        "    cudaMalloc(&out, 8), use<<<1, 1>>>(out), cudaMemcpy(got, out, 8, cudaMemcpyDeviceToHost);\n"
        "    printf(\"device %d %d, host %d %d\", got[0], got[1], shape().side(), through());\n"
        "}\n");
    with_each_compiler(expect_shared_device_code);
}

static void expect_lambdas_paired(const char *nvcc)
{
    CONTAINS(SUCCEEDS("%s \"$SOURCE/tests/nvcc/programs/passes.cu\" -run", nvcc).out, "passed");
    CONTAINS(SUCCEEDS("%s app.cu -run", nvcc).out, "1 2 3 ");
}

/* The device's pass has a reason to emit these lambdas in another order than the host's. */
TEST("each lambda runs its own code, with each compiler")
{
    NEEDS_FERRY_NVCC();
    write_file("app.cu", "template <class F> __global__ void show(F value) { printf(\"%d \", value()); }\n"
                         "template <class F> void launch(F value) { show<<<1, 1>>>(value); }\n"
                         "int main() {\n"
                         "    auto one = [] __device__ { return 1; };\n"
                         "    auto two = [] __device__ { return 2; };\n"
                         "    auto three = [] __device__ { return 3; };\n"
                         "#ifdef __CUDA_ARCH__\n"
                         "    launch(three), launch(two);\n"
                         "#endif\n"
                         "    launch(one), launch(two), launch(three);\n"
                         "    return cudaDeviceSynchronize();\n"
                         "}\n");
    with_each_compiler(expect_lambdas_paired);
}

TEST("what the two passes cannot agree on is an error at its line")
{
    NEEDS_FERRY_NVCC();
    static const char *const cases[][2] = {
        {"int total = 5;\n__global__ void k(int *x) {\n *x = total; }\nint main() {}\n",
         "app.cu:3: error: total is a variable of the host"},
        {"template <class F> __global__ void k(F f) { f(); }\n"
         "int main(int a, char **) { int b = a + 1;\n k<<<1, 1>>>([=] __device__ {\n"
         "#ifdef __CUDA_ARCH__\n printf(\"%d\", b);\n#endif\n printf(\"%d %d\", a, b); }); }\n",
         "app.cu:3: error: what this lambda captures depends on __CUDA_ARCH__"},
        {"struct s {\n#ifndef __CUDA_ARCH__\n int more;\n#endif\n int x; };\n__global__ void k(char, s) {}\n"
         "int main() { k<<<1, 1>>>(0, s()); }\n",
         "app.cu:7: argument 2 of the kernel k has 8 bytes on the host and 4 on the device"},
        {"template <int> __global__ void k() {}\nint main() {\n#ifndef __CUDA_ARCH__\n k<1><<<1, "
         "1>>>();\n#endif\n}\n",
         "app.cu:4 was refused, and never ran: its kernel is defined or instantiated differently"},
        {"__device__ int f() { return 1; }\nint main() { return !f(); }\n",
         "app.cu:1: this __device__ function was called on the host"}};
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("app.cu", cases[i][0]);
        outcome result = shell(FERRY_NVCC "app.cu -o app && ferry run -o none --budget any.budget -- ./app");
        CHECK(result.status != 0);
        CONTAINS(result.err, cases[i][1]);
    }
}

TEST("-Xcompiler changes the host's arithmetic, and not the device's")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-O2 -Xcompiler -ffast-math,-Wall,-Wextra,-Werror",
               "static __device__ int unused(int x) { return x; }\n"
               "__global__ void k(float zero) { printf(\"%d\", (int)(zero / zero != zero / zero)); }\n"
               "int main() { k<<<1, 1>>>(0); return cudaDeviceSynchronize(); }\n");
    CONTAINS(SUCCEEDS("./app").out, "1");
}

TEST("a cast, shift or division that cannot get a GPU's result is reported at its line, and fails a check")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "__global__ void k(unsigned char *out, float real, int count) {\n"
                   "    out[0] = real;\n"
                   "    count <<= count;\n"
                   "    out[1] = count + out[0] % (unsigned char)(real - 9);\n"
                   "}\n"
                   "int main(int, char **words) {\n"
                   "    unsigned char *out;\n"
                   "    cudaMalloc(&out, 2), k<<<1, 4>>>(out, atof(words[1]), atoi(words[2]));\n"
                   "    return cudaDeviceSynchronize();\n"
                   "}\n");
    SUCCEEDS("ferry run --write-budget app.budget -- ./app 255.5 20");
    static const char *const cases[][2] = {
        {"-2 20", "app.cu:2: a kernel converts -2 to 'unsigned char'"},
        {"1 40", "app.cu:3: a kernel shifts an integer of 32 bits by 40"},
        {"9 20", "app.cu:4: a kernel divides an integer of 8 or 16 bits by 0"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EQUAL(occurrences(SUCCEEDS("./app %s", cases[i][0]).err, cases[i][1]), 1);
        EQUAL(shell("ferry run --budget app.budget -- ./app %s", cases[i][0]).status, 3);
    }
}

TEST("a library that is closed runs its queued kernels, and starts afresh when it is opened again")
{
    NEEDS_FERRY_NVCC();
    write_file("plugin.cu", "__device__ int count = 10;\n"
                            "__global__ void k() { printf(\"%d \", ++count); }\n"
                            "extern \"C\" void step() { k<<<1, 1>>>(); }\n");
    SUCCEEDS(FERRY_NVCC "-shared -Xcompiler -fPIC plugin.cu -o plugin.so");
    build_cuda("", "#include <dlfcn.h>\n"
                   "int main() {\n"
                   "    for (int i = 0; i < 2; i++) {\n"
                   "        void *plugin = dlopen(\"./plugin.so\", RTLD_NOW);\n"
                   "        ((void (*)())dlsym(plugin, \"step\"))(), dlclose(plugin);\n"
                   "    }\n"
                   "    return cudaDeviceSynchronize();\n"
                   "}\n");
    CONTAINS(SUCCEEDS("./app").out, "11 11 ");
}

TEST("both passes share a __managed__ variable")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "", "namespace { __managed__ int tally = 40; }\n"
            "__global__ void k(int *address) { ++*address, ++tally; }\n"
            "int main() { tally++, k<<<1, 1>>>(&tally), cudaDeviceSynchronize(), printf(\"%d\", tally); }\n");
    CONTAINS(SUCCEEDS("./app").out, "43");
}

static void expect_syntax_kept(const char *nvcc)
{
    CONTAINS(SUCCEEDS("%s \"$SOURCE/tests/nvcc/programs/syntax.cu\" -run", nvcc).out, "passed");
}

TEST("the rewriter changes the meaning of nothing that only looks like a cast, a shift or a parameter")
{
    NEEDS_FERRY_NVCC();
    with_each_compiler(expect_syntax_kept);
}

static void expect_declarations_taken(const char *nvcc)
{
    CONTAINS(
        SUCCEEDS("%s -Xcompiler -Wall,-Werror \"$SOURCE/tests/nvcc/programs/declarations.cu\" -run", nvcc)
            .out,
        "passed");
}

TEST("device variables and functions may be declared in each way that nvcc takes, and kernels have their own "
     "clock")
{
    NEEDS_FERRY_NVCC();
    with_each_compiler(expect_declarations_taken);
}

TEST("a constructor's condition for being explicit is not taken for its parameters")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-std=c++20", "struct s { __device__ explicit(false) s(int x) { printf(\"made %d\", "
                             "(unsigned)(1.f - x) + x); } };\n"
                             "__global__ void k() { s made = 4; }\n"
                             "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n");
    CONTAINS(SUCCEEDS("./app").out, "made 4");
}

TEST("host code may use AVX-512")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("test $(uname -m) = x86_64").status == 0, "it needs x86");
    write_file("app.cu", "#include <immintrin.h>\n"
                         "float sum(const float *x) { return _mm512_reduce_add_ps(_mm512_loadu_ps(x)); }\n"
                         "__global__ void k(int *out, float x) { *out = x; }\n");
    SUCCEEDS(FERRY_NVCC "-Xcompiler -mavx512f -c app.cu");
}

TEST("each device has its own values of the variables, until it is reset")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "__device__ int total = 100;\n"
                   "__constant__ int step;\n"
                   "__global__ void add() { total += step; }\n"
                   "void show(int device) {\n"
                   "    int got;\n"
                   "    cudaSetDevice(device), cudaMemcpyFromSymbol(&got, total, 4), printf(\"%d \", got);\n"
                   "}\n"
                   "int main() {\n"
                   "    for (int i = 0, value = 1; i < 2; i++, value = 10)\n"
                   "        cudaSetDevice(i), cudaMemcpyToSymbolAsync(step, &value, 4);\n"
                   "    for (int i = 0; i < 5; i++)\n"
                   "        cudaSetDevice(i % 2), add<<<1, 1>>>();\n"
                   "    show(2), show(1), show(0), cudaDeviceReset(), show(1), show(0);\n"
                   "}\n");
    CONTAINS(SUCCEEDS("unset CUDA_VISIBLE_DEVICES; ferry run --sim-devices 3 -- ./app").out,
             "100 120 103 120 100 ");
}

TEST("a division by 0 gets a note at its line, and Thrust's own scratch memory is not the kernels' heap")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("test -d /usr/include/thrust").status == 0, "it needs Thrust");
    build_cuda("", "#include <thrust/device_vector.h>\n"
                   "#include <thrust/sort.h>\n"
                   "__global__ void k(int *x, int by) { *x /= by; }\n"
                   "int main() {\n"
                   "    thrust::device_vector<int> many(3 << 20, 7);\n"
                   "    k<<<1, 1>>>(many.data().get() + 5, 0), thrust::sort(many.begin(), many.end());\n"
                   "    printf(\"%d\", (int)many[0]);\n"
                   "}\n");
    outcome result = SUCCEEDS("ferry run -- ./app");
    CONTAINS(result.out, "-1");
    CONTAINS(result.err, "app.cu:3: a kernel divides an integer by 0");
}
