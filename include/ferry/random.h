/* Random numbers from Philox4x32-10, the same bits on every backend and thread count. There is no state:
 * a seed, a sequence and an element's row-major position decide its value. */
#ifndef FERRY_RANDOM_H
#define FERRY_RANDOM_H

#include <ferry/array.h>

typedef enum {
    FERRY_UNIFORM = 1, /**< floats in [0, 1); for integers, every value of the type alike */
    FERRY_NORMAL = 2,  /**< floats of mean 0 and variance 1 */
} ferry_distribution;

/** Fill `out`. Give each use a different `sequence`: the step's number, say. `step` is NULL, or one FERRY_I64
 * on the device that is added to the sequence, so that a graph draws new numbers at each replay. */
#define ferry_random(...) ferry_random_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_random_at(ferry_site site, ferry_array *out, ferry_distribution distribution,
                                       uint64_t seed, uint64_t sequence, const ferry_array *step);

#endif
