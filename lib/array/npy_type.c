/* Parsing NumPy's spellings of a type, and converting a file's elements. */
#include "array/npy_type.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each type with its one-letter codes and its names, in NumPy 1 or 2. As there, C's names have this machine's
 * sizes. */
static const struct {
    char kind;
    int bytes;
    const char *letters, *names[5];
} spellings[] = {
    {'b', 1, "?", {"bool", "bool_", "bool8"}},
    {'i', 1, "b", {"int8", "byte"}},
    {'i', 2, "h", {"int16", "short"}},
    {'i', 4, "i", {"int32", "intc"}},
    {'i', 8, "q", {"int64", "longlong"}},
    {'i', sizeof(long), "lnp", {"int", "int_", "int0", "intp", "long"}},
    {'u', 1, "B", {"uint8", "ubyte"}},
    {'u', 2, "H", {"uint16", "ushort"}},
    {'u', 4, "I", {"uint32", "uintc"}},
    {'u', 8, "Q", {"uint64", "ulonglong"}},
    {'u', sizeof(long), "LNP", {"uint", "uint0", "uintp", "ulong"}},
    {'f', 2, "e", {"float16", "half"}},
    {'f', 4, "f", {"float32", "single"}},
    {'f', 8, "d", {"float64", "double", "float", "float_"}},
    {'c', 8, "F", {"complex64", "csingle", "singlecomplex"}},
    {'c', 16, "D", {"complex128", "cdouble", "complex", "complex_", "cfloat"}},
};

/* `code` is a letter such as "d", a kind and a size such as "f8", or a name. */
static bool is_spelling(const char *code, size_t row)
{
    if (strlen(code) == 1)
        return strchr(spellings[row].letters, *code);
    char *end;
    if (*code == spellings[row].kind && strtol(code + 1, &end, 10) == spellings[row].bytes && !*end)
        return true;
    for (size_t i = 0; i < COUNT_OF(spellings[row].names) && spellings[row].names[i]; i++)
        if (strcmp(code, spellings[row].names[i]) == 0)
            return true;
    return false;
}

ferry_status npy_type_parse(npy_type *out, const char *spelling)
{
    const char other_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    bool has_order = *spelling && strchr("<>=|", *spelling);
    for (size_t row = 0; row < COUNT_OF(spellings); row++)
        if (is_spelling(spelling + has_order, row)) {
            *out = (npy_type){.kind = spellings[row].kind,
                              .bytes = spellings[row].bytes,
                              .is_swapped = *spelling == other_order};
            return FERRY_OK;
        }
    return FAIL(FERRY_ERR_FORMAT, "Ferry has no type like %s", spelling);
}

static bool holds_narrow_type(ferry_dtype dtype, npy_type type)
{
    if (is_integer(dtype))
        return type.kind != 'f' && element_bytes(dtype) >= 4 && (is_signed(dtype) || type.kind == 'u');
    return is_float(dtype);
}

ferry_dtype npy_type_loads_as(npy_type type, const ferry_array *like)
{
    if (type.kind == 'b')
        return FERRY_U8;
    for (ferry_dtype dtype = 0; (int)dtype < DTYPE_COUNT; dtype++)
        if ((char)dtype_kind_of(dtype) == type.kind && element_bytes(dtype) == type.bytes)
            return dtype;
    if (like && holds_narrow_type(like->dtype, type))
        return like->dtype;
    if (type.kind == 'f')
        return FERRY_F32;
    return type.kind == 'i' ? FERRY_I32 : FERRY_U32;
}

/* IEEE 754's binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction. */
static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = ldexp(1024 + fraction, exponent - 25);
    if (exponent == 0)
        magnitude = ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double narrow_value(const unsigned char *element, npy_type type)
{
    if (type.bytes == 1)
        return (int8_t)*element;
    uint16_t bits;
    memcpy(&bits, element, sizeof bits);
    if (type.kind == 'f')
        return half_value(bits);
    return type.kind == 'i' ? (int16_t)bits : bits;
}

void npy_type_convert(void *out, ferry_dtype dtype, const unsigned char *element, npy_type type)
{
    unsigned char native[sizeof(ferry_c128)] = {0};
    int part_bytes = type.kind == 'c' ? type.bytes / 2 : type.bytes;
    int flip = type.is_swapped ? part_bytes - 1 : 0; /* reverses each part */
    for (int k = 0; k < type.bytes; k++)
        native[k] = element[k ^ flip];
    if (type.kind == 'b')
        native[0] = native[0] != 0;
    if (type.bytes < element_bytes(dtype)) {
        uint64_t wide;
        (void)scalar_from_double(&wide, dtype, narrow_value(native, type)); /* the type holds every value */
        memcpy(native, &wide, sizeof wide);
    }
    memcpy(out, native, (size_t)element_bytes(dtype));
}
