/* A vector addition through the CUDA driver API and NVRTC, for tests/profile/observe/programs.c. It does not
 * link Ferry. */
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <vector>

int main()
{
    CUdevice device;
    CUcontext context;
    nvrtcProgram program;
    size_t bytes;
    if (cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) ||
        cuCtxSetCurrent(context) ||
        nvrtcCreateProgram(&program,
                           "extern \"C\" __global__ void vector_add(float *sum) { sum[threadIdx.x] += 12; }",
                           "add.cu", 0, nullptr, nullptr) ||
        nvrtcCompileProgram(program, 0, nullptr) || nvrtcGetPTXSize(program, &bytes))
        return 1;
    std::vector<char> code(bytes);
    static float host[256];
    CUmodule module;
    CUfunction add;
    CUdeviceptr sum;
    void *arguments[] = {&sum};
    if (nvrtcGetPTX(program, code.data()) || cuModuleLoadData(&module, code.data()) ||
        cuModuleGetFunction(&add, module, "vector_add") || cuMemAlloc(&sum, sizeof host) ||
        cuMemcpyHtoD(sum, host, sizeof host) ||
        cuLaunchKernel(add, 1, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr))
        return 1;
    CUresult result = cuMemcpyDtoH(host, sum, 8); /* planted */
    printf("the sum is %g\n", host[0]);
    return result;
}
