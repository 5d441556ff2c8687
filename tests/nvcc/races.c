/* Tests that sim finds host code which uses a buffer while an asynchronous copy does, in CUDA source and with
 * Ferry's own calls, and that correct programs get no alarm. */
#include "support/cuda_programs.h"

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
