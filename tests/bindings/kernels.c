/* A kernel that program.F90 launches by its name. */
#include <ferry/ferry.h>

FERRY_KERNELS_BEGIN(for_fortran);
FERRY_KERNEL(number, (j, i), FERRY_OUT(double, u, 2), FERRY_VALUE(double, scale), FERRY_VALUE(int, first))
{
    FERRY_AT(u, j, i) = scale * (double)(10 * (i + first) + j + first);
}
FERRY_KERNELS_END(for_fortran);
