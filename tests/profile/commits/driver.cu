/* Runs a generated simulation: `driver MODULE STEPS`. The modules are plain C, which compiles in a few
 * milliseconds, so the kernels and the ranges that they use are here. */
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

// clang-format off
#define KERNELS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
#define DEFINE(number) __global__ void kernel_##number(char *data) { *data = number; }
#define NAME(number) kernel_##number,
KERNELS(DEFINE)
// clang-format on

extern "C" {

char *device, *host;

/* As in a framework, every launch has the same innermost frames. A negative number is a kernel that no
 * other number gives. */
void launch(int number)
{
    static void (*const kernels[])(char *) = {KERNELS(NAME)};
    void *arguments[] = {&device};
    cudaLaunchKernel((const void *)kernels[number < 0 ? 8 : number % 8], 1, 1, arguments, 0, 0);
}

void begin_region(const char *name)
{
    nvtxRangePushA(name);
}

void end_region(void)
{
    nvtxRangePop();
}
}

int main(int, char **arguments)
{
    enum { BYTES = 8 << 20 };
    void *module = dlopen(arguments[1], RTLD_NOW);
    host = (char *)calloc(1, BYTES);
    if (!module || cudaMalloc(&device, BYTES) != cudaSuccess) {
        fprintf(stderr, "%s\n", module ? "there is no device" : dlerror());
        return 1;
    }
    ((void (*)(int))dlsym(module, "simulate"))(atoi(arguments[2]));
}
