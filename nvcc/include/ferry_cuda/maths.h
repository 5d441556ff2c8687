/* The mathematical functions that CUDA has beyond the C library's. Results may differ from a GPU's in the
 * last bits. */
#ifndef FERRY_CUDA_MATHS_H
#define FERRY_CUDA_MATHS_H
#pragma GCC system_header

#include <math.h>

#include <type_traits>

/* clang-format off */
#define FERRY_CUDA_WHOLE_EXTREMES_(R, A, B) \
    inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; } \
    inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define FERRY_CUDA_EXTREMES_(T) \
    FERRY_CUDA_WHOLE_EXTREMES_(T, T, T) FERRY_CUDA_WHOLE_EXTREMES_(unsigned T, unsigned T, unsigned T) \
    FERRY_CUDA_WHOLE_EXTREMES_(unsigned T, T, unsigned T) FERRY_CUDA_WHOLE_EXTREMES_(unsigned T, unsigned T, T)
#define FERRY_CUDA_REAL_EXTREMES_(R, A, B) \
    inline R min(A a, B b) { return a < b || b != b ? a : b; } \
    inline R max(A a, B b) { return a > b || b != b ? a : b; }

/* A program may have defined min and max as macros on the command line. */
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
FERRY_CUDA_EXTREMES_(int) FERRY_CUDA_EXTREMES_(long) FERRY_CUDA_EXTREMES_(long long)
FERRY_CUDA_REAL_EXTREMES_(float, float, float) FERRY_CUDA_REAL_EXTREMES_(double, double, double)
FERRY_CUDA_REAL_EXTREMES_(double, float, double) FERRY_CUDA_REAL_EXTREMES_(double, double, float)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
#pragma pop_macro("min")
#pragma pop_macro("max")

namespace ferry_cuda_ {

/* The argument is reduced first, so that whole and half turns are exact. */
inline double sin_of_half_turns(double x)
{
    double turns = nearbyint(x), value = sin(M_PI * (x - turns));
    return fmod(turns, 2) == 0 ? value : -value;
}

/** The y with erfc(y) = x. Newton's method on log erfc, which is concave, cannot overshoot from the right. */
inline double inverse_erfc(double x)
{
    if (!(x > 0 && x < 1))
        return x == 0 ? INFINITY : x == 1 ? 0 : x > 1 && x <= 2 ? -inverse_erfc(2 - x) : NAN;
    double y = sqrt(-log(x));
    for (int i = 0; i < 8; i++)
        y += log(erfc(y) / x) * erfc(y) / (M_2_SQRTPI * exp(-y * y));
    return y;
}

inline double inverse_erf(double x)
{
    double y = fabs(x) < 0.5 ? x / M_2_SQRTPI : copysign(inverse_erfc(1 - fabs(x)), x);
    for (int i = 0; i < 5 && fabs(x) < 0.5; i++)
        y -= (erf(y) - x) / (M_2_SQRTPI * exp(-y * y));
    return y;
}

inline double scaled_erfc(double x)
{
    double s = 0.5 / (x * x);
    return x < 25 ? exp(x * x) * erfc(x) : (1 - s * (1 - 3 * s * (1 - 5 * s * (1 - 7 * s * (1 - 9 * s))))) * M_2_SQRTPI / (2 * x);
}

} // namespace ferry_cuda_

/* `name` for doubles and floats, and `namef`. They are templates with nothing to deduce, so that they yield to a C
 * library that has them, and to the program's own. */
#define FERRY_CUDA_REAL_(name, result) \
    template <class = void> double name(double x) { return result; } \
    template <class = void> float name##f(float x) { return name(double(x)); } \
    template <class T, class = typename std::enable_if<std::is_same<T, float>::value>::type> T name(T x) { return name(double(x)); }
FERRY_CUDA_REAL_(rsqrt, 1 / sqrt(x))
FERRY_CUDA_REAL_(rcbrt, 1 / cbrt(x))
FERRY_CUDA_REAL_(sinpi, ferry_cuda_::sin_of_half_turns(x))
FERRY_CUDA_REAL_(cospi, ferry_cuda_::sin_of_half_turns(0.5 - fabs(fmod(x, 2))))
FERRY_CUDA_REAL_(erfinv, ferry_cuda_::inverse_erf(x))
FERRY_CUDA_REAL_(erfcinv, ferry_cuda_::inverse_erfc(x))
FERRY_CUDA_REAL_(erfcx, ferry_cuda_::scaled_erfc(x))
FERRY_CUDA_REAL_(normcdf, erfc(-x * M_SQRT1_2) / 2)
FERRY_CUDA_REAL_(normcdfinv, -M_SQRT2 * ferry_cuda_::inverse_erfc(2 * x))

#define FERRY_CUDA_NORMS_(T, f) \
    inline void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); } \
    inline T rhypot##f(T a, T b) { return 1 / hypot(a, b); } \
    inline T norm3d##f(T a, T b, T c) { return hypot(hypot(double(a), b), c); } \
    inline T norm4d##f(T a, T b, T c, T d) { return hypot(hypot(double(a), b), hypot(double(c), d)); } \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); } \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); }
FERRY_CUDA_NORMS_(double, ) FERRY_CUDA_NORMS_(float, f)
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
inline float fdividef(float a, float b) { return a / b; }
/* clang-format on */

/* The fast forms are the exact ones. The C library declares these names, but does not export them. */
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fdividef fdividef

#endif
