/* Tests what frameworks such as Kokkos, AMReX and RAJA rely on, with small stand-ins for them. */
#include "support/cuda_programs.h"

static const char fetching[] = "inline int fetch(const int *from) {\n"
                               "    int value;\n"
                               "    cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);\n"
                               "    return value;\n"
                               "}\n";

TEST("a site is outside a framework's files, even if the application's folder is named for it")
{
    NEEDS_FERRY_NVCC();
    static const char *const headers[] = {"AMReX_Copy.H",           "Kokkos_Copy.hpp",
                                          "include/desul/copy.hpp", "include/camp/copy.hpp",
                                          "include/RAJA/copy.hpp",  "src/umpire/copy.hpp"};
    const char *source = "";
    SUCCEEDS("mkdir -p include/desul include/camp include/RAJA src/umpire AMReX_apps/Kokkos_demo/RAJA");
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        write_file(headers[i], format("namespace n%zu {\n%s}\n", i, fetching));
        source = format("%s#include <%s>\n", source, headers[i]);
    }
    write_file("AMReX_apps/Kokkos_demo/RAJA/app.cu",
               format("%sint main() {\n"
                      "    int *d;\n"
                      "    cudaMalloc(&d, 4), cudaMemset(d, 0, 4);\n"
                      "    return n0::fetch(d) + n1::fetch(d) + n2::fetch(d) + n3::fetch(d) + n4::fetch(d) + "
                      "n5::fetch(d);\n"
                      "}\n",
                      source));
    SUCCEEDS(FERRY_NVCC "-G -I\"$PWD\" \"$PWD\"/AMReX_apps/Kokkos_demo/RAJA/app.cu -o app");
    SUCCEEDS("ferry run --save run.json -- ./app");
    EQUAL(transfer_total("count", "to_host", 10), 6);
}

TEST("a site is outside an installed library's headers, but not outside a repository's own")
{
    NEEDS_FERRY_NVCC();
    SUCCEEDS("mkdir -p prefix/include/layer prefix/share/cmake");
    write_file("prefix/include/layer/copy.hpp",
               "inline int fetch(const int *from) {\n"
               "    int value;\n"
               "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n" /* too long for a wrapper */
               "    cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);\n"
               "    return value;\n"
               "}\n");
    build_cuda("-I\"$PWD/prefix/include\"",
               "#include <layer/copy.hpp>\n"
               "int main() { int *d; cudaMalloc(&d, 4), cudaMemset(d, 0, 4); return fetch(d); }\n");
    SUCCEEDS("ferry run --save run.json -- ./app");
    EQUAL(transfer_total("count", "to_host", 2), 1);
    SUCCEEDS("mkdir prefix/.git && ferry run --save run.json -- ./app && rmdir prefix/.git");
    EQUAL(transfer_total("count", "to_host", 20), 1);
}

static const char framework[] =
    "#include <type_traits>\n"
    "extern \"C\" [[noreturn]] __device__ void __assertfail(const void *, const void *, unsigned, const void "
    "*, "
    "size_t);\n"
    "namespace camp { struct policy { static const int width = 1; }; }\n"
    "namespace amrex {\n"
    "template <int N> struct index { __host__ __device__ index(int, int) {} };\n"
    "__host__ __device__ index(int, int) -> index<2>;\n"
    "template <class P, class F, std::enable_if_t<(P::width > 0), int> = 0> __global__ void each(F f) { f(); "
    "}\n"
    "}\n"
    "struct advance { __device__ void operator()() { amrex::index at(1, 2); } };\n"
    "__global__ void stop() { __assertfail(\"out of bounds\", \"view.h\", 7, \"at\", 1); }\n"
    "#ifdef __CUDA_ARCH__\n"
    "#define FAIL() asm(\"trap;\")\n"
    "#else\n"
    "#define FAIL() throw 1\n"
    "#endif\n"
    "int main(int count, char **) {\n"
    "    if (count > 2) FAIL();\n"
    "    amrex::each<camp::policy><<<1, 1>>>(advance());\n"
    "    if (count > 1) stop<<<1, 1>>>();\n"
    "    puts(cudaGetErrorName(cudaDeviceSynchronize()));\n"
    "}\n";

TEST("a framework's kernel is named for the application's functor, and may fail an assertion of its own")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G -rdc=true -std=c++17", framework);
    CONTAINS(SUCCEEDS("ferry run --save run.json -- ./app").out, "cudaSuccess");
    CONTAINS(read_file("run.json"), "ferry.kernel.advance [each]");
    outcome stopped = shell("./app stop");
    CONTAINS(stopped.out, "cudaErrorAssert");
    CONTAINS(stopped.err, "view.h:7: at: block: [0,0,0], thread: [0,0,0] Assertion `out of bounds` failed.");
}

TEST("a template's kernel is not named for a vector type that only its parameters have")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G", "template <int N> __global__ void sweep(float4 *) {}\n"
                     "template <class T> __global__ void clear(T *) {}\n"
                     "int main() {\n"
                     "    sweep<1><<<1, 1>>>(nullptr);\n"
                     "    clear<float2><<<1, 1>>>(nullptr);\n"
                     "    return cudaDeviceSynchronize();\n"
                     "}\n");
    SUCCEEDS("ferry run --save vector_names.json -- ./app");
    CONTAINS(read_file("vector_names.json"), "ferry.kernel.sweep\"");
    CONTAINS(read_file("vector_names.json"), "ferry.kernel.float2 [clear]");
}

TEST("__restrict__ parameters and variables build with -Wcast-qual")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-Xcompiler -Wcast-qual",
               "__constant__ int *__restrict__ total;\n"
               "__global__ void add(const int *__restrict__ from) {\n"
               "    __shared__ int *__restrict__ to;\n"
               "    to = total;\n"
               "    *to += *from;\n"
               "}\n"
               "int main() {\n"
               "    int values[2] = {3, 4}, *d;\n"
               "    cudaMalloc(&d, 8), cudaMemcpy(d, values, 8, cudaMemcpyDefault);\n"
               "    cudaMemcpyToSymbol(total, &d, sizeof d);\n"
               "    add<<<1, 1>>>(d + 1);\n"
               "    cudaMemcpy(values, d, 8, cudaMemcpyDefault);\n"
               "    printf(\"sum %d\\n\", values[0]);\n"
               "}\n");
    CONTAINS(SUCCEEDS("./app").out, "sum 7\n");
}

TEST("Thrust and CUB build as C++11, which CMake's FindCUDA may ask for")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("test -d /usr/include/thrust").status == 0, "it needs Thrust");
    build_cuda("-G -std=c++11", "#include <cub/cub.cuh>\n"
                                "#include <thrust/device_vector.h>\n"
                                "#include <thrust/sort.h>\n"
                                "int main() {\n"
                                "    thrust::device_vector<int> v(5);\n"
                                "    thrust::sequence(v.rbegin(), v.rend());\n"
                                "    thrust::sort(v.begin(), v.end());\n"
                                "    return v[4] != 4;\n"
                                "}\n");
    SUCCEEDS("./app");
}

TEST("CUB orders negative 16-bit reals, and starts a search among them from their limits")
{
    NEEDS_FERRY_NVCC();
    build_cuda("-G", "#include <cuda_fp16.h>\n"
                     "#include <cub/cub.cuh>\n"
                     "int main() {\n"
                     "    __half *h;\n"
                     "    size_t bytes = 1000;\n"
                     "    cudaMallocHost(&h, 2000);\n"
                     "    h[0] = -1.0f, h[1] = -3.0f, h[2] = 2.0f;\n"
                     "    cub::DeviceRadixSort::SortKeys(h + 8, bytes, h, h + 3, 3);\n"
                     "    cub::DeviceReduce::Max(h + 8, bytes, h, h + 6, 2);\n"
                     "    cub::DeviceReduce::Min(h + 8, bytes, h, h + 7, 0);\n"
                     "    cudaDeviceSynchronize();\n"
                     "    for (int i = 3; i < 8; i++) printf(\"%g \", float(h[i]));\n"
                     "}\n");
    CONTAINS(SUCCEEDS("./app").out, "-3 -1 2 -1 65504 ");
}

TEST("a lambda has the size that it has under nvcc, by which a framework may upload it")
{
    expect_gpu_output("lambda_sizes", "--extended-lambda", "lambda_sizes");
}

TEST("new pinned memory has zeros, and nothing that the program's heap held")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "#include <stdio.h>\n"
                   "int main() {\n"
                   "    cudaFree(0);\n"
                   "    char *volatile used = (char *)malloc(100000), *pinned;\n"
                   "    memset(used, 7, 100000), free(used);\n"
                   "    cudaMallocHost((void **)&pinned, 20000);\n"
                   "    int sum = 0;\n"
                   "    for (int i = 0; i < 20000; i++) sum += pinned[i];\n"
                   "    printf(\"sum %d\\n\", sum);\n"
                   "}\n");
    CONTAINS(SUCCEEDS("./app").out, "sum 0\n");
}
