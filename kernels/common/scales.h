/* The element-wise passes with which a solver measures the scales of its unknowns and equations.
 *
 * The size of equation i's terms is row i of |J| |x|, where J is the matrix or the Jacobian. An operator that
 * is only a callback has no rows to read. So it is probed: each unknown moves by a random multiple of its own
 * size, and the largest response of an equation over a few probes estimates that row. */
#ifndef KERNELS_COMMON_SCALES_H
#define KERNELS_COMMON_SCALES_H

#include "common/element.h"
#include "common/fault.h"

#include <float.h>

/** Each pass computes `out` from up to four vectors, a to d, and the scalars `factor` and `floor`. A vector
 * that is NULL reads as zeros. A pass whose name starts with IS gives 0 or 1, for counting. */
// clang-format off
#define SCALES_PASSES(X) \
    X(SCALES_LARGER)      /* max(|a|, (1 + factor) |b|) */ \
    X(SCALES_PRODUCT)     /* a b */ \
    X(SCALES_RATIO)       /* (a - b + floor) / c, or 0 where c is 0 */ \
    X(SCALES_PROBE)       /* a + factor (floor + |b|) times a random number that depends on `probe` */ \
    X(SCALES_LARGE_PROBE) /* a + factor times such a number where |b| > floor, and else a */ \
    X(SCALES_RESPONSE)    /* max(c, |a - b| / factor), where that is finite */ \
    X(SCALES_DIFFERENCE)  /* a - b - factor c */ \
    X(SCALES_GROW)        /* the unknown's scale a, raised if its equation's scale b is small beside c */ \
    X(SCALES_SHRINK)      /* the scale a, or 0 if it would still be raised */ \
    X(SCALES_ZERO)        /* the unknown a, or 0 if it is below factor b and its step c has not settled */ \
    X(SCALES_IF_SMALL)    /* factor a where |b| <= floor, and else c */ \
    X(SCALES_IS_NEAR_ZERO)      /* b, or |a| is 0 or far below the element that lies `distance` before or after it */ \
    X(SCALES_IS_EQUAL)    /* a == factor */ \
    X(SCALES_IS_FINITE)   /* whether a - b is finite */ \
    X(SCALES_IS_ABOVE)    /* |a - b| > factor (|c| + |d|) + floor, or NaN */ \
    X(SCALES_IS_SMALL)    /* 0 < |a| <= floor */ \
    X(SCALES_IS_COUPLED)   /* |d| <= floor, and |a - b| > factor |c| */ \
    X(SCALES_IS_CHANGED)    /* a != d, and |a - b| > factor (c + |d|) */
// clang-format on
#define SCALES_PASS_ID(id) id,
typedef enum { SCALES_PASSES(SCALES_PASS_ID) } scales_pass;

typedef struct {
    extent size;
    scales_pass pass;
    int probe;
    int64_t distance;
    double factor, floor;
    void *out;
    const void *a, *b, *c, *d;
} scales_call;

/** How many probes estimate an equation's scale. The terms of a row cancel to a fraction e in one probe with
 * a probability of about e, and so in all of them with e^3. */
enum { SCALE_PROBES = 3 };

/** Unknowns count as small below this part of their root mean square. */
#define SMALL_UNKNOWN 1e-3

/** Rows count as small below this part of their mean size. */
#define SMALL_ROW 1e-6

/** A test over the rows or the unknowns overlooks up to one in this many. */
enum { MINORITY = 10 };

/** An equation whose terms are this many times smaller than its residual cannot show which way to go. */
enum { RESIDUAL_OVER_SCALE = 16 };

/* A number of either sign whose size is from 1/2 to 1, by a multiplicative hash. */
BODY double probe_weight(int probe, int64_t item)
{
    uint32_t bits = (uint32_t)item * SCALE_PROBES + (uint32_t)probe + 1;
    bits *= 0x9e3779b1U;
    bits = (bits ^ bits >> 15) * 0x9e3779b1U;
    bits = (bits ^ bits >> 13) * 0x9e3779b1U;
    double centred = (int32_t)(bits ^ bits >> 16) * 0x1p-32;
    return centred + copysign(0.5, centred);
}

/* Unlike fmax and fmin, these vectorise. */
BODY double larger_of(double a, double b)
{
    return a > b ? a : b;
}

BODY double smaller_of(double a, double b)
{
    return a < b ? a : b;
}

/* A probe never takes an unknown across zero, where the domain of a root or a logarithm ends. Nor does one
 * that is up to four times as long. */
BODY double probed_value(double x, double move)
{
    if (fabs(move) < fabs(x) / 4)
        return x + move;
    return x < 0 ? x - fabs(move) : x + fabs(move);
}

/* `most` is the largest factor by which the scale may rise, and `least` the scale that follows zero. */
BODY double grown_scale(double scale, double equation_scale, double residual, double most, double least)
{
    if (equation_scale * RESIDUAL_OVER_SCALE >= fabs(residual))
        return scale;
    if (scale == 0)
        return least;
    double wanted = 4 * fabs(residual) / RESIDUAL_OVER_SCALE;
    return scale * (equation_scale * most > wanted ? wanted / equation_scale : most);
}

BODY bool is_near_zero(ferry_dtype type, const scales_call *call, int64_t item, double value)
{
    double before = item >= call->distance ? load_real(type, call->a, item - call->distance) : 0;
    double after =
        item + call->distance < call->size.rows ? load_real(type, call->a, item + call->distance) : 0;
    return value == 0 || 3 * fabs(value) < larger_of(fabs(before), fabs(after));
}

BODY double scales_value(scales_pass pass, ferry_dtype type, const scales_call *call, int64_t item, double a,
                         double b, double c, double d)
{
    double weight = probe_weight(call->probe, item), move = call->factor * (call->floor + fabs(b)) * weight;
    double largest = type == FERRY_F32 ? (double)FLT_MAX : DBL_MAX;
    switch (pass) {
    case SCALES_LARGER: return larger_of(fabs(a), fabs(b) * (1 + call->factor));
    case SCALES_PRODUCT: return a * b;
    case SCALES_RATIO: return c != 0 ? (a - b + call->floor) / c : 0;
    case SCALES_PROBE: return call->a ? probed_value(a, move) : move;
    case SCALES_LARGE_PROBE:
        if (fabs(b) <= call->floor)
            return a;
        return call->a ? probed_value(a, call->factor * weight) : call->factor * weight;
    case SCALES_IF_SMALL: return fabs(b) <= call->floor ? call->factor * a : c;
    case SCALES_RESPONSE:
        return fabs(a - b) <= DBL_MAX ? smaller_of(larger_of(c, fabs(a - b) * (1 / call->factor)), largest)
                                      : c;
    case SCALES_DIFFERENCE: return a - b - call->factor * c;
    case SCALES_GROW: return grown_scale(a, b, c, call->factor, call->floor);
    case SCALES_SHRINK: return b * RESIDUAL_OVER_SCALE >= fabs(c) ? a : 0;
    case SCALES_ZERO: return fabs(a) <= call->factor * b && fabs(c) > 1e-3 * fabs(a) ? 0 : a;
    case SCALES_IS_NEAR_ZERO: return b != 0 || is_near_zero(type, call, item, a);
    case SCALES_IS_EQUAL: return a == call->factor;
    case SCALES_IS_FINITE: return fabs(a - b) <= DBL_MAX;
    case SCALES_IS_ABOVE: return !(fabs(a - b) <= call->factor * (fabs(c) + fabs(d)) + call->floor);
    case SCALES_IS_SMALL: return a != 0 && fabs(a) <= call->floor;
    case SCALES_IS_COUPLED: return fabs(d) <= call->floor && fabs(a - b) > call->factor * fabs(c);
    case SCALES_IS_CHANGED: return a != d && !(fabs(a - b) <= call->factor * (c + fabs(d)));
    }
    return 0;
}

BODY double load_or_zero(ferry_dtype type, const void *data, int64_t i)
{
    return data ? load_real(type, data, i) : 0;
}

/** A GPU runs it as an item kernel. */
BODY void scales_item(ferry_dtype type, const scales_call *call, fault_sink faults, int64_t item)
{
    (void)faults;
    store_real(type, call->out, item,
               scales_value(call->pass, type, call, item, load_or_zero(type, call->a, item),
                            load_or_zero(type, call->b, item), load_or_zero(type, call->c, item),
                            load_or_zero(type, call->d, item)));
}

#endif
