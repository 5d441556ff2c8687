/* Tests that sim finds host code which uses a buffer while an asynchronous copy does, in CUDA source and with
 * Ferry's own calls, and that correct programs get no alarm. */
#include "support/cuda_programs.h"

#include <signal.h>

static const char racing[] =
    "#include <unistd.h>\n"
    "int main(int, char **words) {\n"
    "    int *host, *x, which = atoi(words[1]); cudaStream_t s, other; cudaEvent_t done[2];\n"
    "    cudaMallocHost(&host, 64), cudaMalloc(&x, 64), cudaMemset(x, 'x', 64), memset(host, 'h', 64);\n"
    "    cudaStreamCreate(&s), cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);\n"
    "    if (which <= 2) cudaMemcpyAsync(host, x, 32, cudaMemcpyDeviceToHost, s);\n"
    "    if (which == 2) cudaStreamSynchronize(other);\n"
    "    if (which <= 2) printf(\"%d\\n\", host[1]);\n"
    "    if (which == 3 || which == 4) cudaMemcpyAsync(x, host, 32, cudaMemcpyHostToDevice, s);\n"
    "    if (which == 3) host[2] = 0;\n"
    "    if (which == 4 && (write(1, host, 4) != 4 || read(0, host + 8, 4) < 0)) return 1;\n"
    "    cudaEventCreate(&done[0]), cudaEventCreate(&done[1]);\n"
    "    for (int i = 0; which == 5 && i < 6; i++) {\n"
    "        int *slot = host + i % 2 * 8;\n"
    "        cudaEventSynchronize(done[i % 2]), *slot = i;\n"
    "        cudaMemcpyAsync(x, slot, 32, cudaMemcpyHostToDevice, s), cudaEventRecord(done[i % 2], s);\n"
    "    }\n"
    "    return cudaEventDestroy(done[0]) || cudaEventDestroy(done[1]) || cudaDeviceSynchronize();\n"
    "}\n";

TEST("a race with an asynchronous copy is the first finding, with both lines, and a flag makes it fail")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(!is_built_with("sanitize"),
                "a sanitizer wraps system calls first, so part of a page is only compared");
    static const char early_read[] =
        "app.cu:8 uses a buffer that the download at app.cu:6 may still be writing";
    static const char *const findings[] = {
        early_read, early_read,
        "app.cu:10 overwrites a buffer that the upload at app.cu:9 may still be reading"};
    build_cuda("", racing);
    for (size_t i = 0; i < COUNT_OF(findings); i++) {
        const char *report =
            SUCCEEDS("ferry run -- ./app %zu 2>&1 | sed -n '/^Findings/,$p' | head -n 5 | tr -s ' \\n' ' ' | "
                     "sed \"s|$PWD/||g\"",
                     i + 1)
                .out;
        CONTAINS(report, findings[i]);
        EQUAL(shell("ferry run -o none --fail-on-race -- ./app %zu", i + 1).status, 3);
    }
    CONTAINS(SUCCEEDS("ferry run --fail-on-race -- ./app 4").out, "hhhh"); /* system calls */
    SUCCEEDS("ferry run --fail-on-race -- ./app 5");                       /* two slots in turn */
}

#define NEEDS_PROTECTED_PAGES() \
    NEEDS_FERRY_NVCC();         \
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer wraps system calls first")

TEST("a race fails a budget, a recording and a guard, and is annotated at both lines")
{
    NEEDS_PROTECTED_PAGES();
    build_cuda("",
               "#include <nvtx3/nvToolsExt.h>\n"
               "int main(int count, char **) {\n"
               "    int *host, *x; cudaMallocHost(&host, 4), cudaMalloc(&x, 4), nvtxRangePushA(\"step\");\n"
               "    cudaMemcpyAsync(host, x, 4, cudaMemcpyDeviceToHost);\n"
               "    if (count == 1) cudaStreamSynchronize(0);\n"
               "    printf(\"%d\", *host), nvtxRangePop();\n"
               "}\n");
    write_file("version-1.budget", "ferry-budget 1\nregion step\nallow any\n");
    SUCCEEDS("ferry run --write-budget app.budget -- ./app");
    static const char *const checks[] = {"--budget app.budget", "--budget version-1.budget",
                                         "--guard step=to_device", "--budget app.budget --find-waste",
                                         "--write-budget new.budget"};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        outcome raced = shell("ferry run -o none %s -- ./app races", checks[i]);
        EQUAL(raced.status, 3);
        CONTAINS(raced.err, "app.cu:6 uses a buffer that the download at ");
        CONTAINS(raced.err, "app.cu:4 may still be writing");
        SUCCEEDS("test ! -e new.budget && ferry run -o none %s -- ./app", checks[i]);
    }
    EQUAL(shell("FERRY_BUDGET=app.budget ./app races").status, 3);
    const char *log = shell("GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD GITHUB_STEP_SUMMARY=race.md "
                            "ferry run -o none --save run.json --budget app.budget -- ./app races")
                          .err;
    CONTAINS(log, "\n::error file=app.cu,line=6,");
    CONTAINS(log, "\n::error file=app.cu,line=4,");
    CONTAINS(read_file("race.md"), "app.budget failed");
    json_t *profile = load_json("run.json"), *race = json_array_get(json_object_get(profile, "errors"), 0);
    CONTAINS(string_in(race, "kind"), "race");
    EQUAL(number_in(race, "line"), 6);
    EQUAL(number_in(json_object_get(race, "other"), "line"), 4);
    EQUAL(occurrences(SUCCEEDS("ferry report run.json").out, "app.cu:6: Host code races"), 1);
    json_object_del(profile, "errors"); /* as release 0.2 saved it */
    CHECK(json_dump_file(profile, "old.json", 0) == 0);
    CONTAINS(SUCCEEDS("ferry report old.json").out, "1. Host code races");
}

TEST("every copy in flight is watched, however many copies, streams and events there are")
{
    NEEDS_PROTECTED_PAGES();
    build_cuda("", "int main(int, char **words) {\n"
                   "    enum { N = 300 }; int *host, *x; cudaStream_t s[N]; cudaEvent_t done[N];\n"
                   "    int streams = atoi(words[1]), waited = atoi(words[2]), read = atoi(words[3]);\n"
                   "    cudaMallocHost(&host, 4 * N), cudaMalloc(&x, 4);\n"
                   "    for (int i = 0; i < N; i++) cudaStreamCreate(&s[i]), cudaEventCreate(&done[i]);\n"
                   "    for (int i = 0; i < N; i++) {\n"
                   "        cudaMemcpyAsync(host + i, x, 4, cudaMemcpyDeviceToHost, s[i % streams]);\n"
                   "        cudaEventRecord(done[i], s[i % streams]);\n"
                   "    }\n"
                   "    cudaEventSynchronize(done[waited]);\n"
                   "    for (int i = 0; i < N; i++) cudaEventDestroy(done[i]), cudaStreamDestroy(s[i]);\n"
                   "    printf(\"%d\", host[read]);\n"
                   "}\n");
    write_file("any.budget", "ferry-budget 2\noutside\nallow any\n");
    static const int stream_counts[] = {1, 2, 63, 300};
    for (int round = 0; round < 40; round++) {
        int streams = stream_counts[round % 4], waited = (int)random_below(300);
        int read = round % 3 ? (int)random_below(300) : waited % streams;
        bool is_ordered = read <= waited && read % streams == waited % streams;
        outcome result =
            shell("ferry run -o none --budget any.budget -- ./app %d %d %d", streams, waited, read);
        EXPECT(result.status == (is_ordered ? 0 : 3), "%d streams, a wait for %d, a read of %d: %s", streams,
               waited, read, result.err);
    }
}

TEST("a program's own SIGSEGV handler hides no race, and still gets the program's crashes, once")
{
    NEEDS_PROTECTED_PAGES();
    build_cuda("", "#include <signal.h>\n"
                   "struct sigaction before, own;\n"
                   "void pass_on(int) { fputs(\"own handler\", stderr), sigaction(SIGSEGV, &before, 0); }\n"
                   "int main(int, char **words) {\n"
                   "    int *host, *x, which = atoi(words[1]); cudaMallocHost(&host, 4), cudaMalloc(&x, 4);\n"
                   "    own.sa_handler = pass_on, sigaction(SIGSEGV, &own, &before);\n"
                   "    cudaMemcpyAsync(host, x, 4, cudaMemcpyDeviceToHost);\n"
                   "    if (which != 1) cudaDeviceSynchronize();\n"
                   "    printf(\"%d\", *(which == 2 ? (int *)(size_t)which : host));\n"
                   "}\n");
    SUCCEEDS("ferry run --write-budget own.budget -- ./app 0");
    CONTAINS(shell("ferry run -o none --budget own.budget -- ./app 1").err, "app.cu:9 uses a buffer");
    outcome crashed = shell("ferry run -o none --budget own.budget -- ./app 2");
    EQUAL(crashed.status, 128 + SIGSEGV);
    EQUAL(occurrences(crashed.err, "own handler"), 1);
}

TEST("races are found for Ferry's own asynchronous copies too")
{
    SKIP_UNLESS(on_backend("sim") && !is_built_with("=thread"), "it is about sim");
    build_program("uploader", "-g",
                  "#include <ferry/ferry.h>\n"
                  "int main(int count, char **words) {\n"
                  "    ferry_context *ctx; void *host, *device; (void)words;\n"
                  "    FERRY_CHECK(ferry_open(&ctx, NULL));\n"
                  "    FERRY_CHECK(ferry_malloc_pinned(&host, ctx, 1 << 16));\n"
                  "    FERRY_CHECK(ferry_malloc(&device, ctx, 1 << 16));\n"
                  "    FERRY_CHECK(ferry_memcpy_async(device, host, 1 << 16, ctx));\n"
                  "    if (count > 1) FERRY_CHECK(ferry_sync(ctx));\n"
                  "    ((volatile char *)host)[9000] = 1;\n"
                  "    return ferry_sync(ctx);\n"
                  "}\n");
    outcome raced = shell("ferry run -o none --fail-on-race -- ./uploader");
    EQUAL(raced.status, 3);
    CONTAINS(raced.err, "uploader.c:9 overwrites");
    CONTAINS(raced.err, "uploader.c:7");
    SUCCEEDS("ferry run --fail-on-race -- ./uploader waits");
}
