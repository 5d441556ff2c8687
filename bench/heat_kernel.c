/* The kernel that bench/heat.f90 launches by name: a step of the heat equation. */
#include <ferry/ferry.h>

FERRY_KERNELS_BEGIN(heat);

FERRY_KERNEL(heat, (j, i), FERRY_OUT(double, next, 2), FERRY_IN(double, u, 2), FERRY_VALUE(double, rate))
{
    double around =
        FERRY_AT(u, j, i - 1) + FERRY_AT(u, j, i + 1) + FERRY_AT(u, j - 1, i) + FERRY_AT(u, j + 1, i);
    FERRY_AT(next, j, i) = FERRY_AT(u, j, i) + rate * (around - 4 * FERRY_AT(u, j, i));
}

FERRY_KERNELS_END(heat);
