/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11), and uniform and normal numbers from it.
 *
 * Maths libraries differ in the last bit of a logarithm or a sine. The series here use only operations that
 * IEEE 754 rounds exactly, so that normal numbers too are the same everywhere. */
#ifndef KERNELS_COMMON_PHILOX_H
#define KERNELS_COMMON_PHILOX_H

#include "common/element.h"

typedef struct {
    uint64_t first, second; /* words 0 and 1, and words 2 and 3, each with the earlier in its low half */
} philox_block;

/** The counter's words are those of `block` and then `sequence`, the key's those of `seed`, low half first.
 */
BODY philox_block philox(uint64_t seed, uint64_t sequence, uint64_t block)
{
    uint32_t a = (uint32_t)block, b = (uint32_t)(block >> 32), c = (uint32_t)sequence,
             d = (uint32_t)(sequence >> 32);
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t left = UINT64_C(0xD2511F53) * a, right = UINT64_C(0xCD9E8D57) * c;
        a = (uint32_t)(right >> 32) ^ b ^ ((uint32_t)seed + round * 0x9E3779B9U);
        b = (uint32_t)right;
        c = (uint32_t)(left >> 32) ^ d ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85U);
        d = (uint32_t)left;
    }
    philox_block out = {a | (uint64_t)b << 32, c | (uint64_t)d << 32};
    return out;
}

/** In [0, 1), from the top 53 bits. */
BODY double uniform_of(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

/** For a positive normal x = m 2^e with m near 1: e log 2 + 2 atanh((m - 1) / (m + 1)). */
BODY double exact_log(double x)
{
    int64_t exponent = (int64_t)(wide_real(x).integer - wide_real(0.70710678118654757).integer) >> 52;
    double m = wide_integer(wide_real(x).integer - ((uint64_t)exponent << 52)).real;
    double s = (m - 1) / (m + 1), q = s * s;
    double tail = 1.0 / 13 + q * (1.0 / 15 + q * (1.0 / 17 + q * (1.0 / 19 + q * (1.0 / 21))));
    double series =
        1 + q * (1.0 / 3 + q * (1.0 / 5 + q * (1.0 / 7 + q * (1.0 / 9 + q * (1.0 / 11 + q * tail)))));
    return (double)exponent * 0.69314718055994531 + 2 * s * series;
}

typedef struct {
    double first, second;
} real_pair;

/** The cosine and sine of `turns` whole turns, in [0, 1): Taylor's series about the nearest quarter. */
BODY real_pair exact_circle(double turns)
{
    int quarter = (int)(4 * turns + 0.5);
    double x = (turns - 0.25 * quarter) * 6.2831853071795865, q = x * x;
    double cosine = 1 - q * (1.0 / 132) * (1 - q * (1.0 / 182) * (1 - q * (1.0 / 240)));
    cosine = 1 - q * 0.5 *
                     (1 - q * (1.0 / 12) *
                              (1 - q * (1.0 / 30) * (1 - q * (1.0 / 56) * (1 - q * (1.0 / 90) * cosine))));
    double sine = 1 - q * (1.0 / 110) * (1 - q * (1.0 / 156) * (1 - q * (1.0 / 210)));
    sine =
        x * (1 - q * (1.0 / 6) * (1 - q * (1.0 / 20) * (1 - q * (1.0 / 42) * (1 - q * (1.0 / 72) * sine))));
    double sign = quarter & 2 ? -1 : 1;
    real_pair point = {sign * (quarter & 1 ? -sine : cosine), sign * (quarter & 1 ? cosine : sine)};
    return point;
}

/** Two independent normal numbers, by the Box-Muller transform. */
BODY real_pair normals_of(philox_block bits)
{
    double radius = sqrt(-2 * exact_log(1 - uniform_of(bits.first)));
    real_pair point = exact_circle(uniform_of(bits.second));
    real_pair normals = {radius * point.first, radius * point.second};
    return normals;
}

#endif
