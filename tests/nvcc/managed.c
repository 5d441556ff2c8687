/* Tests that managed allocations migrate together where they do on a GPU. */
#include "support/cuda_programs.h"

TEST("managed allocations have a GPU's offsets, through allocations and frees")
{
    expect_gpu_output("neighbours", "", "neighbours");
}

/* The host uses one allocation and kernels another, with `gap` bytes between them. */
static const char apart[] = "__global__ void add(int *x) { ++*x; }\n"
                            "int main(int count, char **words) {\n"
                            "    int *host, *gap, *device;\n"
                            "    cudaMallocManaged(&host, 4), cudaMallocManaged(&gap, atoi(words[1])), "
                            "cudaMallocManaged(&device, 4);\n"
                            "    for (int i = 0; i < 10; i++) {\n"
                            "        ++*(volatile int *)host;\n"
                            "        if (count > 2) cudaMemPrefetchAsync(device, 4, 0);\n"
                            "        else add<<<1, 1>>>(device);\n"
                            "        cudaDeviceSynchronize();\n"
                            "    }\n"
                            "}\n";

static double downloads(const char *arguments)
{
    SUCCEEDS("ferry run --save run.json -- ./app %s", arguments);
    return transfer_total("count", "to_host", 6);
}

TEST("managed allocations that share a piece migrate in every step, and others do not")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", apart);
    EQUAL(downloads("0"), 9);
    EQUAL(downloads("40000"), 9);
    EQUAL(downloads("0 prefetch"), 9);
    EQUAL(downloads("3000000"), 9);
    EQUAL(downloads("200000"), 0);
}

static void expect_variables_to_migrate(const char *nvcc)
{
    LACKS(SUCCEEDS("%s -rdc=true app.cu other.cu -o app", nvcc).err, "warning");
    CONTAINS(SUCCEEDS("ferry run --save run.json --write-budget variables.budget -- ./app").out,
             "got 50 10 7 3 1");
    EQUAL(transfer_total("count", "to_device", 8), 1); /* only kernels touch it */
    EQUAL(transfer_total("count", "to_host", 9), 10);  /* a neighbour from another file */
    EQUAL(transfer_total("count", "to_device", 9), 10);
    EQUAL(transfer_total("count", "to_device", 10), 1);
    SUCCEEDS("test $(stat -c %%s app) -lt 8000000 && ferry run --budget variables.budget -- ./app");
}

TEST("__managed__ variables migrate, can be copied by name, and outlive a reset")
{
    NEEDS_FERRY_NVCC();
    write_file("other.cu", "__managed__ int steps;\n");
    write_file("app.cu",
               "extern __managed__ int steps;\n"
               "__managed__ int unused, total = 30;\n"
               "__managed__ double table[1 << 20];\n"
               "__global__ void add() { total++; }\n"
               "\n"
               "int main() {\n"
               "    double seven = 7; cudaPointerAttributes about;\n"
               "    for (int i = 0; i < 10; i++) add<<<1, 1>>>(), cudaDeviceSynchronize();\n"
               "    for (int i = 0; i < 10; i++) steps++, add<<<1, 1>>>(), cudaDeviceSynchronize();\n"
               "    cudaMemcpyToSymbol(table, &seven, 8, sizeof table - 8);\n"
               "    cudaPointerGetAttributes(&about, &steps);\n"
               "    printf(\"got %d %d %g %d %d\", total, steps, table[(1 << 20) - 1], about.type, "
               "cudaFree(&total));\n"
               "    cudaDeviceReset(), add<<<1, 1>>>(), cudaDeviceSynchronize();\n"
               "    return *(volatile int *)&total < 0;\n"
               "}\n");
    with_each_compiler(expect_variables_to_migrate);
}
