/* The two formats of 16-bit reals, as bits. A double holds any of their values, and any product of two, so
 * an operation is done in doubles and rounded once. */
#ifndef FERRY_CUDA_HALF_FORMAT_H
#define FERRY_CUDA_HALF_FORMAT_H
#pragma GCC system_header

#include "denormals.h"
#include "half_fusion.h"
#include "operators.h"

#include <stdint.h>

#include <cstring>

namespace ferry_cuda_
{

/** To the nearest or else even value, toward zero, up, and down. */
enum class round_mode { rn, rz, ru, rd };

template <int FractionBits> struct narrow_format {
    enum : unsigned {
        SIGN = 0x8000,
        NOT_A_NUMBER = 0x7FFF,
        INFINITE = 0x7FFF >> FractionBits << FractionBits
    };
    enum : int { BIAS = INFINITE >> (FractionBits + 1) };

    static double power_of_two(int exponent)
    {
        return same_bits<double>(uint64_t(1023 + exponent) << 52);
    }

    __attribute__((const, noinline)) static double value(uint16_t bits)
    {
        unsigned magnitude = bits & ~SIGN, exponent = magnitude >> FractionBits;
        if (magnitude > INFINITE)
            return same_bits<double>(~0ULL >> 1);
        unsigned scale = exponent ? exponent - 1 : 0;
        double size =
            (magnitude - (scale << FractionBits)) * power_of_two(int(scale) + 1 - BIAS - FractionBits);
        if (magnitude == INFINITE)
            size = __builtin_inf();
        return bits & SIGN ? -size : size;
    }

    /* A bfloat16 is the upper half of a float, even if it is a NaN. */
    static float as_float(uint16_t bits)
    {
        return BIAS == 127 ? same_bits<float>(uint32_t(bits) << 16) : float(value(bits));
    }

    /* The significand loses its low bits, and more of them if the result is denormal. It is added to the
     * exponent, so that rounding up can carry into that. */
    __attribute__((const, noinline)) static uint16_t rounded(double x, round_mode mode = round_mode::rn)
    {
        const uint64_t bits = same_bits<uint64_t>(x), magnitude = bits << 1 >> 1, infinite = 0x7FFULL << 52;
        const unsigned sign = bits >> 48 & SIGN;
        if (magnitude > infinite)
            return NOT_A_NUMBER;
        if (magnitude == 0 || magnitude == infinite)
            return sign | (magnitude ? unsigned(INFINITE) : 0);
        const bool is_outward = mode == (sign ? round_mode::rd : round_mode::ru);
        int scale = int(magnitude >> 52) - 1023 + BIAS - 1, dropped = 52 - FractionBits;
        if (scale >= 2 * BIAS)
            return sign | (is_outward || mode == round_mode::rn ? unsigned(INFINITE) : INFINITE - 1);
        if (scale < 0) {
            dropped = dropped - scale < 63 ? dropped - scale : 63;
            scale = 0;
        }
        const uint64_t significand = bits << 12 >> 12 | 1ULL << 52, tie = 1ULL << (dropped - 1);
        const uint64_t kept = significand >> dropped, rest = significand & (2 * tie - 1);
        const bool grows = mode == round_mode::rn ? rest + kept % 2 > tie : is_outward && rest;
        return sign | ((scale << FractionBits) + kept + grows);
    }

    /* Only this conversion keeps a NaN's sign and first bits. */
    static uint16_t from_double(double x)
    {
        const uint64_t bits = same_bits<uint64_t>(x), quiet = bits | 1ULL << 51;
        return x == x ? rounded(x) : (bits >> 48 & SIGN) | INFINITE | quiet << 12 >> (64 - FractionBits);
    }
};

typedef narrow_format<10> half_format;
typedef narrow_format<7> bfloat16_format;

/** a + b. If that is inexact, its last bit is set, so that rounding it again gives what rounding once would.
 */
__attribute__((const)) inline double sum_rounded_to_odd(double a, double b)
{
    const double sum = a + b, of_b = sum - a, lost = (a - (sum - of_b)) + (b - of_b);
    const uint64_t bits = same_bits<uint64_t>(sum);
    if (bits % 2 || !(lost < 0 || lost > 0))
        return sum;
    return same_bits<double>((lost < 0) == (sum < 0) ? bits + 1 : bits - 1);
}

/** The operations that nvcc may fuse. Of two products, a sum fuses the first. */
template <class Format> struct fusable {
    static FERRY_CUDA_FUSING_ uint16_t product(uint16_t a, uint16_t b)
    {
        const double exact = Format::value(a) * Format::value(b);
        return note_product(Format::rounded(exact), exact);
    }

    static FERRY_CUDA_FUSING_ uint16_t negative(uint16_t a)
    {
        double exact;
        const uint16_t bits = Format::rounded(-Format::value(a));
        return find_product(a, exact) ? note_product(bits, -exact) : bits;
    }

    /** a + sign * b */
    static FERRY_CUDA_FUSING_ uint16_t sum(uint16_t a, double sign, uint16_t b)
    {
        double x = Format::value(a), y = Format::value(b);
        if (find_product(a, x) || find_product(b, y))
            return Format::rounded(sum_rounded_to_odd(x, sign * y));
        return Format::rounded(x + sign * y);
    }
};

/** As sum_rounded_to_odd, for an integer of 64 bits. */
template <class Integer> double rounded_to_odd(Integer n)
{
    return sizeof n < 8 ? n : sum_rounded_to_odd(double(n - (n & 0xFFFFFFFF)), double(n & 0xFFFFFFFF));
}

/** Between 0 and 1. A NaN gives 0. */
inline double within_unit(double x)
{
    if (x >= 1)
        return 1;
    return x > 0 ? x : 0;
}

/** -0 is less than 0, and a number goes before a NaN. */
inline double extreme(double a, double b, bool is_greatest)
{
    const bool is_less = a == b ? __builtin_signbit(a) : a < b;
    return a != a || (b == b && is_less == is_greatest) ? b : a;
}

} // namespace ferry_cuda_

#endif
