/* Arguments and key encoding for the radix sorts. Each key maps to an unsigned code with the same ordering,
 * and the codes are sorted together with one value each: a payload element or the row number. */
#ifndef KERNELS_COMMON_SORT_H
#define KERNELS_COMMON_SORT_H

#include "common/fault.h"

/** The call's type is the keys'. Integer keys are rewritten in order, from their codes. Float keys are left
 * as they are, since codes do not tell -0.0 from 0.0 or one NaN from another; the caller moves them by
 * `order`. */
typedef struct {
    extent size;
    void *keys;
    uint64_t limit; /* 0, or an exclusive bound on the keys; if a key breaks it, nothing moves */
    int64_t *order; /* or NULL; order[i] = i for rows that are not live */
    void *payload;  /* or NULL; allowed only if `order` is NULL */
    ferry_dtype payload_type;
} sort_call;

BODY int code_bits(ferry_dtype type, uint64_t limit)
{
    int bits = 1;
    while (limit && bits < 64 && (limit - 1) >> bits)
        bits++;
    int width = 8 * (int)element_bytes(type);
    return limit && bits < width ? bits : width;
}

BODY uint64_t sign_bit(ferry_dtype type)
{
    return UINT64_C(1) << (8 * element_bytes(type) - 1);
}

/* The code of key `i`. Signed integers have their sign bit flipped. Negative floats have all bits flipped and
 * other floats the sign bit set, so that -0.0 equals 0.0. NaNs get the highest code. */
BODY uint64_t key_code(ferry_dtype type, const sort_call *call, int64_t i)
{
    if (call->limit)
        return load_integer(type, call->keys, i);
    uint64_t bits = load_integer(word_type(type), call->keys, i), sign = sign_bit(type), all = 2 * sign - 1;
    if (is_integer(type))
        return is_signed(type) ? bits ^ sign : bits;
    uint64_t infinity = type == FERRY_F32 ? 0x7F800000U : UINT64_C(0x7FF0000000000000);
    if ((bits & ~sign) > infinity)
        return all;
    return bits > sign ? ~bits & all : bits | sign;
}

BODY void store_key(ferry_dtype type, const sort_call *call, int64_t i, uint64_t code)
{
    if (is_integer(type))
        store_integer(type, call->keys, i, is_signed(type) && !call->limit ? code ^ sign_bit(type) : code);
}

#endif
