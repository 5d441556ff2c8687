/* A plain CUDA program that knows nothing of Ferry: Jacobi's iteration for the heat in a rod whose ends are
 * held at 0 and 1. It downloads the change of an iteration to test for convergence, by default after every
 * one. Usage: jacobi [ITERATIONS_BETWEEN_TESTS] */
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

constexpr int CELLS = 32;

__global__ void relax(double *next, const double *now, int *has_changed)
{
    int i = 1 + threadIdx.x;
    next[i] = (now[i - 1] + now[i + 1]) / 2;
    if (fabs(next[i] - now[i]) > 1e-6)
        *has_changed = 1;
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "jacobi: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    int interval = argc > 1 ? atoi(argv[1]) : 1, iterations = 0, goes_on = 1, *has_changed;
    if (interval < 1) {
        fputs("Usage: jacobi [ITERATIONS_BETWEEN_TESTS]\n", stderr);
        return 2;
    }
    std::vector<double> heat(CELLS + 2);
    heat.back() = 1;
    size_t bytes = heat.size() * sizeof(double);
    double *now, *next;
    check(cudaMalloc(&has_changed, sizeof(int)));
    for (double **rod : {&now, &next}) {
        check(cudaMalloc(rod, bytes));
        check(cudaMemcpy(*rod, heat.data(), bytes, cudaMemcpyHostToDevice));
    }
    while (goes_on) {
        check(cudaMemset(has_changed, 0, sizeof(int)));
        relax<<<1, CELLS>>>(next, now, has_changed);
        std::swap(now, next);
        if (++iterations % interval == 0)
            check(cudaMemcpy(&goes_on, has_changed, sizeof(int), cudaMemcpyDeviceToHost));
    }
    check(cudaMemcpy(heat.data(), now, bytes, cudaMemcpyDeviceToHost));
    printf("after %d iterations, the heat a third of the way along is %.3f\n", iterations,
           heat[(CELLS + 1) / 3]);
}
