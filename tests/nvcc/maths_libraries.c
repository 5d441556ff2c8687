/* Tests the traffic of setting up cuBLAS, cuFFT, cuRAND and cuSPARSE, and where they stop. both_ways.c has
 * their results. */
#include "support/cuda_programs.h"

#define PROGRAMS "\"$SOURCE\"/tests/nvcc/programs/"
#define HOST_COMPILER     \
    "$CC " SANITIZER_FLAG \
    " -g -I\"$(ferry-nvcc --toolkit)/include\" app.c -o app -L\"$(ferry-nvcc --toolkit)/lib64\" -lcudart"

typedef struct {
    double least, most;
} spread;

/* "5" or "2 to 14". */
static spread read_spread(const char *written)
{
    char *end;
    spread found = {.least = strtod(written, &end)};
    found.most = strncmp(end, " to ", 4) == 0 ? strtod(end + 4, NULL) : found.least;
    return found;
}

/* The sum of a column over each input of the range `name` in a profile. */
static void expect_each_input(const char *path, const char *name, const char *kind, const char *column,
                              double least, double most)
{
    double sums[256] = {0};
    long inputs = 1;
    json_t *rows = json_object_get(load_json(path), "transfers"), *row;
    size_t i;
    json_array_foreach(rows, i, row)
    {
        const char *range = json_string_value(json_array_get(json_object_get(row, "path"), 0));
        if (!range || strcmp(string_in(row, "kind"), kind) != 0)
            continue;
        char *end;
        long index = 1;
        if (strstr(range, format("%s #", name)) == range) {
            index = strtol(range + strlen(name) + 2, &end, 10);
            inputs = strtol(end + strlen(" of "), NULL, 10);
        } else if (strcmp(range, name) != 0) {
            continue;
        }
        sums[index - 1] += number_in(row, column);
    }
    for (long k = 0; k < inputs; k++)
        if (sums[k] < least || sums[k] > most)
            SUCCEEDS("echo '%s has %.0f for the %s of %s: %s' >&2; false", path, sums[k], column, name, kind);
}

static void expect_around(const char *name, const char *kind, const char *column, spread measured)
{
    bool is_exact = measured.least == measured.most && strcmp(column, "count") == 0;
    expect_each_input("most.json", name, kind, column, measured.most, is_exact ? measured.most : INFINITY);
    expect_each_input("least.json", name, kind, column, is_exact ? measured.least : 0, measured.least);
}

TEST("the libraries' set-up makes a GPU's most copies and waits, and its least for a GPU's budget")
{
    NEEDS_FERRY_NVCC();
    NEEDS_BLAS_AND_FFTW();
    SUCCEEDS(FERRY_NVCC "-std=c++17 " PROGRAMS "maths_traffic.cu -o app");
    CONTAINS(SUCCEEDS("ferry run --save most.json -- ./app").err, "sim made the most");
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    SUCCEEDS("ferry run --budget any.budget --save least.json -- ./app");
    char *rest, *lines = (char *)format("%s", SUCCEEDS("cat " PROGRAMS "maths_traffic.expected").out);
    int count = 0;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest), count++) {
        char *kind = strstr(line, ": "), *amounts = strstr(line, " = ");
        *kind = *amounts = '\0';
        expect_around(line, kind + 2, "count", read_spread(amounts + 3));
        if (strcmp(kind + 2, "device_copy") != 0) /* whose size is the input's */
            expect_around(line, kind + 2, "bytes", read_spread(strchr(amounts + 3, ',') + 1));
    }
    CHECK(count > 20);
}

TEST("a plan that moves into the loop fails a budget, whether that allows the most or the least")
{
    NEEDS_FERRY_NVCC();
    NEEDS_BLAS_AND_FFTW();
    write_file("app.c", "#include <cufft.h>\n"
                        "#include <nvtx3/nvToolsExt.h>\n"
                        "int main(int argc, char **argv) {\n"
                        "    cufftHandle plan;\n"
                        "    for (int step = 0; step < 4; step++) {\n"
                        "        nvtxRangePushA(\"step\");\n"
                        "        if (step == 0 || argc > 1) cufftPlan2d(&plan, 100, 131, CUFFT_D2Z);\n"
                        "        nvtxRangePop();\n"
                        "    }\n"
                        "    return cufftDestroy(plan);\n"
                        "}\n");
    SUCCEEDS(HOST_COMPILER " && ferry run --write-budget most.budget -- ./app");
    CONTAINS(read_file("most.budget"), "library-setup most\n");
    LACKS(SUCCEEDS("ferry run --budget most.budget -- ./app").err, "may hide");
    CONTAINS(shell("ferry run -o none --budget most.budget -- ./app always").err, "app.c:7");
    write_file(
        "least.budget",
        "ferry-budget 2\nregion step\nallow to_device count 4 in total\nallow wait count 2 in total\n");
    CONTAINS(SUCCEEDS("ferry run -o none --budget least.budget -- ./app").err, "app.c:7: a GPU makes up to ");
    EQUAL(shell("ferry run --budget least.budget -- ./app always").status, 3);
}

TEST("the libraries stop at a missing package, a wrong plan or index, and another generator")
{
    NEEDS_FERRY_NVCC();
    NEEDS_BLAS_AND_FFTW();
    write_file(
        "app.c",
        "#include <cublas_v2.h>\n"
        "#include <cufft.h>\n"
        "#include <curand.h>\n"
        "#include <cusparse.h>\n"
        "int main(int argc, char **argv) {\n"
        "    cublasHandle_t blas; cusparseHandle_t sparse; cufftHandle plan; curandGenerator_t g;\n"
        "    void *x; double norm; int which = argv[1][0] - '0';\n"
        "    cudaMalloc(&x, 512); cudaMemset(x, 0, 512); cublasCreate(&blas); cusparseCreate(&sparse);\n"
        "    if (which == 0) cublasDnrm2(blas, 4, x, 1, &norm);\n"
        "    if (which == 1) cufftPlan1d(&plan, 4, CUFFT_D2Z, 1), cufftExecZ2D(plan, x, x);\n"
        "    if (which == 2) cusparseXcoo2csr(sparse, x, 2, 3, x, CUSPARSE_INDEX_BASE_ONE);\n"
        "    if (which == 3) curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32);\n"
        "    return cudaDeviceSynchronize();\n"
        "}\n");
    SUCCEEDS(HOST_COMPILER " && ./app 0");
    CONTAINS(shell("./app 1").err, "app.c:10: cufftExecZ2D was given a plan for another type");
    CONTAINS(shell("./app 2").err, "app.c:11: cuSPARSE was given the index 0, where it takes 1 to 3");
    CONTAINS(shell("./app 3").err, "app.c:12: ferry-nvcc does not support cuRAND's Sobol generator");
    SUCCEEDS("mkdir none; cd none; touch libfftw3.so.3 libopenblas.so.0 libcblas.so.3 libblas.so.3 "
             "libmkl_rt.so.2");
    CONTAINS(shell("LD_LIBRARY_PATH=none ./app 0").err, "install OpenBLAS (libopenblas0)");
    CONTAINS(shell("LD_LIBRARY_PATH=none ./app 1").err, "install FFTW (libfftw3-double3)");
}

TEST("a kernel may name any generator, and ends where it reaches one that sim lacks")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "", "#include <curand_kernel.h>\n"
            "#include <curand_mtgp32_host.h>\n"
            "template <class State> __device__ double all(State *s) {\n"
            "    return curand_uniform(s) + curand_normal_double(s) + curand_poisson(s, 3) + "
            "curand_log_normal(s, 0, 1);\n"
            "}\n"
            "__global__ void draw(int which, curandStateMtgp32 *twister, curandStateSobol64_t *sobol) {\n"
            "    curandStateMRG32k3a_t state;\n"
            "    if (which == 2) curand_init(1, 2, 3, &state);\n"
            "    if (which == 3) printf(\"%g\", all(&state) + all(twister) + all(sobol));\n"
            "    curandState usual;\n"
            "    curand_init(1, 2, 3, &usual);\n"
            "    double sum = 0;\n"
            "    for (int i = 0; i < 10000; i++) sum += curand_poisson(&usual, 100);\n"
            "    assert(fabs(sum / 10000 - 100) < 0.4);\n"
            "}\n"
            "int main(int argc, char **) { draw<<<1, 1>>>(argc, 0, 0); return cudaDeviceSynchronize(); }\n");
    CONTAINS(SUCCEEDS("./app").err, "have a GPU's distribution, but not its values");
    CONTAINS(shell("./app 2").err, "app.cu:8: ferry-nvcc does not support cuRAND's MRG32k3a generator");
}
