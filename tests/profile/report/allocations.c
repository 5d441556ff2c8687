/* Tests the findings about allocations and leaks, in a CUDA program on sim or a GPU, through the fake CUPTI,
 * and with Ferry's arrays. */
#include "support/cuda_programs.h"

static const char program[] =
    "__global__ void advance(int *x) { *x += 1; }\n"
    "struct field { int *x; field() { cudaMalloc(&x, 64); } ~field() { cudaFree(x); } };\n"
    "int main() {\n"
    "    field fields[12]; cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();\n"
    "    int *p, *kept[40]; cudaArray_t array; for (field &each : fields) cudaMemset(each.x, 0, 4);\n"
    "    for (int step = 0; step < 40; step++) {\n"
    "        cudaMalloc(&p, 1000);\n"
    "        cudaMallocAsync(&p, 2000, 0);\n"
    "        if (step % 4 == 0) cudaMallocHost(&p, 3000);\n"
    "        cudaMalloc(&p, 100);\n"
    "        cudaFree(p);\n"
    "        cudaMallocHost(&p, 200), cudaFreeHost(p);\n"
    "        cudaMallocManaged(&p, 300), cudaFree(p);\n"
    "        cudaMallocArray(&array, &format, 128, 1), cudaFreeArray(array);\n"
    "        cudaMalloc(&kept[step], 400);\n"
    "        advance<<<1, 1>>>(fields[0].x);\n"
    "    }\n"
    "    for (int *each : kept) cudaFree(each);\n"
    "    for (int step = 0; step < 40; step++) {\n"
    "        cudaMallocAsync(&p, 500, 0), advance<<<1, 1>>>(fields[1].x), cudaFreeAsync(p, 0);\n"
    "    }\n"
    "    cudaDeviceReset();\n"
    "}\n";

TEST(
    "an allocation in the loop and a leak are named at their lines; set-up, frees and a pool's reuse are not")
{
    SKIP_UNLESS(is_built("ferry-nvcc") && !on_backend("host"), "it needs ferry-nvcc, and sim or a GPU");
    write_file("allocating.cu", program);
    SUCCEEDS("%s -g allocating.cu -o allocating && ferry run -o none --save allocating.json -- ./allocating",
             on_backend("sim") ? FERRY_NVCC : "\"$(command -v nvcc)\" -arch=native");
    const char *found = SUCCEEDS("ferry report --all --show findings allocating.json").out;
    CONTAINS(found, "The time loop has 40 steps");
    CONTAINS(found, "allocating.cu:7: A leak in the loop\n     40 allocations of 1000 B in a loop of 40 "
                    "steps; 40 were never freed.");
    CONTAINS(found, "allocating.cu:8: A leak in the loop");
    CONTAINS(found, "allocating.cu:9: A leak in the loop");
    CONTAINS(found, "; 10 were never freed.");
    static const int lines[] = {10, 12, 13, 14, 15};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        CONTAINS(found, format("allocating.cu:%d: An allocation in every step", lines[i]));
    EQUAL(occurrences(found, "allocating.cu:"), 9); /* those, and the time loop's line */
}

TEST("on sim, the summary of a CUDA program has its transfers and no times, and a whole report leads with "
     "them")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "", "__global__ void advance() {}\nint main() { advance<<<1, 1>>>(); cudaDeviceSynchronize(); }\n");
    const char *summary = SUCCEEDS("ferry run --save run.json -- ./app").err;
    CONTAINS(summary, "of wall time\n\nTransfers: 1 wait\n");
    LACKS(summary, "advance");
    const char *whole = SUCCEEDS("ferry report run.json").out;
    CONTAINS(whole, "of wall time\n\nTransfers: 1 wait\n");
    CONTAINS(whole, "ferry.kernel.advance");
    CONTAINS(SUCCEEDS("ferry run --device-time -- ./app").err, "ferry.kernel.advance");
}

TEST("CUPTI's allocations are matched to their frees by address")
{
    SKIP_UNLESS(is_built("tests/fake_program"), "built without CUPTI");
    const char *found = SUCCEEDS("ferry run -- $BUILD/tests/fake_program allocations").err;
    CONTAINS(found,
             "A leak in the loop\n     12 allocations of 100 B in a loop of 12 steps; 12 were never freed.");
    CONTAINS(found, "\n     12 allocations of 200 B in a loop of 12 steps.");
    LACKS(found, "A wait in every step");
}

SCENARIO(leaking_arrays)
{
    open_context();
    ferry_counter *counted = counter();
    ferry_array *kept[20];
    for (size_t step = 0; step < COUNT_OF(kept); step++)
        OK(ferry_zeros(&kept[step], ctx, FERRY_F64, SHAPE(8))); /* leaks */
    EQUAL(ferry_counter_rows(counted), 0);
    OK(ferry_profile_save("leaking.json"));
    for (size_t step = 0; step < COUNT_OF(kept); step++)
        ferry_release(kept[step]);
    OK(ferry_profile_save("released.json"));
}

TEST("arrays that pile up in a loop with no region are a leak until they are released, and in no counter")
{
    SKIP_UNLESS(!on_backend("host"), "only a device's allocations are followed");
    SUCCEEDS("ferry run -- $SELF leaking_arrays");
    CONTAINS(SUCCEEDS("ferry report leaking.json").out,
             format("allocations.c:%d: A leak in the loop",
                    line_with("tests/profile/report/allocations.c", "/[*] leaks")));
    LACKS(SUCCEEDS("ferry report released.json").out, "leak in the loop");
}
