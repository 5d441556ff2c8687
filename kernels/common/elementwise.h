/* The table of element-wise functions, their helpers and their launch arguments. A row here and a name in
 * <ferry/elementwise.h> add a function to every backend. */
#ifndef KERNELS_COMMON_ELEMENTWISE_H
#define KERNELS_COMMON_ELEMENTWISE_H

#include "common/complex.h"
#include "common/element.h"

#include <ferry/elementwise.h>

/** The functions that are not values of ferry_function, numbered after those that are. */
enum {
    FUNCTION_FILL = FERRY_SHIFT_RIGHT + 1,
    FUNCTION_IOTA,
    FUNCTION_AXPY,
    FUNCTION_WHERE,
    FUNCTION_CLIP_KEY,
    FUNCTION_CONVERT, /* plus the output's type. Each such sum has a name like TO_FERRY_F32. */
    FUNCTION_COUNT = FUNCTION_CONVERT + DTYPE_COUNT,
#define CONVERSION_TO(dtype, ...) TO_##dtype = FUNCTION_CONVERT + dtype,
    DTYPE_ROWS(CONVERSION_TO, 0)
};

enum { MAX_INPUTS = 3 };

/* X(function, name, inputs, types, type of the output, type of a, expression).
 * T is the type of the call, and of the inputs b and c; i is the element's row-major position. */
// clang-format off
#define ELEMENTWISE_FUNCTIONS(X) \
    X(FERRY_ADD,           "add",           2, ALL_TYPES, T,          T, a + b) \
    X(FERRY_SUBTRACT,      "subtract",      2, ALL_TYPES, T,          T, a - b) \
    X(FERRY_MULTIPLY,      "multiply",      2, NUMBERS,   T,          T, a * b) \
    X(FERRY_DIVIDE,        "divide",        2, FLOATS,    T,          T, a / b) \
    X(FERRY_DIVIDE,        "divide",        2, SIGNED,    T,          T, b == 0 || b == -1 ? a * b : a / b) \
    X(FERRY_DIVIDE,        "divide",        2, UNSIGNED,  T,          T, b == 0 ? 0 : a / b) \
    X(FERRY_MODULO,        "modulo",        2, FLOATS,    T,          T, zero_if_equal((T)real_modulo(a, b), b)) \
    X(FERRY_MODULO,        "modulo",        2, SIGNED,    T,          T, signed_modulo(a, b)) \
    X(FERRY_MODULO,        "modulo",        2, UNSIGNED,  T,          T, b == 0 ? 0 : a % b) \
    X(FERRY_MINIMUM,       "minimum",       2, FLOATS,    T,          T, a < b || isnan(a) ? a : b) \
    X(FERRY_MINIMUM,       "minimum",       2, INTEGERS,  T,          T, a < b ? a : b) \
    X(FERRY_MAXIMUM,       "maximum",       2, FLOATS,    T,          T, a > b || isnan(a) ? a : b) \
    X(FERRY_MAXIMUM,       "maximum",       2, INTEGERS,  T,          T, a > b ? a : b) \
    X(FERRY_EQUAL,         "equal",         2, ALL_TYPES, uint8_t,    T, a == b) \
    X(FERRY_NOT_EQUAL,     "not_equal",     2, ALL_TYPES, uint8_t,    T, a != b) \
    X(FERRY_LESS,          "less",          2, NUMBERS,   uint8_t,    T, a < b) \
    X(FERRY_LESS_EQUAL,    "less_equal",    2, NUMBERS,   uint8_t,    T, a <= b) \
    X(FERRY_GREATER,       "greater",       2, NUMBERS,   uint8_t,    T, a > b) \
    X(FERRY_GREATER_EQUAL, "greater_equal", 2, NUMBERS,   uint8_t,    T, a >= b) \
    X(FERRY_AND,           "and",           2, INTEGERS,  T,          T, a & b) \
    X(FERRY_OR,            "or",            2, INTEGERS,  T,          T, a | b) \
    X(FERRY_XOR,           "xor",           2, INTEGERS,  T,          T, a ^ b) \
    X(FERRY_POWER,         "power",         2, FLOATS,    T,          T, pow(a, b)) \
    X(FERRY_ATAN2,         "atan2",         2, FLOATS,    T,          T, atan2(a, b)) \
    X(FERRY_HYPOT,         "hypot",         2, FLOATS,    T,          T, hypot(a, b)) \
    X(FERRY_NEGATE,        "negate",        1, ALL_TYPES, T,          T, -a) \
    X(FERRY_ABS,           "abs",           1, FLOATS,    T,          T, fabs(a)) \
    X(FERRY_ABS,           "abs",           1, INTEGERS,  T,          T, a > 0 ? a : -a) \
    X(FERRY_NOT,           "not",           1, ALL_TYPES, uint8_t,    T, a == (T)0) \
    X(FERRY_IS_FINITE,     "is_finite",     1, FLOATS,    uint8_t,    T, isfinite(a) != 0) \
    X(FERRY_FLOOR,         "floor",         1, FLOATS,    T,          T, floor(a)) \
    X(FERRY_CEIL,          "ceil",          1, FLOATS,    T,          T, ceil(a)) \
    X(FERRY_ROUND,         "round",         1, FLOATS,    T,          T, rint(a)) \
    X(FERRY_SQRT,          "sqrt",          1, FLOATS,    T,          T, sqrt(a)) \
    X(FERRY_EXP,           "exp",           1, FLOATS,    T,          T, exp(a)) \
    X(FERRY_LOG,           "log",           1, FLOATS,    T,          T, log(a)) \
    X(FERRY_SIN,           "sin",           1, FLOATS,    T,          T, sin(a)) \
    X(FERRY_COS,           "cos",           1, FLOATS,    T,          T, cos(a)) \
    X(FERRY_TAN,           "tan",           1, FLOATS,    T,          T, tan(a)) \
    X(FERRY_ASIN,          "asin",          1, FLOATS,    T,          T, asin(a)) \
    X(FERRY_ACOS,          "acos",          1, FLOATS,    T,          T, acos(a)) \
    X(FERRY_ATAN,          "atan",          1, FLOATS,    T,          T, atan(a)) \
    X(FERRY_TANH,          "tanh",          1, FLOATS,    T,          T, tanh(a)) \
    X(FERRY_ERF,           "erf",           1, FLOATS,    T,          T, erf(a)) \
    X(FERRY_CONJUGATE,     "conjugate",     1, NUMBERS,   T,          T, a) \
    X(FERRY_POWER,         "power",         2, INTEGERS,  T,          T, integer_power((uint64_t)a, (uint64_t)b, (T)-1 < 1)) \
    X(FERRY_SIGN,          "sign",          1, NUMBERS,   T,          T, a > 0 ? 1 : a == 0 ? 0 : a == a ? (T)-1 : a) \
    X(FERRY_IS_NAN,        "is_nan",        1, FLOATS,    uint8_t,    T, isnan(a) != 0) \
    X(FERRY_IS_INFINITE,   "is_infinite",   1, FLOATS,    uint8_t,    T, isinf(a) != 0) \
    X(FERRY_SIGN_BIT,      "sign_bit",      1, FLOATS,    uint8_t,    T, copysign((T)1, a) < 0) \
    X(FERRY_TRUNC,         "trunc",         1, FLOATS,    T,          T, trunc(a)) \
    X(FERRY_EXPM1,         "expm1",         1, FLOATS,    T,          T, expm1(a)) \
    X(FERRY_LOG1P,         "log1p",         1, FLOATS,    T,          T, log1p(a)) \
    X(FERRY_LOG2,          "log2",          1, FLOATS,    T,          T, log2(a)) \
    X(FERRY_LOG10,         "log10",         1, FLOATS,    T,          T, log10(a)) \
    X(FERRY_SINH,          "sinh",          1, FLOATS,    T,          T, sinh(a)) \
    X(FERRY_COSH,          "cosh",          1, FLOATS,    T,          T, cosh(a)) \
    X(FERRY_ASINH,         "asinh",         1, FLOATS,    T,          T, asinh(a)) \
    X(FERRY_ACOSH,         "acosh",         1, FLOATS,    T,          T, acosh(a)) \
    X(FERRY_ATANH,         "atanh",         1, FLOATS,    T,          T, atanh(a)) \
    X(FERRY_COPY_SIGN,     "copy_sign",     2, FLOATS,    T,          T, copysign(a, b)) \
    X(FERRY_NEXT_AFTER,    "next_after",    2, FLOATS,    T,          T, nextafter(a, b)) \
    X(FERRY_LOG_ADD_EXP,   "log_add_exp",   2, FLOATS,    T,          T, log_add_exp(a, b)) \
    X(FERRY_FLOOR_DIVIDE,  "floor_divide",  2, FLOATS,    T,          T, real_floor_divide(a, b)) \
    X(FERRY_FLOOR_DIVIDE,  "floor_divide",  2, SIGNED,    T,          T, signed_floor_divide(a, b)) \
    X(FERRY_FLOOR_DIVIDE,  "floor_divide",  2, UNSIGNED,  T,          T, b == 0 ? 0 : a / b) \
    X(FERRY_REMAINDER,     "remainder",     2, FLOATS,    T,          T, real_remainder(a, b)) \
    X(FERRY_REMAINDER,     "remainder",     2, SIGNED,    T,          T, signed_modulo(a, b)) \
    X(FERRY_REMAINDER,     "remainder",     2, UNSIGNED,  T,          T, b == 0 ? 0 : a % b) \
    X(FERRY_SHIFT_LEFT,    "shift_left",    2, INTEGERS,  T,          T, (uint64_t)b < 64 ? (uint64_t)a << b : 0) \
    X(FERRY_SHIFT_RIGHT,   "shift_right",   2, SIGNED,    T,          T, (int64_t)a >> ((uint64_t)b < 64 ? b : 63)) \
    X(FERRY_SHIFT_RIGHT,   "shift_right",   2, UNSIGNED,  T,          T, b < 64 ? (uint64_t)a >> b : 0) \
    X(FUNCTION_FILL,       "fill",          1, ALL_TYPES, T,          T, a) \
    X(FUNCTION_IOTA,       "iota",          2, FLOATS,    T,          T, (double)a + (double)b * (double)i) \
    X(FUNCTION_IOTA,       "iota",          2, INTEGERS,  T,          T, (uint64_t)a + (uint64_t)b * (uint64_t)i) \
    X(FUNCTION_AXPY,       "axpy",          3, NUMBERS,   T,          T, a + b * c) \
    X(FUNCTION_WHERE,      "where",         3, ALL_TYPES, T,          uint8_t, a ? b : c) \
    X(FUNCTION_CLIP_KEY,   "clip_key",      2, SIGNED,    T,          T, a < 0 || a > b ? b : a) \
    X(TO_FERRY_F32,        "convert",       1, NUMBERS,   float,      T, a) \
    X(TO_FERRY_F64,        "convert",       1, NUMBERS,   double,     T, a) \
    X(TO_FERRY_I32,        "convert",       1, FLOATS,    int32_t,    T, clip_signed(a, INT32_MAX)) \
    X(TO_FERRY_I32,        "convert",       1, INTEGERS,  int32_t,    T, a) \
    X(TO_FERRY_I64,        "convert",       1, FLOATS,    int64_t,    T, clip_signed(a, INT64_MAX)) \
    X(TO_FERRY_I64,        "convert",       1, INTEGERS,  int64_t,    T, a) \
    X(TO_FERRY_U32,        "convert",       1, FLOATS,    uint32_t,   T, clip_unsigned(a, UINT32_MAX)) \
    X(TO_FERRY_U32,        "convert",       1, INTEGERS,  uint32_t,   T, a) \
    X(TO_FERRY_U64,        "convert",       1, FLOATS,    uint64_t,   T, clip_unsigned(a, UINT64_MAX)) \
    X(TO_FERRY_U64,        "convert",       1, INTEGERS,  uint64_t,   T, a) \
    X(TO_FERRY_U8,         "convert",       1, FLOATS,    uint8_t,    T, clip_unsigned(a, UINT8_MAX)) \
    X(TO_FERRY_U8,         "convert",       1, INTEGERS,  uint8_t,    T, a) \
    X(TO_FERRY_C64,        "convert",       1, ALL_TYPES, ferry_c64,  T, a) \
    X(TO_FERRY_C128,       "convert",       1, ALL_TYPES, ferry_c128, T, a) \
    X(FERRY_MULTIPLY,      "multiply",      2, COMPLEXES, T,          T, complex_product(a, b)) \
    X(FERRY_DIVIDE,        "divide",        2, COMPLEXES, T,          T, ferry_quotient_(a, b)) \
    X(FERRY_POWER,         "power",         2, COMPLEXES, T,          T, b == (T)0 ? (ferry_c128)1 : a == (T)0 && ferry_re(b) > 0 ? (ferry_c128)0 \
                                                  : complex_exp(complex_product(b, complex_log(a)))) \
    X(FERRY_SIGN,          "sign",          1, COMPLEXES, T,          T, complex_sign(a)) \
    X(FERRY_ROUND,         "round",         1, COMPLEXES, T,          T, ferry_complex(rint(ferry_re(a)), rint(ferry_im(a)))) \
    X(FERRY_IS_NAN,        "is_nan",        1, COMPLEXES, uint8_t,    T, isnan(ferry_re(a)) || isnan(ferry_im(a))) \
    X(FERRY_IS_INFINITE,   "is_infinite",   1, COMPLEXES, uint8_t,    T, isinf(ferry_re(a)) || isinf(ferry_im(a))) \
    X(FERRY_EXPM1,         "expm1",         1, COMPLEXES, T,          T, complex_is_small(a) ? small_expm1(a) : complex_exp(a) - 1) \
    X(FERRY_LOG1P,         "log1p",         1, COMPLEXES, T,          T, complex_is_small(a) ? small_log1p(a) : complex_log(a + 1.0)) \
    X(FERRY_LOG2,          "log2",          1, COMPLEXES, T,          T, complex_log(a) / log(2.0)) \
    X(FERRY_LOG10,         "log10",         1, COMPLEXES, T,          T, complex_log(a) / log(10.0)) \
    X(FERRY_SIN,           "sin",           1, COMPLEXES, T,          T, complex_sin(a)) \
    X(FERRY_COS,           "cos",           1, COMPLEXES, T,          T, complex_cos(a)) \
    X(FERRY_TAN,           "tan",           1, COMPLEXES, T,          T, complex_tan(a)) \
    X(FERRY_ASIN,          "asin",          1, COMPLEXES, T,          T, complex_asin(a)) \
    X(FERRY_ACOS,          "acos",          1, COMPLEXES, T,          T, complex_acos(a)) \
    X(FERRY_ATAN,          "atan",          1, COMPLEXES, T,          T, complex_atan(a)) \
    X(FERRY_SINH,          "sinh",          1, COMPLEXES, T,          T, complex_sinh(a)) \
    X(FERRY_COSH,          "cosh",          1, COMPLEXES, T,          T, complex_cosh(a)) \
    X(FERRY_TANH,          "tanh",          1, COMPLEXES, T,          T, with_plain_zero(complex_tanh(a), a)) \
    X(FERRY_ASINH,         "asinh",         1, COMPLEXES, T,          T, complex_asinh(a)) \
    X(FERRY_ACOSH,         "acosh",         1, COMPLEXES, T,          T, complex_acosh(a)) \
    X(FERRY_ATANH,         "atanh",         1, COMPLEXES, T,          T, complex_atanh(a)) \
    X(FERRY_ABS,           "abs",           1, ONLY_C64,  float,      T, complex_abs(a)) \
    X(FERRY_ABS,           "abs",           1, ONLY_C128, double,     T, complex_abs(a)) \
    X(FERRY_IS_FINITE,     "is_finite",     1, COMPLEXES, uint8_t,    T, isfinite(ferry_re(a)) && isfinite(ferry_im(a))) \
    X(FERRY_SQRT,          "sqrt",          1, COMPLEXES, T,          T, complex_sqrt(a)) \
    X(FERRY_EXP,           "exp",           1, COMPLEXES, T,          T, complex_exp(a)) \
    X(FERRY_LOG,           "log",           1, COMPLEXES, T,          T, complex_log(a)) \
    X(FERRY_CONJUGATE,     "conjugate",     1, COMPLEXES, T,          T, ferry_conj(a)) \
    X(FUNCTION_IOTA,       "iota",          2, COMPLEXES, T,          T, ferry_re(a) + ferry_re(b) * (double)i) \
    X(FUNCTION_AXPY,       "axpy",          3, COMPLEXES, T,          T, a + complex_product(b, c))
// clang-format on

BODY double real_modulo(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* `value`, or 0 if it equals `excluded`. Keeps a modulo below its divisor: a tiny negative position, wrapped
 * into a periodic box, can round to the box's length. */
BODY double zero_if_equal(double value, double excluded)
{
    return value == excluded ? 0 : value;
}

BODY int64_t signed_modulo(int64_t a, int64_t b)
{
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

BODY double real_remainder(double a, double b)
{
    double rest = real_modulo(a, b);
    return rest == 0 ? copysign(0.0, b) : rest;
}

/* The floor of the exact quotient: 1 // 0.1 is 9, although 1 / 0.1 rounds to 10. */
BODY double real_floor_divide(double a, double b)
{
    if (b == 0 || !isfinite(a) || !isfinite(b))
        return floor(a / b);
    double rest = fmod(a, b), whole = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return whole == 0 ? copysign(0.0, a / b) : whole;
}

BODY int64_t signed_floor_divide(int64_t a, int64_t b)
{
    if (b == 0 || b == -1)
        return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* By repeated squaring, modulo 2^64. A negative power of anything but 1 and -1 rounds to 0. */
BODY uint64_t integer_power(uint64_t base, uint64_t exponent, bool are_signed)
{
    if (are_signed && (int64_t)exponent < 0 && base != 1 && base != UINT64_MAX)
        return 0;
    uint64_t power = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        power *= exponent % 2 ? base : 1;
    return power;
}

/* log(exp(a) + exp(b)), with the larger term factored out so that nothing overflows. */
BODY double log_add_exp(double a, double b)
{
    return a == b ? a + log(2.0) : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

BODY int64_t clip_signed(double value, int64_t largest)
{
    if (value >= (double)largest)
        return largest;
    if (value <= (double)(-largest - 1))
        return -largest - 1;
    return isnan(value) ? 0 : (int64_t)value;
}

BODY uint64_t clip_unsigned(double value, uint64_t largest)
{
    if (value >= (double)largest)
        return largest;
    return value > 0 ? (uint64_t)value : 0;
}

/** A strided array or, if `data` is NULL, a scalar. The first bytes of `value` hold it in the operand's
 * type. A scalar is real: in a complex type, it is followed by zeros. */
typedef struct {
    void *data;
    uint64_t value;
    int64_t strides[MAX_DIMENSIONS];
} elementwise_operand;

typedef struct {
    int function;
    extent size; /* the first live_elements(size), in row-major order, are computed */
    int ndim;    /* at least 1; dimensions that are contiguous in every operand have been merged */
    int64_t shape[MAX_DIMENSIONS];
    elementwise_operand operands[1 + MAX_INPUTS]; /* the output, then the inputs */
} elementwise_call;

/** Find each operand's offset, in elements, for row-major position `i`. */
BODY void elementwise_locate(int64_t offsets[1 + MAX_INPUTS], const elementwise_call *call, int64_t i)
{
    for (int k = 0; k <= MAX_INPUTS; k++)
        offsets[k] = 0;
    for (int d = call->ndim - 1; d >= 0; d--) {
        int64_t outer = d > 0 ? i / call->shape[d] : 0;
        for (int k = 0; k <= MAX_INPUTS; k++)
            offsets[k] += (i - outer * call->shape[d]) * call->operands[k].strides[d];
        i = outer;
    }
}

#endif
