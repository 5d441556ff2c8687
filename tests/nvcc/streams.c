/* Tests that streams, events, captures and graphs give a GPU's codes and make a GPU's progress. Each
 * program's .expected file is what an H100 printed with CUDA 13.0, and the cuda suite holds a GPU to it. */
#include "support/cuda_programs.h"

#define PROGRAMS "\"$SOURCE/tests/nvcc/programs\"/"

#define NEEDS_A_CUDA_DEVICE() \
    SKIP_UNLESS(is_built("ferry-nvcc") && !on_backend("host"), "it needs ferry-nvcc, and sim or a GPU")

static void compile(const char *name, const char *flags)
{
    const char *compiler = on_backend("sim") ? FERRY_NVCC : "\"$(command -v nvcc)\" -arch=native";
    SUCCEEDS("%s -w -std=c++17 " PROGRAMS "%s.cu %s", compiler, name, flags);
}

static void expect_output(const char *name, const char *command)
{
    SUCCEEDS("%s >got.txt", command);
    SUCCEEDS("diff " PROGRAMS "%s.expected got.txt >&2", name);
}

TEST("each call gives a GPU's codes during a capture, in each mode and on either thread")
{
    NEEDS_A_CUDA_DEVICE();
    compile("capture_modes", "-o app");
    expect_output("capture_modes", "seq 0 5 | xargs -n 1 ./app");
}

TEST("misused streams, events, captures and graphs give a GPU's codes")
{
    NEEDS_A_CUDA_DEVICE();
    compile("stream_codes", "-o app");
    expect_output("stream_codes", "./app");
}

TEST("host functions and kernels may wait for the host, and the host may poll")
{
    NEEDS_A_CUDA_DEVICE();
    compile("progress", "-o app");
    expect_output("progress", "./app");
    if (on_backend("sim"))
        expect_output("progress", "ferry run -o none --find-waste --device-time -- ./app");
}

TEST("each file has the default stream that it was built with")
{
    NEEDS_A_CUDA_DEVICE();
    compile("default_stream", "--default-stream per-thread -c -o per_thread.o");
    compile("default_stream", "per_thread.o -o app");
    expect_output("default_stream", "./app");
}

TEST("work passes a blocked host function exactly where CUDA's order allows that")
{
    NEEDS_FERRY_NVCC();
    compile("stream_order", "-o app");
    SUCCEEDS("FERRY_BLOCK_TIMEOUT=20 ./app %d >&2", (int)random_below(1000000));
}

TEST("a graph reads a pageable source at its launch: after a download into it, but before a host node")
{
    NEEDS_A_CUDA_DEVICE();
    compile("pageable_graph", "-o app");
    expect_output("pageable_graph", "./app");
}
