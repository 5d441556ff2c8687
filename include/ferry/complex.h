/* The elements of complex arrays, for the host's code and for kernels. */

/* ferry_c64 is two floats and ferry_c128 two doubles, the real part first, like std::complex and cuComplex.
 * Both take + - * /, with each other and with real numbers, and == and !=. In C they are the _Complex
 * types. */
#ifndef FERRY_COMPLEX_H
#define FERRY_COMPLEX_H

#if defined(__CUDACC_RTC__)
#define FERRY_COMPLEX_INLINE_ __device__ __forceinline__
#elif defined(__NVCC__) && defined(__CUDACC__)
#define FERRY_COMPLEX_INLINE_ __host__ __device__ __forceinline__
#else
#define FERRY_COMPLEX_INLINE_ __attribute__((unused, always_inline)) inline
#endif

#ifdef __cplusplus
template <typename Real> struct ferry_complex_ {
    Real re_, im_;

    ferry_complex_() = default;
    FERRY_COMPLEX_INLINE_ ferry_complex_(Real re, Real im = 0) : re_(re), im_(im)
    {
    }
    template <typename Other>
    FERRY_COMPLEX_INLINE_ ferry_complex_(ferry_complex_<Other> z) : re_(Real(z.re_)), im_(Real(z.im_))
    {
    }
};
typedef ferry_complex_<float> ferry_c64;
typedef ferry_complex_<double> ferry_c128;
#define FERRY_RE_(z) (z).re_
#define FERRY_IM_(z) (z).im_
#else
typedef float _Complex ferry_c64;
typedef double _Complex ferry_c128;
#define FERRY_RE_(z) __real__(z)
#define FERRY_IM_(z) __imag__(z)
#endif

/** re + i im */
static FERRY_COMPLEX_INLINE_ ferry_c128 ferry_complex(double re, double im)
{
    ferry_c128 z = re;
    FERRY_IM_(z) = im;
    return z;
}

static FERRY_COMPLEX_INLINE_ double ferry_re(ferry_c128 z)
{
    return FERRY_RE_(z);
}

static FERRY_COMPLEX_INLINE_ double ferry_im(ferry_c128 z)
{
    return FERRY_IM_(z);
}

static FERRY_COMPLEX_INLINE_ ferry_c128 ferry_conj(ferry_c128 z)
{
    return ferry_complex(FERRY_RE_(z), -FERRY_IM_(z));
}

/* The rest gives C++ the operators that C has. */

/* a / b, by Smith's method, which squares nothing and so overflows only where the quotient does. */
static FERRY_COMPLEX_INLINE_ ferry_c128 ferry_quotient_(ferry_c128 a, ferry_c128 b)
{
    double p = ferry_re(a), q = ferry_im(a), r = ferry_re(b), s = ferry_im(b);
    if (s == 0)
        return ferry_complex(p / r, q / r);
    if ((r < 0 ? -r : r) >= (s < 0 ? -s : s))
        return ferry_complex((p + q * (s / r)) / (r + s * (s / r)), (q - p * (s / r)) / (r + s * (s / r)));
    return ferry_complex((p * (r / s) + q) / (r * (r / s) + s), (q * (r / s) - p) / (r * (r / s) + s));
}

#ifdef __cplusplus
/* The type of a result: as in C, the wider of the two. `A` and `B` are real. */
#define FERRY_WIDER_ ferry_complex_<decltype(A() * B())>
// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator
#define FERRY_COMPLEX_OPERATOR_(op, of_both, with_real, of_real)                             \
    template <typename A, typename B>                                                        \
    FERRY_COMPLEX_INLINE_ FERRY_WIDER_ operator op(ferry_complex_<A> a, ferry_complex_<B> b) \
    {                                                                                        \
        return FERRY_WIDER_ of_both;                                                         \
    }                                                                                        \
    template <typename A, typename B, typename = decltype(static_cast<double>(B()))>         \
    FERRY_COMPLEX_INLINE_ FERRY_WIDER_ operator op(ferry_complex_<A> a, B b)                 \
    {                                                                                        \
        return FERRY_WIDER_ with_real;                                                       \
    }                                                                                        \
    template <typename A, typename B, typename = decltype(static_cast<double>(A()))>         \
    FERRY_COMPLEX_INLINE_ FERRY_WIDER_ operator op(A a, ferry_complex_<B> b)                 \
    {                                                                                        \
        return FERRY_WIDER_ of_real;                                                         \
    }                                                                                        \
    template <typename A, typename B>                                                        \
    FERRY_COMPLEX_INLINE_ ferry_complex_<A> &operator op##=(ferry_complex_<A> &a, B b)       \
    {                                                                                        \
        return a = a op b;                                                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
FERRY_COMPLEX_OPERATOR_(+, (a.re_ + b.re_, a.im_ + b.im_), (a.re_ + b, a.im_), (a + b.re_, b.im_))
FERRY_COMPLEX_OPERATOR_(-, (a.re_ - b.re_, a.im_ - b.im_), (a.re_ - b, a.im_), (a - b.re_, -b.im_))
FERRY_COMPLEX_OPERATOR_(*, (a.re_ * b.re_ - a.im_ * b.im_, a.re_ * b.im_ + a.im_ * b.re_),
                        (a.re_ * b, a.im_ * b), (a * b.re_, a * b.im_))
FERRY_COMPLEX_OPERATOR_(/, (ferry_quotient_(a, b)), (a.re_ / b, a.im_ / b), (ferry_quotient_(double(a), b)))
// clang-format on

template <typename Real> FERRY_COMPLEX_INLINE_ ferry_complex_<Real> operator-(ferry_complex_<Real> z)
{
    return ferry_complex_<Real>(-z.re_, -z.im_);
}

static FERRY_COMPLEX_INLINE_ bool operator==(ferry_c128 a, ferry_c128 b)
{
    return a.re_ == b.re_ && a.im_ == b.im_;
}

static FERRY_COMPLEX_INLINE_ bool operator!=(ferry_c128 a, ferry_c128 b)
{
    return !(a == b);
}
#endif

#endif
