/* Complex functions for the element-wise kernels. They are written out, since CUDA has none, and so that
 * every backend rounds a product alike. Each works in double precision. */
#ifndef KERNELS_COMMON_COMPLEX_H
#define KERNELS_COMMON_COMPLEX_H

#include "common/body.h"

#include <ferry/complex.h>
#include <math.h>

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

/** The root with a real part of at least 0. Its larger part comes from a sum, which loses no digits. */
BODY ferry_c128 complex_sqrt(ferry_c128 z)
{
    double re = ferry_re(z), im = ferry_im(z);
    if (isinf(im))
        return ferry_complex(INFINITY, im);
    double scale = fmax(fabs(re), fabs(im)) > 1 ? 0.25 : 4; /* keeps the sum and its half within range */
    double larger = sqrt((fabs(re * scale) + hypot(re * scale, im * scale)) / 2) / sqrt(scale);
    double smaller = larger == 0 ? 0 : fabs(im) / (2 * larger);
    return re >= 0 ? ferry_complex(larger, copysign(smaller, im))
                   : ferry_complex(smaller, copysign(larger, im));
}

BODY ferry_c128 complex_exp(ferry_c128 z)
{
    double length = exp(ferry_re(z)), angle = ferry_im(z);
    return angle == 0 ? ferry_complex(length, angle)
                      : ferry_complex(length * cos(angle), length * sin(angle));
}

BODY ferry_c128 complex_log(ferry_c128 z)
{
    return ferry_complex(log(complex_abs(z)), atan2(ferry_im(z), ferry_re(z)));
}

BODY ferry_c128 complex_power(ferry_c128 a, ferry_c128 b)
{
    if (b == 0.0 || (a == 0.0 && ferry_re(b) > 0))
        return b == 0.0 ? 1.0 : 0.0;
    return complex_exp(complex_product(b, complex_log(a)));
}

#endif
