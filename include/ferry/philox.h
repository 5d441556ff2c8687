/* Random numbers inside a kernel, from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11). */
/* Philox is a counter-based generator: it has no state, and scrambles a 128-bit counter under a 64-bit key.
 * Each of its ten rounds multiplies two of the four 32-bit words by constants, and combines the high halves
 * of the products with the other two words and the key, which grows by a constant in each round. So any
 * thread can compute any element.
 *
 * Maths libraries differ in the last bit of a logarithm or a sine. The series here use only operations that
 * IEEE 754 rounds exactly, so that without fused multiply-add normal numbers too are the same everywhere. */

/* Maths libraries differ in the last bit of a logarithm or a sine. The series here use only operations that
 * IEEE 754 rounds exactly, so that without fused multiply-add normal numbers too are the same everywhere. */
#ifndef FERRY_PHILOX_H
#define FERRY_PHILOX_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__CUDACC_RTC__)
#define FERRY_INLINE_ static __device__ __forceinline__
#elif defined(__CUDACC__)
#define FERRY_INLINE_ static __host__ __device__ __forceinline__
#else
#define FERRY_INLINE_ static inline __attribute__((always_inline))
#endif

typedef struct {
    uint64_t first, second; /* words 0 and 1, and words 2 and 3, each with the earlier in its low half */
} ferry_philox_block_;

/** One Philox block. The counter is `block` and then `sequence`, and the key is `seed`, each with its low
 * 32-bit word first. */
FERRY_INLINE_ ferry_philox_block_ ferry_philox_(uint64_t seed, uint64_t sequence, uint64_t block)
{
    uint32_t a = (uint32_t)block, b = (uint32_t)(block >> 32), c = (uint32_t)sequence,
             d = (uint32_t)(sequence >> 32);
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t left = (uint64_t)0xD2511F53 * a, right = (uint64_t)0xCD9E8D57 * c;
        a = (uint32_t)(right >> 32) ^ b ^ ((uint32_t)seed + round * 0x9E3779B9U);
        b = (uint32_t)right;
        c = (uint32_t)(left >> 32) ^ d ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85U);
        d = (uint32_t)left;
    }
    ferry_philox_block_ out = {a | (uint64_t)b << 32, c | (uint64_t)d << 32};
    return out;
}

/** A uniform number in [0, 1), from the top 53 bits. */
FERRY_INLINE_ double ferry_uniform_of_(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * (1.0 / 9007199254740992.0);
}

/** log x, for a positive normal x = m 2^e with m near 1: e log 2 + 2 atanh((m - 1) / (m + 1)). */
FERRY_INLINE_ double ferry_exact_log_(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int64_t exponent = (int64_t)(bits - 0x3FE6A09E667F3BCD) >> 52; /* minus the bits of sqrt(1/2) */
    bits -= (uint64_t)exponent << 52;
    double m;
    memcpy(&m, &bits, sizeof m);
    double s = (m - 1) / (m + 1), q = s * s;
    double tail = 1.0 / 13 + q * (1.0 / 15 + q * (1.0 / 17 + q * (1.0 / 19 + q * (1.0 / 21))));
    double series =
        1 + q * (1.0 / 3 + q * (1.0 / 5 + q * (1.0 / 7 + q * (1.0 / 9 + q * (1.0 / 11 + q * tail)))));
    return (double)exponent * 0.69314718055994531 + 2 * s * series;
}

typedef struct {
    double first, second;
} ferry_real_pair_;

/** The cosine and sine of `turns` whole turns, in [0, 1): Taylor's series about the nearest quarter. */
FERRY_INLINE_ ferry_real_pair_ ferry_exact_circle_(double turns)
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
    ferry_real_pair_ point = {sign * (quarter & 1 ? -sine : cosine), sign * (quarter & 1 ? cosine : sine)};
    return point;
}

/** Two independent normal numbers, by the Box-Muller transform. */
FERRY_INLINE_ ferry_real_pair_ ferry_normals_of_(ferry_philox_block_ bits)
{
    double radius = sqrt(-2 * ferry_exact_log_(1 - ferry_uniform_of_(bits.first)));
    ferry_real_pair_ point = ferry_exact_circle_(ferry_uniform_of_(bits.second));
    ferry_real_pair_ normals = {radius * point.first, radius * point.second};
    return normals;
}

/** Element `index` of what ferry_random puts into an f64 array with FERRY_UNIFORM: in [0, 1). */
FERRY_INLINE_ double ferry_uniform(uint64_t seed, uint64_t sequence, int64_t index)
{
    ferry_philox_block_ bits = ferry_philox_(seed, sequence, (uint64_t)index / 2);
    return ferry_uniform_of_(index & 1 ? bits.second : bits.first);
}

/** Like ferry_uniform, for FERRY_NORMAL: of mean 0 and variance 1. */
FERRY_INLINE_ double ferry_normal(uint64_t seed, uint64_t sequence, int64_t index)
{
    ferry_real_pair_ pair = ferry_normals_of_(ferry_philox_(seed, sequence, (uint64_t)index / 2));
    return index & 1 ? pair.second : pair.first;
}

#endif
