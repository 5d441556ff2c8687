/* A time loop with one of several mistakes, or without it. It prints the loop's milliseconds.
 * bench/savings.py compares what each mistake really costs with what a report says. */
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int STEPS = 2000, LENGTH = 1 << 24, FIELD = 1 << 17, PARAMETERS = 32;

__global__ void advance(double *x, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < length)
        x[i] = 0.5 * x[i] + 1;
}

int main(int count, char **arguments)
{
    const std::string mistake = count > 1 ? arguments[1] : "";
    double *x, *pinned;
    std::vector<double> field(FIELD);
    if (cudaMalloc(&x, LENGTH * sizeof *x) || cudaMallocHost(&pinned, FIELD * sizeof *x))
        return EXIT_FAILURE;
    advance<<<1, 1>>>(x, 1);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) {
        if (mistake == "upload")
            cudaMemcpy(x, field.data(), FIELD * sizeof *x, cudaMemcpyHostToDevice);
        for (int i = 0; mistake == "tiny" && i < PARAMETERS; i++)
            cudaMemcpy(x + i, &field[i], sizeof *x, cudaMemcpyHostToDevice);
        advance<<<LENGTH / 256, 256>>>(x, LENGTH);
        if (mistake == "scalar")
            cudaMemcpy(field.data(), x, sizeof *x, cudaMemcpyDeviceToHost);
        if (mistake == "wait")
            cudaDeviceSynchronize();
        if (mistake == "field") {
            cudaMemcpyAsync(pinned, x, FIELD * sizeof *x, cudaMemcpyDeviceToHost);
            cudaStreamSynchronize(nullptr);
        }
        if (mistake == "async")
            cudaMemcpyAsync(pinned, x, FIELD * sizeof *x, cudaMemcpyDeviceToHost);
    }
    if (cudaDeviceSynchronize())
        return EXIT_FAILURE;
    printf("%.3f\n",
           std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}
