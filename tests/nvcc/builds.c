/* Tests the rarer ways to build with ferry-nvcc: all of nvcc's flags, ccache, CMake's and Meson's searches
 * for a toolkit, and a library that is loaded late. */
#include "support/cuda_programs.h"

#define NEEDS_TOOL(name)                                                                   \
    SKIP_UNLESS(shell("test -x /usr/bin/" name).status == 0 && !is_built_with("sanitize"), \
                "it needs " name ", and no sanitizer")

#define IN_TOOLKIT WITHOUT_TOOLKIT "T=$(ferry-nvcc --toolkit); "

static void write_host_program(void)
{
    write_file("main.cpp", "#include <cuda.h>\n"
                           "#include <cusolverDn.h>\n"
                           "#include <stdio.h>\n"
                           "int main() {\n"
                           "    int *x, got = 0;\n"
                           "    cudaMalloc(&x, 4), cuMemsetD32((CUdeviceptr)x, 30, 1);\n"
                           "    cudaMemcpy(&got, x, 4, cudaMemcpyDeviceToHost);\n"
                           "    printf(\"got %d\\n\", got);\n"
                           "}\n");
}

TEST("flags come from NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS too, and nvcc's rarer ones are taken")
{
    NEEDS_FERRY_NVCC();
    write_file("app.cu",
               "template <int N> struct deep : deep<N - 1> {};\n"
               "template <> struct deep<0> {};\n"
               "deep<1000> needs_depth;\n"
               "int main(int, char **argv) { printf(\"%d %d %s %s\\n\", FIRST, LAST, argv[1], argv[2]); }\n");
    write_file("some", "-t4 -lto -Ofc max -e kernel -jtd 50 -objtemp -no-err-no -hls gen-lcs");
    write_file("more", "-arch=native --ftemplate-depth 1100 --ftemplate-backtrace-limit=3 -noeh -w");
    CONTAINS(SUCCEEDS("export NVCC_PREPEND_FLAGS='-DFIRST=1' NVCC_APPEND_FLAGS='-ULAST -DLAST=4'; " FERRY_NVCC
                      "-optf some,more -UFIRST -DFIRST=2 -DLAST=3 app.cu --run --run-args one,two")
                 .out,
             "2 4 one two");
    CONTAINS(SUCCEEDS("mv a.out app.exe && ferry-nvcc --run '\"app.exe\"' -run-args 'a b'").out, "2 4 a b");
    CONTAINS(shell("NVCC_APPEND_FLAGS=\\' ferry-nvcc app.cu").err, "NVCC_APPEND_FLAGS: cannot split");
    CONTAINS(SUCCEEDS("ferry-nvcc --list-gpu-arch").out, "compute_90\n");
    CONTAINS(SUCCEEDS("ferry-nvcc --list-gpu-code").out, "sm_80\n");
    CONTAINS(SUCCEEDS("ferry-nvcc -dryrun -arch=all-major -c app.cu").err, "__CUDA_ARCH__=900");
    CONTAINS(SUCCEEDS("ferry-nvcc -dryrun -arbin other-ar -lib app.cu").err, "#$ other-ar ");
    const char *listed =
        SUCCEEDS("ferry-nvcc -dryrun -gencode arch=compute_70,code=sm_70 -arch sm_80 -c app.cu").err;
    CONTAINS(listed, "-arch compute_70\n#$ ARCHITECTURE=-arch compute_80\n"); /* CMake looks for each */
}

TEST("every error code has a name, a qualified type keeps its one typename, and a kernel its own name")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "#include <type_traits>\n"
                   "template <class T> typename ::std::remove_cv<T>::type same(T x) { return x; }\n"
                   "typedef int *__restrict__ cells;\n"
                   "template <int Step> __global__ void grow(cells x) { *x += Step; }\n"
                   "int main() {\n"
                   "    int *x, named = 0;\n"
                   "    for (int code = 0; code <= cudaErrorApiFailureBase; code++)\n"
                   "        named += strncmp(cudaGetErrorName((cudaError_t)code), \"cuda\", 4) == 0;\n"
                   "    printf(\"%d codes\\n\", same(named));\n"
                   "    cudaMalloc(&x, 4), grow<2><<<1, 1>>>(x), cudaDeviceSynchronize();\n"
                   "}\n");
    outcome result = SUCCEEDS("ferry run --device-time -- ./app");
    CONTAINS(result.out, "134 codes"); /* as many as the headers of CUDA 12.9 and 13.0 name */
    CONTAINS(result.err, "ferry.kernel.grow ");
}

static void write_two_passes(void)
{
    write_file("host only.h", "#define HOST 1\n");
    write_file("device.h", "#define DEVICE 2\n");
    write_file("app.cu", "#ifdef __CUDA_ARCH__\n"
                         "#include \"device.h\"\n"
                         "#define HOST 0\n"
                         "#else\n"
                         "#include \"host only.h\"\n"
                         "#endif\n"
                         "int main() { printf(\"got %d\\n\", HOST); }\n");
}

TEST("a rule for make has the headers of both passes")
{
    NEEDS_FERRY_NVCC();
    write_two_passes();
    const char *rule = SUCCEEDS(FERRY_NVCC "-MM -MP -MT made/app.o app.cu").out;
    CONTAINS(rule, "made/app.o : app.cu \\\n");
    CONTAINS(rule, "\ndevice.h:\nhost\\ only.h:\n");
    LACKS(rule, "stdio.h");
    CONTAINS(SUCCEEDS(FERRY_NVCC "-M app.cu -o rule && cat rule").out, "stdio.h");
}

TEST("ccache gives a stored object only if neither pass has changed")
{
    NEEDS_FERRY_NVCC();
    NEEDS_TOOL("ccache");
    static const char *const modes[] = {"CCACHE_DIRECT", "CCACHE_NODIRECT"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char *build =
            format(WITHOUT_TOOLKIT "export %s=1 CCACHE_DIR=\"$PWD/cache%zu\"; "
                                   "touch -d '-1 minute' ./*.h app.cu; rm -f app.o; "
                                   "CCACHE_SLOPPINESS=include_file_ctime ccache ferry-nvcc -c app.cu && "
                                   "ferry-nvcc app.o --run && ccache --print-stats | grep -c 'cache_hit.1'",
                   modes[i], i);
        write_two_passes();
        CONTAINS(shell("%s", build).out, "got 1\n0");
        CONTAINS(shell("%s", build).out, "got 1\n1");
        write_file("host only.h", "#define HOST 5\n");
        CONTAINS(shell("%s", build).out, "got 5\n");
    }
}

TEST("a C++ project finds the toolkit's libraries through CMake")
{
    NEEDS_FERRY_NVCC();
    NEEDS_TOOL("cmake");
    write_host_program();
    write_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\n"
        "project(app CXX)\n"
        "find_package(CUDAToolkit 12 REQUIRED)\n"
        "add_executable(app main.cpp)\n"
        "foreach(name cudart_static cuda_driver cublasLt cufft curand cusolver_static cupti nvml nvrtc)\n"
        "    target_link_libraries(app CUDA::${name})\n"
        "endforeach()\n");
    outcome built =
        SUCCEEDS(IN_TOOLKIT "cmake -B made -DCUDAToolkit_ROOT=\"$T\" && cmake --build made -v && made/app");
    CONTAINS(built.out, "got 30");
    LACKS(built.out, "/usr/local/cuda");
}

TEST("CMake's old FindCUDA builds with ferry-nvcc, and knows a source's headers")
{
    NEEDS_FERRY_NVCC();
    NEEDS_TOOL("cmake");
    write_two_passes();
    SUCCEEDS("mv 'host only.h' host.h && sed -i 's/host only/host/' app.cu");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\n"
                                 "project(app C)\n"
                                 "enable_language(CXX)\n"
                                 "find_package(CUDA REQUIRED)\n"
                                 "cuda_add_executable(app app.cu)\n");
    CONTAINS(SUCCEEDS(IN_TOOLKIT "cmake -B made -DCUDA_TOOLKIT_ROOT_DIR=\"$T\" && cmake --build made && "
                                 "grep -q /host.h made/CMakeFiles/app.dir/*.depend && made/app")
                 .out,
             "got 1");
}

TEST("Meson finds the toolkit, for C++ and for CUDA")
{
    NEEDS_FERRY_NVCC();
    NEEDS_TOOL("meson");
    write_host_program();
    write_two_passes();
    write_file("meson.build",
               "project('app', 'cpp', 'cuda')\n"
               "executable('host', 'main.cpp', dependencies: dependency('cuda', modules: 'cusolver'))\n"
               "executable('app', 'app.cu')\n");
    CONTAINS(SUCCEEDS(IN_TOOLKIT "export CUDA_PATH=\"$T\" PATH=\"$T/bin:$PATH\" CCACHE_DISABLE=1; "
                                 "meson setup made && ninja -C made && made/host && made/app")
                 .out,
             "got 30\ngot 1");
}

/* Python's extensions are loaded so. The other library stands for those that have taken static TLS before. */
TEST("a library loads by dlopen after another has taken half of the loader's reserve of TLS")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer must be loaded first");
    write_file("taker.c", "__thread char taken[800] __attribute__((tls_model(\"initial-exec\")));\n"
                          "char *take(void) { return taken; }\n");
    write_file("step.cu",
               "__global__ void set(int *x) { __shared__ int big[4096]; big[9] = 7, *x = big[9]; }\n"
               "extern \"C\" int step() {\n"
               "    int *x, got;\n"
               "    cudaMalloc(&x, 4), set<<<1, 1>>>(x), cudaMemcpy(&got, x, 4, cudaMemcpyDefault);\n"
               "    return got;\n"
               "}\n");
    write_file(
        "main.c",
        "#include <dlfcn.h>\n"
        "#include <stdio.h>\n"
        "int main(void) {\n"
        "    void *step = dlopen(\"./taker.so\", RTLD_NOW) ? dlopen(\"./step.so\", RTLD_NOW) : 0;\n"
        "    puts(!step ? dlerror() : ((int (*)(void))dlsym(step, \"step\"))() == 7 ? \"right\" : \"\");\n"
        "}\n");
    CONTAINS(SUCCEEDS(FERRY_NVCC "-shared -Xcompiler -fPIC step.cu -o step.so && "
                                 "$CC -shared -fPIC taker.c -o taker.so && $CC main.c -ldl && ./a.out")
                 .out,
             "right");
}
