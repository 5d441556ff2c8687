/* Tests the checks inside a kernel. The programs mark each line that must be reported, and no other may be.
 */
#include "support/cuda_programs.h"

#define NEEDS_CHECKS()  \
    NEEDS_FERRY_NVCC(); \
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer takes the place of the checks")

#define PROGRAM "\"$SOURCE/tests/nvcc/programs/%s.cu\""

static void with_gcc_and_clang(void (*test)(const char *nvcc))
{
    test(FERRY_NVCC);
    if (shell("test -x /usr/bin/clang++").status == 0)
        test(FERRY_NVCC "-ccbin clang++");
}

/* `number` is that of a case that runs alone, with a blank after it, or is empty. Returns what it printed. */
static const char *expect_marked_lines(const char *program, const char *number)
{
    const char *printed = SUCCEEDS("ferry run -o none --save run.json -- ./%s %s", program, number).out;
    const char *found = "";
    json_t *errors = json_object_get(load_json("run.json"), "errors"), *error;
    size_t i;
    json_array_foreach(errors, i, error)
    {
        if (strcmp(string_in(error, "kind"), "device_fault") != 0)
            found = format("%s%g %s\n", found, number_in(error, "line"), string_in(error, "kind"));
    }
    write_file("found.txt", found);
    SUCCEEDS("grep -n '' " PROGRAM " | sed -En 's|^([0-9]+):.*// %s([a-z_]+)$|\\1 \\2|p' >marked.txt && "
             "test -s marked.txt && sort -nu found.txt | diff marked.txt - >&2",
             program, number);
    return printed;
}

static void find_bad_memory(const char *nvcc)
{
    enum { ILLEGAL = 700, MISALIGNED = 716 }; /* CUDA's codes */
    static const int codes[] = {0,          ILLEGAL,    ILLEGAL, ILLEGAL, ILLEGAL,    ILLEGAL,
                                MISALIGNED, MISALIGNED, ILLEGAL, ILLEGAL, MISALIGNED, MISALIGNED};
    SUCCEEDS("%s --extended-lambda " PROGRAM " -o bad_memory", nvcc, "bad_memory");
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        CONTAINS(expect_marked_lines("bad_memory", i ? format("%zu ", i) : ""), format("%d\n", codes[i]));
}

static void find_races(const char *nvcc)
{
    SUCCEEDS("%s " PROGRAM " -o kernel_races", nvcc, "kernel_races");
    (void)expect_marked_lines("kernel_races", "");
}

TEST("each bad access is named at its line, with a GPU's error, and padding and arenas are not")
{
    NEEDS_CHECKS();
    with_gcc_and_clang(find_bad_memory);
    const char *alone = SUCCEEDS("./bad_memory 1").err;
    CONTAINS(alone, "reads ordinary host memory");
    CONTAINS(alone, "The kernel is take_stack, launched at ");
}

TEST("each race between threads is named at its line, and what a barrier, a fence or an atomic orders is not")
{
    NEEDS_CHECKS();
    with_gcc_and_clang(find_races);
    find_races(FERRY_NVCC "-G");
    SUCCEEDS("OMP_NUM_THREADS=4 ferry run -o none --save again.json -- ./kernel_races");
    CHECK(json_equal(json_object_get(load_json("run.json"), "errors"),
                     json_object_get(load_json("again.json"), "errors")));
}

/* Its arguments are the number of steps and a letter for what it does besides. */
static const char stepping[] =
    "#include <nvtx3/nvToolsExt.h>\n"
    "__global__ void add(double *to, const double *from) { to[threadIdx.x] = from[threadIdx.x] + 1; }\n"
    "__global__ void sweep(double *x) { for (int i = threadIdx.x; i < 1 << 18; i += 32) x[i] += 1; }\n"
    "__global__ void smooth(double *x) { x[threadIdx.x] = x[threadIdx.x + 1] + 1; }\n"
    "__global__ void discard(volatile double *x) { (void)(*x + 1); }\n"
    "int main(int, char **words) {\n"
    "    static double pageable[64]; double *x, *unset, *pinned; int steps = atoi(words[1]); char mode = "
    "*words[2];\n"
    "    cudaMalloc(&x, 8 << 18), cudaMalloc(&unset, 8), cudaMallocHost(&pinned, 4096);\n"
    "    cudaMemset(x, 0, 8 << 18), memset(pinned, 0, 4096);\n"
    "    for (int step = 0; step < steps; step++) {\n"
    "        nvtxRangePushA(\"step\");\n"
    "        if (steps > 100) sweep<<<1, 32>>>(x);\n"
    "        add<<<1, 64>>>(mode == 'w' ? pinned : x, mode == 'r' ? pinned : mode == 'h' && step == steps - "
    "3 ? pageable : x);\n"
    "        if (mode == 's') smooth<<<1, 64>>>(x);\n"
    "        if (mode == 'u') discard<<<1, 1>>>(unset);\n"
    "        nvtxRangePop();\n"
    "    }\n"
    "    cudaDeviceSynchronize();\n"
    "}\n";

#define CHECKED "ferry run -o none --save run.json --budget step.budget "

TEST("a budget limits pinned traffic, fails for a hazard, and says how much of a long run was checked")
{
    NEEDS_CHECKS();
    build_cuda("-Ofc 0", stepping);
    SUCCEEDS("rm -f step.budget && ferry run -o none --write-budget step.budget -- ./app 20 n");
    CONTAINS(SUCCEEDS(CHECKED "-- ./app 30 n").err, "holds; 30 of 30 launches were checked for hazards");
    CONTAINS(
        SUCCEEDS(CHECKED "--hazard-checks off -- ./app 30 s").err,
        "holds; 0 of 60 launches were checked for hazards; kernels' traffic to pinned memory was not seen");
    SUCCEEDS(CHECKED "-- ./app 20 u");
    CONTAINS(shell(CHECKED "-- ./app 20 s").err, "accept kernel_race app.cu:4 app.cu:4");
    EQUAL(shell(CHECKED "-- ./app 20 r").status, 3);
    EQUAL(transfer_total("bytes", "to_device", 13), sizeof(double) * 20 * 64);
    EQUAL(transfer_total("count", "to_host", 0), 0);

    write_file("old.budget", "ferry-budget 2\nregion step\n");
    CONTAINS(SUCCEEDS("ferry run --budget old.budget -- ./app 20 r").err, "Kernels use pinned host memory");

    /* Its sweeps make 6 times as many accesses as are all checked, and the host's pointer comes late. */
    SUCCEEDS("rm step.budget && ferry run -o none --write-budget step.budget -- ./app 20 w");
    const char *sampled = SUCCEEDS(CHECKED "-- ./app 200 w").err;
    CONTAINS(sampled, " of 400 launches were checked");
    LACKS(sampled, "400 of");
    EQUAL(transfer_total("count", "to_host", 13), 200);
    CONTAINS(shell(CHECKED "-- ./app 200 h").err, "app.cu:2 reads ordinary host memory");
}

TEST("a framework's launch counts at the program's line, and a race in its own code fails no check")
{
    NEEDS_CHECKS();
    write_file(
        "Kokkos_Launch.hpp",
        "template <class F> __global__ void run(F f, int *own) { f(threadIdx.x), *own = threadIdx.x; }\n"
        "template <class F> void for_all(F f, int *own) { run<<<1, 64>>>(f, own); }\n");
    build_cuda("--extended-lambda", "#include \"Kokkos_Launch.hpp\"\n"
                                    "int main(int count, char **) {\n"
                                    "    int *x; cudaMalloc(&x, 1024);\n"
                                    "    auto body = [=] __device__(int i) { x[count > 1 ? 0 : i] = i; };\n"
                                    "    for_all(body, x + 100);\n"
                                    "    return cudaDeviceSynchronize();\n"
                                    "}\n");
    CONTAINS(SUCCEEDS("ferry run --fail-on-race -- ./app").err, "app.cu:5: A kernel's threads race, perhaps");
    const char *failed = shell("ferry run -o none --fail-on-race -- ./app racing").err;
    CONTAINS(failed, "app.cu:4 writes global memory that another thread writes there");
    CONTAINS(failed, "app.cu:5.");
}

static void mix_both_copies(const char *nvcc)
{
    SUCCEEDS("%s -Ofc 0 -rdc=true mixed.cu mixed_other.cu -o mixed", nvcc);
    SUCCEEDS("%s -Ofc 0 -DALONE mixed.cu -o mixed_alone", nvcc);
    for (const char *const *each = (const char *[]){"mixed", "mixed_alone", NULL}; *each; each++) {
        CONTAINS(SUCCEEDS("ferry run --hazard-checks off -- ./%s", *each).out, "3 15 9 21 1");
        CONTAINS(SUCCEEDS("ferry run --fail-on-race -- ./%s", *each).out, "3 15 9 21 1");
    }
}

/* The launches after `spend` are sampled out, unless they are the first from their line. */
TEST("checked and unchecked launches share their variables, objects and functions' addresses")
{
    NEEDS_CHECKS();
    write_file("mixed_other.cu", "__device__ int twice(int x) { return 2 * x; }\n");
    write_file("mixed.cu",
               "__device__ int twice(int x);\n"
               "#ifdef ALONE\n"
               "#include \"mixed_other.cu\"\n"
               "#endif\n"
               "__shared__ int tile; __device__ int launches; __constant__ int factor = 1; __device__ "
               "int sum;\n"
               "struct shape { __device__ virtual int sides() { return tile; } };\n"
               "__device__ shape *made; __device__ int (*chosen)(int);\n"
               "__device__ int count() { static int calls = 6; return ++calls; }\n"
               "__global__ void spend(char *x) { for (int i = 0; i < 1200; i++) memset(x, i, 1 << 20); }\n"
               "__global__ void make() { made = new shape, launches++, sum += 7, count(); }\n"
               "__global__ void choose() { chosen = twice; }\n"
               "__global__ void use(int *out) { tile = 5, *out = made->sides() * factor + twice(0); }\n"
               "__global__ void show(int *x) { printf(\"%d %d %d %d %d\\n\", launches, *x, count() - 1, sum, "
               "chosen == twice); }\n"
               "int main() {\n"
               "    char *big; int *x, three = 3; cudaMalloc(&big, 1 << 20), cudaMalloc(&x, 4), spend<<<1, "
               "1>>>(big);\n"
               "    cudaMemcpyToSymbol(factor, &three, 4);\n"
               "    for (int i = 0; i < 3; i++) make<<<1, 1>>>(), choose<<<1, 1>>>(), use<<<1, 1>>>(x);\n"
               "    show<<<1, 1>>>(x);\n"
               "    return cudaDeviceSynchronize();\n"
               "}\n");
    with_gcc_and_clang(mix_both_copies);
}

TEST("the maths libraries' operands are checked at their calls, to the element")
{
    NEEDS_CHECKS();
    NEEDS_BLAS_AND_FFTW();
    SUCCEEDS(FERRY_NVCC PROGRAM " -o library_operands", "library_operands");
    (void)expect_marked_lines("library_operands", "");
}
