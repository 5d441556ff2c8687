/* An OpenMP offload program that knows nothing of Ferry. tests/profile/observe/openmp.c builds and runs it.
 */
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 1000, STEPS = 20 };

static void advance(double *x)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < LENGTH; i++)
        x[i] += 1;
}

int main(void)
{
    double *x = calloc(LENGTH, sizeof *x), sum = 0;
    if (!x)
        return 1;
#pragma omp target enter data map(to : x[:LENGTH]) /* enter */
    for (int step = 0; step < STEPS; step++) {
        advance(x);
#ifdef PLANTED
#pragma omp target update from(x[:LENGTH]) /* planted */
#endif
        sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) /* reduction */
        for (int i = 0; i < LENGTH; i++)
            sum += x[i];
    }
#pragma omp target exit data map(from : x[:LENGTH]) /* exit */
    printf("%.0f %.0f\n", sum, x[0]);
    free(x);
    return 0;
}
