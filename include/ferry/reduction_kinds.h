/* The kinds of reduction, which <ferry/reduction.h> and a kernel's FERRY_REDUCE share. */
#ifndef FERRY_REDUCTION_KINDS_H
#define FERRY_REDUCTION_KINDS_H

/** No ferry_function has these values, so FERRY_MAX in place of FERRY_MAXIMUM is refused. */
typedef enum {
    FERRY_SUM = 1001,    /**< 0 if there are no elements */
    FERRY_MIN = 1002,    /**< NaN if any element is; if empty, infinity or the type's largest value */
    FERRY_MAX = 1003,    /**< NaN if any element is; if empty, minus infinity or the type's smallest value */
    FERRY_NORM = 1004,   /**< Euclidean, of floats; right also where the squares overflow or underflow */
    FERRY_ARGMIN = 1005, /**< the index of the first NaN, or else of the first minimum; -1 if empty */
    FERRY_ARGMAX = 1006, /**< the same for the maximum */
} ferry_reduction;

#endif
