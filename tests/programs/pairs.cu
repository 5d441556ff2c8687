/* A program that nvcc compiles, with user code in each of its three forms: a FERRY_PAIR, a routine for
 * ferry_run_routine, and a FERRY_KERNEL. */
#include <ferry/ferry.h>

#include <cstdlib>

static __global__ void triple_on_device(double *x, int64_t length)
{
    if (threadIdx.x < length)
        x[threadIdx.x] *= 3;
}

static void triple_on_host(double *x, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        x[i] *= 3;
}

FERRY_PAIR(triple, triple_on_host, FERRY_CUDA_KERNEL(triple_on_device), FERRY_INOUT(double, x),
           FERRY_VALUE(int64_t, length));

static __global__ void double_on_device(double *x)
{
    *x *= 2;
}

static int launch_doubling(void *arguments, void *stream)
{
    double *x = *static_cast<double **>(arguments);
    double_on_device<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(x);
    double unused;
    if (auto on = static_cast<cudaStream_t>(stream); getenv("PLANT"))
        cudaMemcpyAsync(&unused, x, sizeof unused, cudaMemcpyDeviceToHost, on); /* planted */
    return cudaGetLastError();
}

static void double_on_host(void *x)
{
    **static_cast<double **>(x) *= 2;
}

FERRY_KERNELS_BEGIN(under_nvcc);
FERRY_KERNEL(add_one, i, FERRY_INOUT(double, x))
{
    ferry_atomic_add(&x[i], 1);
}
FERRY_KERNELS_END(under_nvcc);

int main()
{
    ferry_context *ctx;
    ferry_array *x;
    ferry_graph *graph;
    double values[3] = {2};
    FERRY_CHECK(ferry_open(&ctx, nullptr));
    FERRY_CHECK(ferry_from_host(&x, ctx, FERRY_F64, 0, nullptr, values));
    FERRY_CHECK(ferry_launch(triple, ferry_each(ctx, 1), x, 1));
    FERRY_CHECK(ferry_item(&values[0], x));
    void *data = ferry_array_data(x);
    FERRY_CHECK(ferry_run_routine(ctx, "doubling", double_on_host, launch_doubling, &data, sizeof data));
    unsetenv("PLANT");
    FERRY_CHECK(ferry_capture_begin(ctx));
    FERRY_CHECK(ferry_run_routine(ctx, "doubling", double_on_host, launch_doubling, &data, sizeof data));
    FERRY_CHECK(ferry_capture_end(&graph, ctx));
    FERRY_CHECK(ferry_replay(graph));
    FERRY_CHECK(ferry_item(&values[1], x));
    FERRY_CHECK(ferry_launch(add_one, ferry_each(ctx, 1), x));
    FERRY_CHECK(ferry_item(&values[2], x));
    printf("the pair gives %g, the routine %g, the single body %g\n", values[0], values[1], values[2]);
    ferry_graph_free(graph);
    ferry_release(x);
    ferry_close(ctx);
}
