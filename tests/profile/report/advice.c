/* Tests that a finding's advice fits its cause, in MPI jobs and with Kokkos, and that a report says what it
 * took for a step. */
#include "support/cuda_programs.h"
#include "support/profiles.h"

#define EVERY_STEP "\"loop_steps\": 100, \"steps\": 100"
#define FOUND_STEP "\"has_steps\": true, \"step\": {\"count\": 100, \"file\": \"loop.c\", \"line\": 4}"
#define RANK_OF_TWO "\"rank\": 0, \"ranks\": 2, "

/* On one line. */
static const char *findings_of(const char *head, const char *const *regions, const char *const *transfers)
{
    write_profile("advice.json", head, regions, transfers);
    return SUCCEEDS("ferry report --all --show findings advice.json | tr -s '\\n ' ' '").out;
}

TEST("a halo through the host gets advice about MPI in a job, and not in one process")
{
    const char *const *transfers = ROWS(transfer_json("to_host", "", 100, 6400000, 7, EVERY_STEP),
                                        transfer_json("to_device", "", 100, 6400000, 8, EVERY_STEP),
                                        transfer_json("to_host", "", 100, 3276800, 9, EVERY_STEP),
                                        transfer_json("to_host", "", 100, 800, 10, EVERY_STEP));
    const char *found = findings_of(RANK_OF_TWO FOUND_STEP, NO_ROWS, transfers);
    CONTAINS(found, "100 steps. If these are messages");
    CONTAINS(found, "100 copies of 62.5 KiB in a loop of 100 steps. The fix is that of 1.");
    CONTAINS(found, "100 copies of 32.0 KiB in a loop of 100 steps. Do the host's work");
    CONTAINS(found, "100 copies of 8 B in a loop of 100 steps. If it feeds a reduction over the ranks");
    LACKS(findings_of(FOUND_STEP, NO_ROWS, transfers), "MPI");
}

TEST("the messages of a solver are not tiny copies for its caller to gather")
{
    const char *found =
        findings_of(RANK_OF_TWO FOUND_STEP, NO_ROWS,
                    ROWS(transfer_json("to_host", "", 5000, 40000, 7, "\"reason\": \"mpi\", " EVERY_STEP)));
    CONTAINS(found, "With a CUDA-aware MPI");
    LACKS(found, "tiny");
}

TEST("a run that has a CUDA-aware MPI is not advised to get one")
{
    SKIP_UNLESS(on_backend("sim") && is_built("tests/ranks"), "it needs sim and MPI");
    for (int aware = 0; aware < 2; aware++) {
        SUCCEEDS("LSAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=self OMPI_MCA_pml=ob1 "
                 "OMPI_MCA_ess_singleton_isolated=1 "
                 "ferry run --cuda-aware-mpi %s --save aware.json -- $BUILD/tests/ranks migration",
                 aware ? "yes" : "no");
        EQUAL(json_is_true(json_object_get(load_json("aware.json"), "has_aware_mpi")), aware);
    }
    const char *found =
        findings_of("\"has_aware_mpi\": true, " FOUND_STEP, NO_ROWS,
                    ROWS(transfer_json("to_host", "", 100, 3200, 7, "\"reason\": \"mpi\", " EVERY_STEP)));
    CONTAINS(found, "Migrate less often");
    LACKS(found, "CUDA-aware");
}

TEST("a fifth of the loop in messages is a finding, and less is not")
{
    for (int waiting = 190; waiting <= 210; waiting += 20) {
        const char *found = findings_of(RANK_OF_TWO "\"on_device\": true",
                                        ROWS(region_json("step", 100, 1000, 1000 - waiting, ""),
                                             region_json("step/ferry.comm.wait", 100, waiting, waiting, "")),
                                        NO_ROWS);
        CONTAINS(found, waiting < 200
                            ? "Findings: Ferry could not tell"
                            : "ferry.comm.wait.c:9: The loop waits for other ranks: up to 210 ms 21.0% of");
    }
}

TEST("the waits of a Kokkos reduction are named as one, and a fence is not")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "-ldl",
        "#include <dlfcn.h>\n"
        "__global__ void kernel(int *sum) { *sum = 1; }\n"
        "void hook(const char *name, const char *label = 0) { unsigned long id; void *tool =\n"
        "    dlopen(getenv(\"KOKKOS_TOOLS_LIBS\"), RTLD_NOW);\n"
        "    ((void (*)(const char *, unsigned, unsigned long *))dlsym(tool, name))(label, 0, &id); }\n"
        "int main() { int *sum; cudaMallocHost(&sum, 4); for (int step = 0; step < 10; step += *sum) {\n"
        "    hook(\"kokkosp_begin_parallel_reduce\", \"norm\"), kernel<<<1, 1>>>(sum);\n"
        "    cudaStreamSynchronize(0), hook(\"kokkosp_end_parallel_reduce\"), cudaStreamSynchronize(0);\n"
        "    hook(\"kokkosp_begin_parallel_for\", \"push\"), kernel<<<1, 1>>>(sum);\n"
        "    hook(\"kokkosp_end_parallel_for\"), cudaDeviceSynchronize();\n"
        "} }\n");
    const char *found = SUCCEEDS("ferry run -- ./app").err;
    CONTAINS(found, "app.cu:8: A reduction to the host in every step");
    CONTAINS(found, "Reduce into a View in device memory");
    EQUAL(occurrences(found, "A reduction"), 1);
}

TEST("a wait belongs to an earlier download in its own loop, and not to one as frequent in another")
{
    NEEDS_FERRY_NVCC();
    build_cuda(
        "", "__global__ void advance(int *x) { *x = 1; }\n"
            "int main(int count, char **) { int *x, *pinned; cudaMalloc(&x, 4), cudaMallocHost(&pinned, 4);\n"
            "    for (int step = 0; step < 20; step++) {\n"
            "        advance<<<1, 1>>>(x), cudaMemcpyAsync(pinned, x, 4, cudaMemcpyDeviceToHost), "
            "advance<<<1, 1>>>(x);\n"
            "        if (count > 1) cudaDeviceSynchronize(), advance<<<1, 1>>>(x);\n"
            "    }\n"
            "    for (int step = 0; count == 1 && step < 20; step++) advance<<<1, 1>>>(x), "
            "cudaDeviceSynchronize();\n"
            "}\n");
    CONTAINS(SUCCEEDS("ferry run -- ./app together").err, "in copy");
    LACKS(SUCCEEDS("ferry run -- ./app").err, "in copy");
}

TEST("the text and the page say what a step is, and the finder's step wins over the regions")
{
    const char *const *regions = ROWS(region_json("sweep", 400, 900, 900, ""));
    const char *const *transfers = ROWS(transfer_json("to_host", "sweep", 400, 1 << 20, 7, EVERY_STEP));
    CONTAINS(findings_of("\"on_device\": true", regions, NO_ROWS),
             "The time loop has 400 steps, each a call of \"sweep\".");
    const char *found = findings_of(FOUND_STEP, regions, transfers);
    CONTAINS(found, "The time loop has 100 steps, each a pass through loop.c:4.");
    CONTAINS(found, "in a loop of 100 steps, in \"sweep\"");
    CONTAINS(SUCCEEDS("ferry report --html advice.json").out, "each a pass through loop.c:4.");
}
