/* A reproducible sum of floats, which does not depend on the order of its terms, for deposits that repeat bit
 * for bit. It is a binned, or pre-rounded, fixed-point accumulator. NVRTC reads this file too.
 *
 * The 2,098 bit positions of the doubles are cut into bins of 26, at fixed places. A term spans three
 * adjacent bins, and its part in each is an integer, which adds exactly. A sum keeps only the three highest
 * bins that any term has reached, so what it drops of a term is less than the last bit of the largest term.
 *
 * Bin b lives in word b % 3, with the tag b / 3 + 1 in the low bits. Adding two words keeps the one with the
 * higher tag, or adds them if the tags are equal. That is associative and commutative, and each word can be
 * updated on its own by a compare-and-swap. All bits zero is the empty sum. */

/* The 2,098 bit positions of the doubles are cut into bins of 26, at fixed places. A term spans three
 * adjacent bins, and its part in each is an integer, which adds exactly. A sum keeps only the three highest
 * bins that any term has reached, so what it drops of a term is less than the last bit of the largest term.
 *
 * Bin b lives in word b % 3, with the tag b / 3 + 1 in the low bits. Adding two words keeps the one with the
 * higher tag, or adds them if the tags are equal. That is associative and commutative, and each word can be
 * updated on its own by a compare-and-swap. All bits zero is the empty sum. */
#ifndef KERNELS_COMMON_BINS_H
#define KERNELS_COMMON_BINS_H

#include "common/body.h"

#include <math.h>
#include <string.h>

/* The 59 bits above the tag hold 2^32 parts. */
enum { BIN_WORDS = 3, BIN_BITS = 26, TAG_BITS = 5, TAG_MASK = (1 << TAG_BITS) - 1 };

/* In word 0 it marks an infinity, in word 1 a negative infinity, and in both a NaN. */
enum { TAG_NOT_FINITE = TAG_MASK };

/* Marks a word whose parts no longer fit. No bin has a tag as high. */
enum { TAG_OVERFLOW = TAG_NOT_FINITE - 1 };

/** What a term adds to one word of a sum. */
typedef struct {
    unsigned word;
    uint64_t bits;
} bin_part;

/** Part `n` of a term, of BIN_WORDS. */
BODY bin_part bins_part(double value, unsigned n)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    unsigned exponent = (unsigned)(bits >> 52 & 0x7FF), is_negative = (unsigned)(bits >> 63);
    uint64_t digits = bits & ((UINT64_C(1) << 52) - 1);
    if (exponent == 0x7FF) {
        bin_part mark = {n, n == is_negative || digits != 0 ? (uint64_t)TAG_NOT_FINITE : 0};
        return mark;
    }
    digits |= (uint64_t)(exponent > 0) << 52;
    unsigned lowest_bit = exponent - (exponent > 0), bin = lowest_bit / BIN_BITS + n,
             shift = lowest_bit % BIN_BITS;
    uint64_t size =
        (n == 0 ? digits << shift : digits >> (n * BIN_BITS - shift)) & ((UINT64_C(1) << BIN_BITS) - 1);
    bin_part part = {bin % BIN_WORDS, (is_negative ? 0 - size : size) << TAG_BITS | (bin / BIN_WORDS + 1)};
    return part;
}

/** The sum of two words. Their parts are signed, so the test for overflow is that of two's complement. */
BODY uint64_t bins_add(uint64_t a, uint64_t b)
{
    uint64_t tag_a = a & TAG_MASK, tag_b = b & TAG_MASK;
    if (tag_a != tag_b)
        return tag_a > tag_b ? a : b;
    uint64_t sum = a + b - tag_b;
    bool has_overflowed = ((a ^ sum) & (b ^ sum)) >> 63;
    return has_overflowed ? (uint64_t)TAG_OVERFLOW : sum;
}

BODY bool bins_have_overflowed(const uint64_t words[BIN_WORDS])
{
    bool has_overflowed = false;
    for (int word = 0; word < BIN_WORDS; word++)
        has_overflowed |= (words[word] & TAG_MASK) == TAG_OVERFLOW;
    return has_overflowed;
}

/** The sum as a double: Horner's rule over the three highest bins. Bit 0 of bin 0 is worth 2^-1074. */
BODY double bins_value(const uint64_t words[BIN_WORDS])
{
    bool up = (words[0] & TAG_MASK) == TAG_NOT_FINITE, down = (words[1] & TAG_MASK) == TAG_NOT_FINITE;
    if (up && down)
        return NAN;
    if (up || down)
        return up ? INFINITY : -INFINITY;
    int top = BIN_WORDS - 1;
    for (int word = 0; word < BIN_WORDS; word++)
        top = (int)max64(top, ((int)(words[word] & TAG_MASK) - 1) * BIN_WORDS + word);
    double sum = 0;
    for (int bin = top; bin > top - BIN_WORDS; bin--)
        sum = sum * (1 << BIN_BITS) + (double)((int64_t)words[bin % BIN_WORDS] >> TAG_BITS);
    return ldexp(sum, (top - BIN_WORDS + 1) * BIN_BITS - 1074);
}

#endif
