/* Generates test data and exact expected values for every element type. Shares no code with the library. */
#include "support/values.h"

bool is_float(ferry_dtype dtype)
{
    return dtype == FERRY_F32 || dtype == FERRY_F64;
}

bool is_signed(ferry_dtype dtype)
{
    return dtype == FERRY_I32 || dtype == FERRY_I64;
}

size_t bytes_of(ferry_dtype dtype)
{
    return (const size_t[]){4, 8, 4, 8, 4, 8, 1}[dtype];
}

exact lowest_of(ferry_dtype dtype)
{
    return (const exact[]){-INFINITY, -INFINITY, INT32_MIN, INT64_MIN, 0, 0, 0}[dtype];
}

exact highest_of(ferry_dtype dtype)
{
    return (const exact[]){
        INFINITY, INFINITY, INT32_MAX, INT64_MAX, UINT32_MAX, UINT64_MAX, UINT8_MAX}[dtype];
}

exact element_at(ferry_dtype dtype, const void *data, int64_t i)
{
    switch (dtype) {
    case FERRY_F32: return ((const float *)data)[i];
    case FERRY_F64: return ((const double *)data)[i];
    case FERRY_I32: return ((const int32_t *)data)[i];
    case FERRY_I64: return ((const int64_t *)data)[i];
    case FERRY_U32: return ((const uint32_t *)data)[i];
    case FERRY_U64: return ((const uint64_t *)data)[i];
    default: return ((const uint8_t *)data)[i];
    }
}

/* The low 64 bits of an integer, in two's complement. */
static uint64_t bits_of(exact integer)
{
    return integer < 0 ? -(uint64_t)-integer : (uint64_t)integer;
}

static exact wrapped(ferry_dtype dtype, uint64_t bits)
{
    switch (dtype) {
    case FERRY_I32: return (int32_t)bits;
    case FERRY_I64: return (int64_t)bits;
    case FERRY_U32: return (uint32_t)bits;
    case FERRY_U64: return bits;
    default: return (uint8_t)bits;
    }
}

void set_element(ferry_dtype dtype, void *data, int64_t i, exact value)
{
    if (dtype == FERRY_F32)
        ((float *)data)[i] = (float)value;
    else if (dtype == FERRY_F64)
        ((double *)data)[i] = (double)value;
    else if (dtype == FERRY_U8)
        ((uint8_t *)data)[i] = (uint8_t)bits_of(value);
    else if (bytes_of(dtype) == 4)
        ((uint32_t *)data)[i] = (uint32_t)bits_of(value);
    else
        ((uint64_t *)data)[i] = bits_of(value);
}

exact as_stored(ferry_dtype dtype, exact value)
{
    if (is_float(dtype))
        return dtype == FERRY_F32 ? (float)value : (double)value;
    return wrapped(dtype, bits_of(value));
}

exact stored_sum(ferry_dtype dtype, exact a, exact b)
{
    return is_float(dtype) ? as_stored(dtype, (double)a + (double)b)
                           : wrapped(dtype, bits_of(a) + bits_of(b));
}

exact stored_product(ferry_dtype dtype, exact a, exact b)
{
    return is_float(dtype) ? as_stored(dtype, (double)a * (double)b)
                           : wrapped(dtype, bits_of(a) * bits_of(b));
}

exact *exact_zeros(int64_t count)
{
    return scratch((size_t)count * sizeof(exact));
}

static exact any_float(ferry_dtype dtype)
{
    int widest = dtype == FERRY_F32 ? FLT_MAX_EXP : DBL_MAX_EXP, reach = random_below(2) ? 8 : widest + 30;
    return as_stored(dtype, ldexp(random_real(), (int)random_below(2L * reach) - reach));
}

exact any_value(ferry_dtype dtype)
{
    bool has_sign = lowest_of(dtype) < 0;
    switch (random_below(8)) {
    case 0: return random_below(2) ? lowest_of(dtype) : highest_of(dtype);
    case 1:
    case 2: return (exact)(random_below(8) - 4L * has_sign) / (is_float(dtype) ? 2 : 1);
    default: break;
    }
    if (is_float(dtype))
        return any_float(dtype);
    int64_t width = 8 * (int64_t)bytes_of(dtype);
    uint64_t magnitude = random_bits() >> (64 - width + (random_below(2) ? random_below(width) : 0));
    return wrapped(dtype, has_sign && random_below(2) ? -magnitude : magnitude);
}

exact *any_values(ferry_dtype dtype, int64_t count)
{
    exact *values = exact_zeros(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = any_value(dtype);
    return values;
}

exact *summands(ferry_dtype dtype, int64_t count, int bits, int exponent)
{
    if (!is_float(dtype))
        return any_values(dtype, count);
    exact *values = exact_zeros(count);
    for (int64_t i = 0; i < count; i++)
        values[i] = as_stored(dtype, ldexp(trunc(ldexp(random_real(), bits)), exponent));
    return values;
}

int random_exponent(ferry_dtype dtype)
{
    int reach = dtype == FERRY_F32 ? 30 : 400;
    return (int)random_below(2L * reach) - reach;
}

exact add_summand(ferry_dtype dtype, exact sum, exact term)
{
    return is_float(dtype) ? sum + term : stored_sum(dtype, sum, term);
}
