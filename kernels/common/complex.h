/* Complex functions for the element-wise kernels, in double precision. A product is written out, so that
 * every backend rounds it alike. The transcendental functions are the C library's on the host, and libcu++'s
 * on a GPU. */
#ifndef KERNELS_COMMON_COMPLEX_H
#define KERNELS_COMMON_COMPLEX_H

#include "common/body.h"

#include <ferry/complex.h>
#include <math.h>

/** complex_sqrt(z) and the like. kernels/cuda/elementwise.cu defines a GPU's. */
#define COMPLEX_LIBRARY(X) \
    X(sqrt)                \
    X(exp)                 \
    X(log) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
#ifndef __CUDACC__
#define COMPLEX_FROM_C(name)                     \
    BODY ferry_c128 complex_##name(ferry_c128 z) \
    {                                            \
        return __builtin_c##name(z);             \
    }
COMPLEX_LIBRARY(COMPLEX_FROM_C)
#endif

BODY ferry_c128 complex_product(ferry_c128 a, ferry_c128 b)
{
    return ferry_complex(ferry_re(a) * ferry_re(b) - ferry_im(a) * ferry_im(b),
                         ferry_re(a) * ferry_im(b) + ferry_im(a) * ferry_re(b));
}

BODY ferry_c128 complex_scaled(ferry_c128 z, double factor)
{
    return ferry_complex(ferry_re(z) * factor, ferry_im(z) * factor);
}

BODY double complex_abs(ferry_c128 z)
{
    return hypot(ferry_re(z), ferry_im(z));
}

BODY ferry_c128 complex_sign(ferry_c128 z)
{
    double length = complex_abs(z);
    return length == 0 ? ferry_complex(0, 0) : ferry_complex(ferry_re(z) / length, ferry_im(z) / length);
}

/** tanh(z) for an infinite real part has an imaginary part of zero. The array API gives that the sign of z's,
 * where C gives it the sign of a sine. */
BODY ferry_c128 with_plain_zero(ferry_c128 result, ferry_c128 z)
{
    return isinf(ferry_re(z)) ? ferry_complex(ferry_re(result), copysign(0.0, ferry_im(z))) : result;
}

/* Where |z| is small, 1 + z and exp(z) - 1 lose digits, and the next two functions take their place. */
BODY bool complex_is_small(ferry_c128 z)
{
    return fabs(ferry_re(z)) < 0.5 && fabs(ferry_im(z)) < 0.5;
}

BODY ferry_c128 small_expm1(ferry_c128 z)
{
    double x = ferry_re(z), y = ferry_im(z), half = sin(y / 2);
    return ferry_complex(expm1(x) * cos(y) - 2 * half * half + 0.0, exp(x) * sin(y));
}

BODY ferry_c128 small_log1p(ferry_c128 z)
{
    double x = ferry_re(z), y = ferry_im(z);
    return ferry_complex(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x));
}

#endif
