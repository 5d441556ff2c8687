/* Loading, storing and adding elements of any type, in kernel code that is shared by C and CUDA. */
#ifndef KERNELS_COMMON_ELEMENT_H
#define KERNELS_COMMON_ELEMENT_H

#include "common/dtype.h"

#include <math.h>

enum { MAX_DIMENSIONS = 8 };

BODY double load_real(ferry_dtype type, const void *data, int64_t i)
{
    return type == FERRY_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
}

/** Store, and return the value as it was stored. */
BODY double store_real(ferry_dtype type, void *data, int64_t i, double value)
{
    if (type == FERRY_F32)
        return ((float *)data)[i] = (float)value;
    return ((double *)data)[i] = value;
}

/** Negative integers are sign-extended, so as indices they are above every limit. */
BODY uint64_t load_integer(ferry_dtype type, const void *data, int64_t i)
{
    switch (type) {
    case FERRY_I32: return (uint64_t)((const int32_t *)data)[i];
    case FERRY_U32: return ((const uint32_t *)data)[i];
    case FERRY_U8: return ((const uint8_t *)data)[i];
    default: return ((const uint64_t *)data)[i];
    }
}

BODY void store_integer(ferry_dtype type, void *data, int64_t i, uint64_t value)
{
    if (element_bytes(type) == 1)
        ((uint8_t *)data)[i] = (uint8_t)value;
    else if (element_bytes(type) == 4)
        ((uint32_t *)data)[i] = (uint32_t)value;
    else
        ((uint64_t *)data)[i] = value;
}

/** A running sum: a double for floats, a wrapping 64-bit integer otherwise. All bits zero means zero in
 * both. */
typedef union {
    uint64_t integer;
    double real;
} accumulator;

BODY accumulator real_accumulator(double value)
{
    accumulator out;
    out.real = value;
    return out;
}

BODY accumulator integer_accumulator(uint64_t value)
{
    accumulator out;
    out.integer = value;
    return out;
}

BODY accumulator load_accumulator(ferry_dtype type, const void *data, int64_t i)
{
    return is_float(type) ? real_accumulator(load_real(type, data, i))
                          : integer_accumulator(load_integer(type, data, i));
}

BODY void store_accumulator(ferry_dtype type, void *data, int64_t i, accumulator value)
{
    if (is_float(type))
        store_real(type, data, i, value.real);
    else
        store_integer(type, data, i, value.integer);
}

BODY accumulator accumulator_add(ferry_dtype type, accumulator a, accumulator b)
{
    return is_float(type) ? real_accumulator(a.real + b.real) : integer_accumulator(a.integer + b.integer);
}

#endif
