/* Mentions what ferry-nvcc lacks, as programs do. With a number, it reaches that case. */
#include <cublasLt.h>
#include <cuda.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <cudnn.h>
#include <cupti.h>
#include <cusolverDn.h>
#include <cusolverSp.h>
#include <mma.h>
#include <nccl.h>
#include <nvml.h>
#include <nvrtc.h>

#include <cstdio>

static const char *text_of(cusolverStatus_t status)
{
    switch (status) {
    case CUSOLVER_STATUS_SUCCESS: return "solved";
    case CUSOLVER_STATUS_ALLOC_FAILED: return "no memory";
    default: return "other";
    }
}

static const char *text_of(ncclResult_t result)
{
    return result ? "not sent" : "sent";
}

struct solver {
    cusolverDnHandle_t handle = nullptr;
    solver() = default;
    solver(const solver &) = delete;
    operator cusolverDnHandle_t() const
    {
        return handle;
    }
};

struct factors {
    static const int undefined = 1;
    csrilu02Info_t info = nullptr;
    factors() = default;
    factors(const factors &) = delete;
    operator csrilu02Info_t() const
    {
        return info;
    }
};

void never_called(cusparseHandle_t handle, const factors &owned, int *position)
{
    cusparseXcsrilu02_zeroPivot(handle, owned, position);
    cusparseXcoosort_bufferSizeExt(handle, factors::undefined, 1, 1, position, position, nullptr);
    auto deleter = &cusparseDestroyCsrilu02Info;
    deleter(owned.info);
}

template <class Routine> void call(Routine routine)
{
    routine(solver().handle, (cudaStream_t)0); // reaches cusolverDnSetStream
}

__global__ void on_device(int which, cudaSurfaceObject_t surface, float *out)
{
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
    if (which == 1)
        nvcuda::wmma::fill_fragment(sums, 0.0f); // reaches wmma::fill_fragment
    if (which == 2)
        *out = surf2Dread<float>(surface, 0, 0); // reaches surf2Dread
    if (which == 3)
        *out = float(__nv_fp8_e4m3(*out)); // reaches __nv_fp8_e4m3
    if (which == 4)
        __pipeline_commit(); // reaches __pipeline_commit
}

static int tex2Dims(int x)
{
    return x;
}

int main(int argc, char **argv)
{
    int which = argc > 1 ? tex2Dims(atoi(argv[1])) : 0, count = 0;
    float *values;
    cudaIpcMemHandle_t shared;
    cublasLtHandle_t products;
    cudnnHandle_t network;
    CUmodule module;
    CUmemAllocationProp mapping = {};
    CUmemGenericAllocationHandle pages;
    nvmlMemory_t memory = {};
    nvrtcProgram program = nullptr;
    mapping.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    cudaMalloc(&values, sizeof *values);
    on_device<<<1, 32>>>(which, 0, values);
    cudaDeviceSynchronize();
    /* clang-format off */
    switch (which) {
    case 5: cusolverDnSgetrf_bufferSize(solver(), 1, 1, values, 1, &count); break; // reaches cusolverDnSgetrf_bufferSize
    case 6: cudaIpcGetMemHandle(&shared, values); break; // reaches cudaIpcGetMemHandle
    case 7: cublasLtCreate(&products); break; // reaches cublasLtCreate
    case 8: cudnnCreate(&network); break; // reaches cudnnCreate
    case 9: ::cuModuleLoad(&module, "kernels.ptx"); break; // reaches cuModuleLoad
    case 10: cuMemCreate(&pages, 1, &mapping, 0); break; // reaches cuMemCreate
    case 11: puts(text_of(ncclGroupStart())); break; // reaches ncclGroupStart
    case 12: nvmlDeviceGetMemoryInfo(nullptr, &memory); break; // reaches nvmlDeviceGetMemoryInfo
    case 13: nvrtcCompileProgram(program, 0, nullptr); break; // reaches nvrtcCompileProgram
    case 14: cuptiActivityEnable(CUPTI_ACTIVITY_KIND_KERNEL); break; // reaches cuptiActivityEnable
    case 15: call(cusolverDnSetStream); break;
    }
    /* clang-format on */
    printf("%s, %s\n", text_of(CUSOLVER_STATUS_SUCCESS), text_of(ncclSuccess));
}
