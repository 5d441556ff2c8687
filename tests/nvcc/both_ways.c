/* Tests that a program prints and transfers the same whether nvcc or ferry-nvcc builds it. Each program's
 * .expected file is what an H100 gave with CUDA 13.0. The cuda suite holds a GPU to that file, and the sim
 * suite holds sim to it. */
#include "support/cuda_programs.h"

#define SOURCE_OF_PROGRAM                                                                           \
    "-std=c++17 --extended-lambda \"$SOURCE/tests/nvcc/programs/%s.cu\" -lcublas -lcufft -lcurand " \
    "-lcusparse"

static void add_to(json_t *sums, const char *key, json_t *row)
{
    json_t *old = json_object_get(sums, key);
    json_object_set_new(sums, key,
                        json_pack("{sfsf}", "count",
                                  number_in(row, "count") + (old ? number_in(old, "count") : 0), "bytes",
                                  number_in(row, "bytes") + (old ? number_in(old, "bytes") : 0)));
}

/* Append run.json's transfers to got.txt, by range and kind. */
static void append_ledger(void)
{
    json_t *rows = json_object_get(load_json("run.json"), "transfers"), *sums = parse_json("{}"), *row;
    const char *key, *lines = "";
    size_t i;
    json_array_foreach(rows, i, row)
    {
        const char *range = json_string_value(json_array_get(json_object_get(row, "path"), 0));
        if (strcmp(string_in(row, "reason"), "pinned") != 0) /* which a GPU does not see */
            add_to(sums, format("%s: %s", range ? range : "outside", string_in(row, "kind")), row);
    }
    json_object_foreach(sums, key, row)
    {
        lines =
            format("%s%s %.0f, %.0f bytes\n", lines, key, number_in(row, "count"), number_in(row, "bytes"));
    }
    write_file("ledger.txt", lines);
    SUCCEEDS("LC_ALL=C sort ledger.txt >>got.txt");
}

static void expect_as_stored(const char *name, const char *flags, const char *program)
{
    SUCCEEDS("ferry run --thrust-version 3.0 --save run.json %s -- %s >got.txt", flags, program);
    append_ledger();
    SUCCEEDS("diff \"$SOURCE/tests/nvcc/programs/%s.expected\" got.txt >&2", name);
}

/* A run in which CUDA refuses work gets no budget, so the argument leaves such cases out. */
static void expect_same_budget(const char *recorded, const char *checked)
{
    SUCCEEDS("rm -f run.budget; ferry run --write-budget run.budget -- %s no-errors", recorded);
    SUCCEEDS("ferry run --budget run.budget -- %s no-errors", checked);
}

static void on_sim(const char *name)
{
    SUCCEEDS(FERRY_NVCC SOURCE_OF_PROGRAM " -o on_sim -MD -MF used.d", name);
    LACKS(SUCCEEDS("tr ' ' '\\n' <used.d | grep ^/ | xargs realpath -m; ldd on_sim").out, "/usr/local/cuda");
    expect_as_stored(name, "--fail-on-race", "./on_sim");
    expect_as_stored(name, "--reverse-threads", "./on_sim");
    expect_same_budget("./on_sim", "./on_sim");
}

static void on_gpu_too(const char *name)
{
    /* Started by its name alone, nvcc would take the folder $BUILD/nvcc on the path for itself. */
    SUCCEEDS("\"$(command -v nvcc)\" -g -arch=native " SOURCE_OF_PROGRAM
             " -L\"$CUDA_LIBDIR/stubs\" -lcuda -o on_gpu",
             name);
    SUCCEEDS("ferry-nvcc -I\"$(dirname \"$(command -v nvcc)\")/../include/cccl\" " SOURCE_OF_PROGRAM
             " -o on_sim",
             name);
    expect_as_stored(name, "", "./on_gpu");
    expect_as_stored(name, "", "./on_sim");
    expect_same_budget("./on_gpu", "./on_sim");
    expect_same_budget("./on_sim", "./on_gpu");
}

static void both_ways(const char *name)
{
    SKIP_UNLESS(is_built("ferry-nvcc") && !on_backend("host"), "it needs ferry-nvcc, and sim or a GPU");
    if (on_backend("sim"))
        on_sim(name);
    else
        on_gpu_too(name);
}

TEST("kernels give a GPU's results, with their threads in either order")
{
    both_ways("kernels");
}

TEST("the runtime makes a GPU's copies and waits, and gives its errors")
{
    both_ways("runtime");
}

TEST("the driver's calls make a GPU's copies and waits, and give its answers")
{
    both_ways("driver");
}

TEST("half and bfloat16 give a GPU's bits, in kernels and on the host")
{
    both_ways("halves");
}

TEST("inline PTX gives a GPU's bits, and its loads and stores wait for other threads")
{
    both_ways("ptx");
}

TEST("textures give a GPU's bits, copies and errors")
{
    both_ways("textures");
}

TEST("Thrust makes a GPU's copies and waits")
{
    SKIP_UNLESS(on_backend("cuda") || shell("test -d /usr/include/thrust").status == 0, "it needs Thrust");
    both_ways("thrust");
}

TEST("Thrust's other pointers, vectors and pools make a GPU's copies and waits")
{
    SKIP_UNLESS(on_backend("cuda") || shell("test -d /usr/include/thrust").status == 0, "it needs Thrust");
    both_ways("thrust_memory");
}

TEST("CUB moves tiles, scans a grid in one pass, and sorts by any order")
{
    both_ways("cub_tiles");
}

TEST("CUB and cuBLAS give a GPU's results, copies and waits")
{
    NEEDS_BLAS_AND_FFTW();
    both_ways("libraries");
}

TEST("cuBLAS agrees with plain loops in all four types, and with a GPU's waits")
{
    NEEDS_BLAS_AND_FFTW();
    both_ways("cublas");
}

TEST("cuFFT agrees with the sums of a transform, and with a GPU's uploads and errors")
{
    NEEDS_BLAS_AND_FFTW();
    both_ways("cufft");
}

TEST("cuRAND gives a GPU's numbers, in kernels and from generators")
{
    both_ways("curand");
}

TEST("cuSPARSE's products agree with plain loops, and with a GPU's buffers and errors")
{
    both_ways("cusparse");
}

TEST("host code and device code each get their own pass")
{
    both_ways("passes");
}

TEST("casts, divisions and shifts give a GPU's results where C++ has none")
{
    both_ways("operators");
}

TEST("launch limits, occupancy, symbols and the device's heap are a GPU's")
{
    both_ways("launches");
}

TEST("wrong and boundary arguments, a reset and a fault give a GPU's errors")
{
    both_ways("arguments");
}
