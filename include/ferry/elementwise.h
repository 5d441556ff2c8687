/* Element-wise operations. Each is queued on its output's context, leaves its result on the device and writes
 * no ledger entry: a scalar is passed as a kernel argument. */

/* Inputs are broadcast to the output's shape as in NumPy, and may overlap the output in any way. Integer
 * arithmetic wraps. Complex numbers take the functions that need no order, except for erf, atan2 and hypot.
 */
#ifndef FERRY_ELEMENTWISE_H
#define FERRY_ELEMENTWISE_H

#include <ferry/array.h>

typedef enum {
    /* Of two inputs, of any one type. */
    FERRY_ADD = 1,
    FERRY_SUBTRACT = 2,
    FERRY_MULTIPLY = 3,
    FERRY_DIVIDE = 4,  /**< integers: rounds toward zero, and x / 0 is 0 */
    FERRY_MODULO = 5,  /**< has the divisor's sign and is never equal to it; integers: x mod 0 is 0 */
    FERRY_MINIMUM = 6, /**< NaN if either is */
    FERRY_MAXIMUM = 7,
    /* Comparisons, whose output is FERRY_U8: 1 or 0. */
    FERRY_EQUAL = 8,
    FERRY_NOT_EQUAL = 9,
    FERRY_LESS = 10,
    FERRY_LESS_EQUAL = 11,
    FERRY_GREATER = 12,
    FERRY_GREATER_EQUAL = 13,
    /* Of two integers, bit by bit: they combine masks. */
    FERRY_AND = 14,
    FERRY_OR = 15,
    FERRY_XOR = 16,
    FERRY_POWER = 17, /**< of any one type. Integers: a negative power rounds toward zero. */
    /* Of two floats. */
    FERRY_ATAN2 = 18,
    FERRY_HYPOT = 19,
    /* Of one input, of any type. */
    FERRY_NEGATE = 20,
    FERRY_ABS = 21, /**< of a complex number: a float of its precision */
    FERRY_NOT = 22, /**< output FERRY_U8: 1 where the input is 0 */
    /* Of one float. */
    FERRY_IS_FINITE = 23, /**< output FERRY_U8 */
    FERRY_FLOOR = 24,
    FERRY_CEIL = 25,
    FERRY_ROUND = 26, /**< halves go to the even neighbour */
    FERRY_SQRT = 27,
    FERRY_EXP = 28,
    FERRY_LOG = 29,
    FERRY_SIN = 30,
    FERRY_COS = 31,
    FERRY_TAN = 32,
    FERRY_ASIN = 33,
    FERRY_ACOS = 34,
    FERRY_ATAN = 35,
    FERRY_TANH = 36,
    FERRY_ERF = 37,
    /* Of one input, of any type. */
    FERRY_CONJUGATE = 38,
    FERRY_SIGN = 39, /**< -1, 0, 1 or NaN; of a complex number, z / |z| */
    /* Of one float. The first three give FERRY_U8. */
    FERRY_IS_NAN = 40,
    FERRY_IS_INFINITE = 41,
    FERRY_SIGN_BIT = 42,
    FERRY_TRUNC = 43,
    FERRY_EXPM1 = 44,
    FERRY_LOG1P = 45,
    FERRY_LOG2 = 46,
    FERRY_LOG10 = 47,
    FERRY_SINH = 48,
    FERRY_COSH = 49,
    FERRY_ASINH = 50,
    FERRY_ACOSH = 51,
    FERRY_ATANH = 52,
    /* Of two floats. */
    FERRY_COPY_SIGN = 53,
    FERRY_NEXT_AFTER = 54,
    FERRY_LOG_ADD_EXP = 55, /**< log(exp(a) + exp(b)) */
    /* Of two real inputs: Python's // and %. Integers: both are 0 for a divisor of 0. */
    FERRY_FLOOR_DIVIDE = 56,
    FERRY_REMAINDER = 57, /**< unlike FERRY_MODULO, it may round to the divisor */
    /* Of two integers. A negative count acts as a very large one, which shifts every bit out. */
    FERRY_SHIFT_LEFT = 58,
    FERRY_SHIFT_RIGHT = 59,
} ferry_function;

/** out = value */
#define ferry_fill(...) ferry_fill_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_fill_at(ferry_site site, ferry_array *out, double value);

/** out = start + step * i, for the elements in row-major order. */
#define ferry_iota(...) ferry_iota_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_iota_at(ferry_site site, ferry_array *out, double start, double step);

/** out = a + b */
#define ferry_add(...) ferry_add_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_add_at(ferry_site site, ferry_array *out, const ferry_array *a,
                                    const ferry_array *b);

/** y = y + alpha * x */
#define ferry_axpy(...) ferry_axpy_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_axpy_at(ferry_site site, ferry_array *y, double alpha, const ferry_array *x);

/** The same with an array for alpha, such as a time step of one element that is computed on the device. */
#define ferry_axpy_array(...) ferry_axpy_array_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_axpy_array_at(ferry_site site, ferry_array *y, const ferry_array *alpha,
                                           const ferry_array *x);

/** out = function(a) */
#define ferry_unary(...) ferry_unary_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_unary_at(ferry_site site, ferry_array *out, ferry_function function,
                                      const ferry_array *a);

/** out = function(a, b), for two arrays, an array and a scalar, or a scalar and an array. */
#define ferry_binary(...) ferry_binary_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_binary_at(ferry_site site, ferry_array *out, ferry_function function,
                                       const ferry_array *a, const ferry_array *b);
#define ferry_binary_scalar(...) ferry_binary_scalar_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_binary_scalar_at(ferry_site site, ferry_array *out, ferry_function function,
                                              const ferry_array *a, double b);
#define ferry_scalar_binary(...) ferry_scalar_binary_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_scalar_binary_at(ferry_site site, ferry_array *out, ferry_function function,
                                              double a, const ferry_array *b);

/** out = mask ? a : b, where `mask` is FERRY_U8. */
#define ferry_where(...) ferry_where_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_where_at(ferry_site site, ferry_array *out, const ferry_array *mask,
                                      const ferry_array *a, const ferry_array *b);

/** out = a, in the output's type. A float becomes an integer by rounding toward zero and clipping to the
 *  type's range, with 0 for NaN. An integer that does not fit a narrower one wraps. A complex number does not
 *  become a real one: take ferry_real_part. */
#define ferry_convert(...) ferry_convert_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_convert_at(ferry_site site, ferry_array *out, const ferry_array *a);

#endif
