/* Tests that Ferry's counts are what CUDA did, and that watching changes nothing, with the programs of
 * tests/programs/watched.cu: under CUPTI, and with <ferry/cuda_compat.h>. */
#include "support/cuda_programs.h"

#define NEEDS_GPU()                                                                                        \
    SKIP_UNLESS(on_backend("cuda") && is_built("tests/fake_program") && is_built("tests/watched_counted"), \
                "it needs a GPU and CUPTI")

static const char *const builds[] = {"$BUILD/tests/watched", "$BUILD/tests/watched_counted"};

static outcome checked(const char *build, const char *arguments)
{
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    return shell("ferry run -o none --save run.json --budget any.budget -- %s %s", build, arguments);
}

TEST("on a GPU, cudaFree of a pool's memory does not wait, and is no wait in the ledger")
{
    NEEDS_GPU();
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        CONTAINS(checked(builds[i], "free_pooled").out, "waited: 0");
        EQUAL(transfer_total("count", "wait", 0), 1);
    }
}

TEST("on sim too, cudaFree waits only for memory that is not a pool's")
{
    NEEDS_FERRY_NVCC();
    build_cuda("", "int main() {\n"
                   "    void *pooled, *plain; cudaMallocAsync(&pooled, 64, 0);\n"
                   "    int error = cudaFree(pooled);\n"
                   "    return error || cudaMalloc(&plain, 64) || cudaFree(plain);\n"
                   "}\n");
    EQUAL(checked("./app", "").status, 0);
    EQUAL(transfer_total("count", "wait", 0), 1);
    EQUAL(transfer_total("count", "wait", 4), 1);
}

TEST("--find-waste breaks no capture of the program's, and still finds the repeated uploads")
{
    NEEDS_GPU();
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        outcome result = SUCCEEDS("ferry run --find-waste -- %s capture", builds[i]);
        CONTAINS(result.out, "copy 0, capture 0");
        CONTAINS(result.err, "2 uploads of the same bytes");
    }
}

TEST("after any edits of a graph, the ledger has the bytes that arrived, or the check fails")
{
    NEEDS_GPU();
    static const struct {
        const char *edits;
        bool is_followed;
    } cases[] = {{"uu", true},  {"du", true},   {"udueu", true}, {"ucdue", true},
                 {"ruu", true}, {"rdu", false}, {"rud", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t k = 0; k < COUNT_OF(builds); k++) {
            outcome result = checked(builds[k], format("graph %s", cases[i].edits));
            CONTAINS(result.out, "error 0");
            EXPECT(result.status == (cases[i].is_followed ? 0 : 3), "%s %s: %s", builds[k], cases[i].edits,
                   result.err);
            if (result.status == 0)
                EQUAL(transfer_total("bytes", "to_host", 0), strtol(result.out, NULL, 10));
        }
}

TEST("work that a GPU refuses fails a check at its line, and other failed calls do not")
{
    NEEDS_GPU();
    static const char *const cases[] = {"grid", "empty", "size", "direction", "memset"};
    for (size_t k = 0; k < COUNT_OF(builds); k++) {
        EQUAL(checked(builds[k], "refused nothing").status, 0);
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            outcome result = checked(builds[k], format("refused %s", cases[i]));
            EQUAL(result.status, 3);
            CONTAINS(result.err,
                     format("watched.cu:%d was refused",
                            line_with("tests/programs/watched.cu", format("/[*] %s [*]/", cases[i]))));
            EQUAL(occurrences(result.err, "was refused"), 1);
        }
    }
}

TEST("the migrations of a __managed__ variable are counted, or the check fails")
{
    NEEDS_GPU();
    write_file(
        "variable.cu",
        "__managed__ int total;\n"
        "__global__ void add() { total++; }\n"
        "int main() { for (int i = 0; i < 10; i++) add<<<1, 1>>>(), cudaDeviceSynchronize(), total++; }\n");
    SUCCEEDS("\"$(command -v nvcc)\" -arch=native variable.cu -o variable");
    outcome result = checked("./variable", "");
    if (result.status == 0)
        CHECK(transfer_total("count", "to_host", 0) > 0);
    else
        CONTAINS(result.err, "uses managed memory");
}

TEST("an assertion sees a copy that bypasses Ferry")
{
    NEEDS_GPU();
    SUCCEEDS("%s assertion nothing", builds[1]);
    CONTAINS(shell("%s assertion copy", builds[1]).err,
             "1 transfer of 8 bytes, where the assertion allows none");
    LACKS(SUCCEEDS("%s assertion launch", builds[1]).err, "could not be checked");
}
