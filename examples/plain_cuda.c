/* The host side of an existing CUDA code, counted before any of it is converted. Ferry adds the two includes
 * and the region; every CUDA call is as it was. With --planted, each step also downloads the field. */

/* To see the budget catch that download:
 *     ferry run --backend sim --budget relax.budget -- ./plain-cuda --planted */
#include <ferry/cuda_compat.h>
#include <ferry/region.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 4096, STEPS = 20 };

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        (void)fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    int planted = argc > 1 && strcmp(argv[1], "--planted") == 0;
    static unsigned char host[CELLS];
    unsigned char *field;
    check(cudaMalloc((void **)&field, CELLS));
    check(cudaMemcpy(field, host, CELLS, cudaMemcpyHostToDevice));
    for (int step = 1; step <= STEPS; step++) {
        FERRY_REGION("step", "app");
        check(cudaMemset(field, step, CELLS)); /* stands for the code's kernels */
        if (planted)
            check(cudaMemcpy(host, field, CELLS, cudaMemcpyDeviceToHost));
    }
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(host, field, CELLS, cudaMemcpyDeviceToHost));
    printf("the last cell holds %d\n", host[CELLS - 1]);
    check(cudaFree(field));
    return 0;
}
