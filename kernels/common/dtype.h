/* The table of element types, and the type sets and queries generated from it. To add a type, give it a name
 * in <ferry/array.h>, a row here, and its conversions in elementwise.h. Its entry in <ferry/each.h> gives it
 * to users' kernels and to Python. */
#ifndef KERNELS_COMMON_DTYPE_H
#define KERNELS_COMMON_DTYPE_H

#include "common/body.h"

#include <ferry/array.h>
#include <ferry/complex.h>

/** The values are NumPy's letters for the kinds. */
typedef enum { DTYPE_FLOAT = 'f', DTYPE_SIGNED = 'i', DTYPE_UNSIGNED = 'u', DTYPE_COMPLEX = 'c' } dtype_kind;

/* ROW(dtype, C type, name, kind, the unsigned type of its size, the type that its sums are kept in, ...).
 * Only the element-wise kernels know complex numbers. The others see each as two real parts, and so the
 * unsigned type in a complex row has the size of a part. */
// clang-format off
#define FLOAT_ROWS(ROW, ...) \
    ROW(FERRY_F32, float,    "f32", DTYPE_FLOAT,    FERRY_U32, FERRY_F64, __VA_ARGS__) \
    ROW(FERRY_F64, double,   "f64", DTYPE_FLOAT,    FERRY_U64, FERRY_F64, __VA_ARGS__)
#define SIGNED_ROWS(ROW, ...) \
    ROW(FERRY_I32, int32_t,  "i32", DTYPE_SIGNED,   FERRY_U32, FERRY_I64, __VA_ARGS__) \
    ROW(FERRY_I64, int64_t,  "i64", DTYPE_SIGNED,   FERRY_U64, FERRY_I64, __VA_ARGS__)
#define UNSIGNED_ROWS(ROW, ...) \
    ROW(FERRY_U32, uint32_t, "u32", DTYPE_UNSIGNED, FERRY_U32, FERRY_U64, __VA_ARGS__) \
    ROW(FERRY_U64, uint64_t, "u64", DTYPE_UNSIGNED, FERRY_U64, FERRY_U64, __VA_ARGS__) \
    ROW(FERRY_U8,  uint8_t,  "u8",  DTYPE_UNSIGNED, FERRY_U8,  FERRY_U64, __VA_ARGS__)
#define C64_ROW(ROW, ...)  ROW(FERRY_C64,  ferry_c64,  "c64",  DTYPE_COMPLEX, FERRY_U32, FERRY_C128, __VA_ARGS__)
#define C128_ROW(ROW, ...) ROW(FERRY_C128, ferry_c128, "c128", DTYPE_COMPLEX, FERRY_U64, FERRY_C128, __VA_ARGS__)
#define DTYPE_ROWS(ROW, ...) FLOAT_ROWS(ROW, __VA_ARGS__) SIGNED_ROWS(ROW, __VA_ARGS__) \
    UNSIGNED_ROWS(ROW, __VA_ARGS__) C64_ROW(ROW, __VA_ARGS__) C128_ROW(ROW, __VA_ARGS__)

/* The sets of types that kernels are generated for. Each calls X(dtype, C type, ...) for its members. */
#define SET_MEMBER(dtype, T, name, kind, word, sum, X, ...) X(dtype, T, __VA_ARGS__)
#define FLOATS(...)   FLOAT_ROWS(SET_MEMBER, __VA_ARGS__)
#define SIGNED(...)   SIGNED_ROWS(SET_MEMBER, __VA_ARGS__)
#define UNSIGNED(...) UNSIGNED_ROWS(SET_MEMBER, __VA_ARGS__)
#define INTEGERS(...) SIGNED(__VA_ARGS__) UNSIGNED(__VA_ARGS__)
#define NUMBERS(...)  FLOATS(__VA_ARGS__) INTEGERS(__VA_ARGS__)
#define ONLY_C64(...)  C64_ROW(SET_MEMBER, __VA_ARGS__)
#define ONLY_C128(...) C128_ROW(SET_MEMBER, __VA_ARGS__)
#define COMPLEXES(...) ONLY_C64(__VA_ARGS__) ONLY_C128(__VA_ARGS__)
#define ALL_TYPES(...) NUMBERS(__VA_ARGS__) COMPLEXES(__VA_ARGS__)
#define WORDS(...)    UNSIGNED(__VA_ARGS__) /* one of each size, for kernels that only move elements */

/* One column of the row of `type`, as links of a conditional expression. */
#define IF_BYTES(dtype, T, name, kind, word, sum, type) (type) == (dtype) ? (int64_t)sizeof(T) :
#define IF_NAME(dtype, T, name, kind, word, sum, type)  (type) == (dtype) ? (name) :
#define IF_KIND(dtype, T, name, kind, word, sum, type)  (type) == (dtype) ? (kind) :
#define IF_WORD(dtype, T, name, kind, word, sum, type)  (type) == (dtype) ? (word) :
#define IF_SUM(dtype, T, name, kind, word, sum, type)   (type) == (dtype) ? (sum) :
#define OR_IS(dtype, T, type) || (type) == (dtype)
#define PLUS_ONE(...) +1
// clang-format on

enum { DTYPE_COUNT = DTYPE_ROWS(PLUS_ONE, 0) };

/* The next five functions accept any value, even an invalid ferry_dtype. */

BODY bool is_float(ferry_dtype type)
{
    return false FLOATS(OR_IS, type);
}

BODY bool is_signed(ferry_dtype type)
{
    return false SIGNED(OR_IS, type);
}

BODY bool is_integer(ferry_dtype type)
{
    return false INTEGERS(OR_IS, type);
}

BODY bool is_complex(ferry_dtype type)
{
    return false COMPLEXES(OR_IS, type);
}

BODY const char *dtype_name(ferry_dtype type)
{
    return DTYPE_ROWS(IF_NAME, type) "?";
}

/* The remaining functions need a valid type. */

BODY dtype_kind dtype_kind_of(ferry_dtype type)
{
    return DTYPE_ROWS(IF_KIND, type) DTYPE_UNSIGNED;
}

BODY int64_t element_bytes(ferry_dtype type)
{
    return DTYPE_ROWS(IF_BYTES, type) 8;
}

/** The type of a complex number's real and imaginary parts. Any other type is its own part. */
BODY ferry_dtype part_type(ferry_dtype type)
{
    if (type == FERRY_C64)
        return FERRY_F32;
    return type == FERRY_C128 ? FERRY_F64 : type;
}

/** The complex type of a float's or a complex number's precision. */
BODY ferry_dtype complex_type(ferry_dtype type)
{
    return part_type(type) == FERRY_F32 ? FERRY_C64 : FERRY_C128;
}

/** The unsigned type of the size of part_type(type). */
BODY ferry_dtype word_type(ferry_dtype type)
{
    return DTYPE_ROWS(IF_WORD, type) FERRY_U64;
}

/** The accumulator type: the type in which elements of `type` are summed. */
BODY ferry_dtype accumulator_dtype(ferry_dtype type)
{
    return DTYPE_ROWS(IF_SUM, type) FERRY_U64;
}

#endif
