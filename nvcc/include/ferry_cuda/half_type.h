/* A type of 16-bit reals, its pair, and their functions. cuda_fp16.h and cuda_bf16.h each include this, after
 * naming the types in macros that it takes back. Templates would not do: programs declare `struct __half;`,
 * and count on the conversions of arguments. */
#pragma GCC system_header

/* clang-format off */
typedef struct __align__(2) { unsigned short x; } FERRY_CUDA_RAW_ONE_;
typedef struct __align__(4) { unsigned short x, y; } FERRY_CUDA_RAW_TWO_;

#ifdef __cplusplus
#include "half_format.h"

#pragma push_macro("T")
#pragma push_macro("T2")
#undef T
#undef T2
#define T FERRY_CUDA_ONE_
#define T2 FERRY_CUDA_TWO_
#define FERRY_CUDA_FORMAT_ ferry_cuda_::FERRY_CUDA_NAMED_(, _format)
#define FERRY_CUDA_FUSABLE_ ferry_cuda_::fusable<FERRY_CUDA_FORMAT_>
#define FERRY_CUDA_MODES_(each, ...) \
    each(rn, __builtin_rintf, __VA_ARGS__) each(rz, __builtin_truncf, __VA_ARGS__) \
    each(ru, __builtin_ceilf, __VA_ARGS__) each(rd, __builtin_floorf, __VA_ARGS__)

struct T {
    T() = default;
    constexpr T(const FERRY_CUDA_RAW_ONE_ &raw) : __x(raw.x) {}
    T &operator=(const FERRY_CUDA_RAW_ONE_ &raw) { __x = raw.x; return *this; }
    volatile T &operator=(const FERRY_CUDA_RAW_ONE_ &raw) volatile { __x = raw.x; return *this; }
    volatile T &operator=(const volatile FERRY_CUDA_RAW_ONE_ &raw) volatile { __x = raw.x; return *this; }
    operator FERRY_CUDA_RAW_ONE_() const { return {__x}; }
    operator FERRY_CUDA_RAW_ONE_() const volatile { return {__x}; }

    static T rounded_(double x, ferry_cuda_::round_mode mode = ferry_cuda_::round_mode::rn)
    { return FERRY_CUDA_RAW_ONE_{FERRY_CUDA_FORMAT_::rounded(x, mode)}; }
    uint16_t bits_() const { return __x; }
    double value_() const { return FERRY_CUDA_FORMAT_::value(__x); }
    float float_() const { return FERRY_CUDA_FORMAT_::as_float(__x); }

#ifndef FERRY_CUDA_NO_CONVERSIONS_
#define FERRY_CUDA_TO_INTEGER_(Integer) operator Integer() const { return ferry_cuda_::saturate<Integer>(float_()); }
#define FERRY_CUDA_WITH_INTEGER_(Integer) \
    T(Integer n) : T(rounded_(ferry_cuda_::rounded_to_odd(n))) {} FERRY_CUDA_TO_INTEGER_(Integer)
    T(float x) : T(rounded_(x)) {}
    T(double x) : __x(FERRY_CUDA_FORMAT_::from_double(x)) {}
    operator float() const { return float_(); }
    constexpr operator bool() const { return (__x & 0x7FFF) != 0; }
    FERRY_CUDA_TO_INTEGER_(char) FERRY_CUDA_TO_INTEGER_(signed char) FERRY_CUDA_TO_INTEGER_(unsigned char)
    FERRY_CUDA_WITH_INTEGER_(short) FERRY_CUDA_WITH_INTEGER_(unsigned short)
    FERRY_CUDA_WITH_INTEGER_(int) FERRY_CUDA_WITH_INTEGER_(unsigned)
    FERRY_CUDA_WITH_INTEGER_(long) FERRY_CUDA_WITH_INTEGER_(unsigned long)
    FERRY_CUDA_WITH_INTEGER_(long long) FERRY_CUDA_WITH_INTEGER_(unsigned long long)
    template <class Other, class = decltype(Other::rounded_(0))> explicit T(Other x) : T(rounded_(x.value_())) {}
#endif

  protected:
    unsigned short __x;
};

struct __align__(4) T2 {
    T x, y;
    T2() = default;
    constexpr T2(const T &low, const T &high) : x(low), y(high) {}
    constexpr T2(const FERRY_CUDA_RAW_TWO_ &raw) : x(FERRY_CUDA_RAW_ONE_{raw.x}), y(FERRY_CUDA_RAW_ONE_{raw.y}) {}
    operator FERRY_CUDA_RAW_TWO_() const { return ferry_cuda_::same_bits<FERRY_CUDA_RAW_TWO_>(*this); }
};

/* Conversions. */
inline T FERRY_CUDA_NAMED_(__ushort_as_, )(unsigned short bits) { return FERRY_CUDA_RAW_ONE_{bits}; }
inline T FERRY_CUDA_NAMED_(__short_as_, )(short bits) { return FERRY_CUDA_RAW_ONE_{(unsigned short)bits}; }
inline unsigned short FERRY_CUDA_NAMED_(__, _as_ushort)(T a) { return ferry_cuda_::same_bits<unsigned short>(a); }
inline short FERRY_CUDA_NAMED_(__, _as_short)(T a) { return ferry_cuda_::same_bits<short>(a); }
inline T FERRY_CUDA_NAMED_(__float2, )(float x) { return T::rounded_(x); }
inline T FERRY_CUDA_NAMED_(__double2, )(double x) { return FERRY_CUDA_RAW_ONE_{FERRY_CUDA_FORMAT_::from_double(x)}; }
inline float FERRY_CUDA_NAMED_(__, 2float)(T a) { return a.float_(); }
inline signed char FERRY_CUDA_NAMED_(__, 2char_rz)(T a) { return ferry_cuda_::saturate<signed char>(a.float_()); }
inline unsigned char FERRY_CUDA_NAMED_(__, 2uchar_rz)(T a) { return ferry_cuda_::saturate<unsigned char>(a.float_()); }
#define FERRY_CUDA_FROM_FLOAT_(mode, whole, From) \
    inline T FERRY_CUDA_NAMED_(__float2, _##mode)(From x) { return T::rounded_(x, ferry_cuda_::round_mode::mode); }
#define FERRY_CUDA_INTEGER_(mode, whole, name, Integer) \
    inline T FERRY_CUDA_NAMED_(__##name##2, _##mode)(Integer n) \
    { return T::rounded_(ferry_cuda_::rounded_to_odd(n), ferry_cuda_::round_mode::mode); } \
    inline Integer FERRY_CUDA_NAMED_(__, 2##name##_##mode)(T a) { return ferry_cuda_::saturate<Integer>(whole(a.float_())); }
FERRY_CUDA_MODES_(FERRY_CUDA_FROM_FLOAT_, float)
FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, short, short) FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, ushort, unsigned short)
FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, int, int) FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, uint, unsigned)
FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, ll, long long) FERRY_CUDA_MODES_(FERRY_CUDA_INTEGER_, ull, unsigned long long)

/* Making pairs, and taking them apart. */
inline T2 FERRY_CUDA_NAMED_(make_, 2)(T low, T high) { return {low, high}; }
inline T2 FERRY_CUDA_NAMED_(__halves2, 2)(T low, T high) { return {low, high}; }
inline T2 FERRY_CUDA_NAMED_(__floats2, 2_rn)(float low, float high) { return {T::rounded_(low), T::rounded_(high)}; }
inline T2 FERRY_CUDA_NAMED_(__float22, 2_rn)(float2 both) { return {T::rounded_(both.x), T::rounded_(both.y)}; }
inline T2 FERRY_CUDA_NAMED_(__float2, 2_rn)(float x) { return {T::rounded_(x), T::rounded_(x)}; }
inline float2 FERRY_CUDA_NAMED_(__, 22float2)(T2 a) { return {a.x.float_(), a.y.float_()}; }
inline float __low2float(T2 a) { return a.x.float_(); }
inline float __high2float(T2 a) { return a.y.float_(); }
inline T FERRY_CUDA_NAMED_(__low2, )(T2 a) { return a.x; }
inline T FERRY_CUDA_NAMED_(__high2, )(T2 a) { return a.y; }
inline T2 FERRY_CUDA_NAMED_(__low2, 2)(T2 a) { return {a.x, a.x}; }
inline T2 FERRY_CUDA_NAMED_(__high2, 2)(T2 a) { return {a.y, a.y}; }
inline T2 FERRY_CUDA_NAMED_(__lows2, 2)(T2 a, T2 b) { return {a.x, b.x}; }
inline T2 FERRY_CUDA_NAMED_(__highs2, 2)(T2 a, T2 b) { return {a.y, b.y}; }
inline T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }

/* Arithmetic: a function of one value, and one of pairs. The result is in terms of the doubles x and y. */
#define FERRY_CUDA_UNARY_(one, two, result) \
    inline T one(T a) { const double x = a.value_(); return T::rounded_(result); } \
    inline T2 two(T2 a) { return {one(a.x), one(a.y)}; }
#define FERRY_CUDA_BINARY_(one, two, result) \
    inline T one(T a, T b) { const double x = a.value_(), y = b.value_(); return T::rounded_(result); } \
    inline T2 two(T2 a, T2 b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define FERRY_CUDA_BASIC_(name, result, fusable_result) \
    FERRY_CUDA_FUSING_ T name(T a, T b) { const uint16_t x = a.bits_(), y = b.bits_(); return FERRY_CUDA_RAW_ONE_{FERRY_CUDA_FUSABLE_::fusable_result}; } \
    FERRY_CUDA_FUSING_ T2 name##2(T2 a, T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; } \
    FERRY_CUDA_BINARY_(name##_rn, name##2_rn, result) \
    FERRY_CUDA_BINARY_(name##_sat, name##2_sat, ferry_cuda_::within_unit(result))
#define FERRY_CUDA_EXTREME_(name, is_greatest) \
    FERRY_CUDA_BINARY_(name, name##2, ferry_cuda_::extreme(x, y, is_greatest)) \
    FERRY_CUDA_BINARY_(name##_nan, name##2_nan, __builtin_isunordered(x, y) ? x + y : ferry_cuda_::extreme(x, y, is_greatest))
#define FERRY_CUDA_FUSED_(suffix, result) \
    inline T __hfma##suffix(T a, T b, T c) \
    { const double x = ferry_cuda_::sum_rounded_to_odd(a.value_() * b.value_(), c.value_()); return T::rounded_(result); } \
    inline T2 __hfma2##suffix(T2 a, T2 b, T2 c) { return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)}; }
FERRY_CUDA_BASIC_(__hadd, x + y, sum(x, 1, y)) FERRY_CUDA_BASIC_(__hsub, x - y, sum(x, -1, y)) FERRY_CUDA_BASIC_(__hmul, x * y, product(x, y))
FERRY_CUDA_BINARY_(__hdiv, __h2div, x / y)
FERRY_CUDA_EXTREME_(__hmax, true) FERRY_CUDA_EXTREME_(__hmin, false)
FERRY_CUDA_FUSING_ T __hneg(T a) { return FERRY_CUDA_RAW_ONE_{FERRY_CUDA_FUSABLE_::negative(a.bits_())}; }
FERRY_CUDA_FUSING_ T2 __hneg2(T2 a) { return {__hneg(a.x), __hneg(a.y)}; }
FERRY_CUDA_UNARY_(__habs, __habs2, __builtin_fabs(x))
FERRY_CUDA_FUSED_(, x) FERRY_CUDA_FUSED_(_sat, ferry_cuda_::within_unit(x)) FERRY_CUDA_FUSED_(_relu, x <= 0 ? 0 : x)
/** a * b + c, of complex numbers. */
inline T2 __hcmadd(T2 a, T2 b, T2 c)
{ return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))}; }

/* Comparisons. Those with `u` are also true of a NaN. */
#define FERRY_CUDA_COMPARISON_(name, result) \
    inline bool __h##name(T a, T b) { const double x = a.value_(), y = b.value_(); return result; } \
    inline bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    inline T2 __h##name##2(T2 a, T2 b) { return {T::rounded_(__h##name(a.x, b.x)), T::rounded_(__h##name(a.y, b.y))}; } \
    inline unsigned __h##name##2_mask(T2 a, T2 b) { return __h##name(a.x, b.x) * 0xFFFFU | __h##name(a.y, b.y) * 0xFFFF0000U; }
#define FERRY_CUDA_COMPARISONS_(name, result) \
    FERRY_CUDA_COMPARISON_(name, result) FERRY_CUDA_COMPARISON_(name##u, __builtin_isunordered(x, y) || result)
FERRY_CUDA_COMPARISONS_(eq, x == y) FERRY_CUDA_COMPARISONS_(ne, x < y || x > y) FERRY_CUDA_COMPARISONS_(lt, x < y)
FERRY_CUDA_COMPARISONS_(le, x <= y) FERRY_CUDA_COMPARISONS_(gt, x > y) FERRY_CUDA_COMPARISONS_(ge, x >= y)
inline bool __hisnan(T a) { return (FERRY_CUDA_NAMED_(__, _as_ushort)(a) & 0x7FFFU) > FERRY_CUDA_FORMAT_::INFINITE; }
inline T2 __hisnan2(T2 a) { return {T::rounded_(__hisnan(a.x)), T::rounded_(__hisnan(a.y))}; }
inline int __hisinf(T a) { return __builtin_isinf_sign(a.value_()); }

#define FERRY_CUDA_OPERATOR_(Type, sign, function) \
    FERRY_CUDA_FUSING_ Type operator sign(const Type &a, const Type &b) { return function(a, b); } \
    FERRY_CUDA_FUSING_ Type &operator sign##=(Type &a, const Type &b) { return a = function(a, b); }
#define FERRY_CUDA_STEP_(Type, sign, function, one) \
    inline Type &operator sign(Type &a) { return a = function(a, one); } \
    inline Type operator sign(Type &a, int) { const Type old = a; a = function(a, one); return old; }
#define FERRY_CUDA_RELATION_(Type, sign, function) inline bool operator sign(const Type &a, const Type &b) { return function(a, b); }
#define FERRY_CUDA_OPERATORS_(Type, b, n, one) \
    FERRY_CUDA_OPERATOR_(Type, +, __hadd##n) FERRY_CUDA_OPERATOR_(Type, -, __hsub##n) \
    FERRY_CUDA_OPERATOR_(Type, *, __hmul##n) FERRY_CUDA_OPERATOR_(Type, /, __h##n##div) \
    FERRY_CUDA_STEP_(Type, ++, __hadd##n, one) FERRY_CUDA_STEP_(Type, --, __hsub##n, one) \
    inline Type operator+(const Type &a) { return a; } \
    FERRY_CUDA_FUSING_ Type operator-(const Type &a) { return __hneg##n(a); } \
    FERRY_CUDA_RELATION_(Type, ==, __h##b##eq##n) FERRY_CUDA_RELATION_(Type, !=, __h##b##neu##n) \
    FERRY_CUDA_RELATION_(Type, <, __h##b##lt##n) FERRY_CUDA_RELATION_(Type, <=, __h##b##le##n) \
    FERRY_CUDA_RELATION_(Type, >, __h##b##gt##n) FERRY_CUDA_RELATION_(Type, >=, __h##b##ge##n)
#ifndef FERRY_CUDA_NO_OPERATORS_
FERRY_CUDA_OPERATORS_(T, , , T::rounded_(1))
#endif
#ifndef FERRY_CUDA_NO_PAIR_OPERATORS_
FERRY_CUDA_OPERATORS_(T2, b, 2, FERRY_CUDA_NAMED_(__float2, 2_rn)(1))
#endif

#ifdef __CUDACC__
#define FERRY_CUDA_MATHS_(name, result) FERRY_CUDA_UNARY_(h##name, h2##name, result)
FERRY_CUDA_MATHS_(trunc, ::trunc(x)) FERRY_CUDA_MATHS_(ceil, ::ceil(x)) FERRY_CUDA_MATHS_(floor, ::floor(x))
FERRY_CUDA_MATHS_(rint, ::rint(x)) FERRY_CUDA_MATHS_(sqrt, ::sqrt(x)) FERRY_CUDA_MATHS_(rsqrt, 1 / ::sqrt(x))
FERRY_CUDA_MATHS_(rcp, 1 / x) FERRY_CUDA_MATHS_(log, ::log(x)) FERRY_CUDA_MATHS_(log2, ::log2(x))
FERRY_CUDA_MATHS_(log10, ::log10(x)) FERRY_CUDA_MATHS_(exp, ::exp(x)) FERRY_CUDA_MATHS_(exp2, ::exp2(x))
FERRY_CUDA_MATHS_(exp10, ::pow(10, x)) FERRY_CUDA_MATHS_(sin, ::sin(x)) FERRY_CUDA_MATHS_(cos, ::cos(x))
FERRY_CUDA_MATHS_(tanh, ::tanh(x)) FERRY_CUDA_MATHS_(tanh_approx, ::tanh(x))

FERRY_CUDA_SHUFFLES_(T) FERRY_CUDA_SHUFFLES_(T2)
FERRY_CUDA_ATOMIC_(Add, T, __hadd(old, value)) FERRY_CUDA_ATOMIC_(Add, T2, __hadd2(old, value))
#endif
/* clang-format on */

#undef T
#undef T2
#pragma pop_macro("T")
#pragma pop_macro("T2")
#endif

#undef FERRY_CUDA_ONE_
#undef FERRY_CUDA_TWO_
#undef FERRY_CUDA_RAW_ONE_
#undef FERRY_CUDA_RAW_TWO_
#undef FERRY_CUDA_NAMED_
#undef FERRY_CUDA_NO_CONVERSIONS_
#undef FERRY_CUDA_NO_OPERATORS_
#undef FERRY_CUDA_NO_PAIR_OPERATORS_
