/* Reductions inside a kernel. Include <ferry/kernel.h>. */

/* A parameter such as FERRY_REDUCE(FERRY_MAX, double, fastest) is a reducer:
 *
 *     ferry_contribute(fastest, value)    an item may call it any number of times
 *     FERRY_REDUCER(double)               its type, for a helper's parameter
 */
#ifndef FERRY_KERNEL_REDUCE_H
#define FERRY_KERNEL_REDUCE_H

#include <ferry/each.h>
#include <ferry/reduction_kinds.h>
#include <ferry/status.h>

#ifdef __cplusplus
#define FERRY_REDUCER(type) decltype(ferry_reducer_of_(static_cast<type *>(nullptr)))
#define FERRY_CONTRIBUTE_(type) ferry_contribute
#else
#define FERRY_REDUCER(type)                                                       \
    __typeof__(*_Generic((type *)0 FERRY_DTYPES_(FERRY_REDUCER_CASE_, 0), default \
                         : (ferry_reducer_double_ *)0))
#define ferry_contribute(reducer, value) \
    _Generic((reducer)FERRY_DTYPES_(FERRY_CONTRIBUTE_CASE_, 0))(reducer, value)
#define FERRY_CONTRIBUTE_(type) ferry_contribute_##type##_
#define FERRY_CONTRIBUTE_CASE_(type, dtype, wide, unused) \
    , ferry_reducer_##type##_ : ferry_contribute_##type##_
#define FERRY_REDUCER_CASE_(type, dtype, wide, unused) , type * : (ferry_reducer_##type##_ *)0
#endif

/* The rest serves the macros above. Programs hold this layout, so it is a fixed part of the ABI. */

/* Item n contributes to lane n % FERRY_LANES_. The library sets up the lanes, and combines them. */
enum { FERRY_LANES_ = 256 };

/* The casts keep compilers from warning that an integer always equals itself. */
#define FERRY_IS_NAN_(value) ((double)(value) != (double)(value))
/* Of two values, `total` stays if it is a NaN, and a NaN that arrives replaces it. */
#define FERRY_EXTREME_(total, beats, value) \
    ((((total)beats(value)) | FERRY_IS_NAN_(total)) ? (total) : (value))
/* Whether `value` is a better candidate for FERRY_ARGMIN or FERRY_ARGMAX than `best`. */
#define FERRY_IS_BETTER_(reduction, value, best)                           \
    (((reduction) == FERRY_ARGMIN ? (value) < (best) : (value) > (best)) | \
     (FERRY_IS_NAN_(value) & !FERRY_IS_NAN_(best)))

#define FERRY_DEFINE_REDUCER_(type, dtype, wide, unused)                                           \
    typedef struct {                                                                               \
        wide *total_;    /* the lane's */                                                          \
        int64_t *where_; /* the item that gave the lane's extreme, or -1 */                        \
        int64_t item_;                                                                             \
        int reduction_;                                                                            \
    } ferry_reducer_##type##_;                                                                     \
    FERRY_KERNEL_INLINE_ void FERRY_CONTRIBUTE_(type)(ferry_reducer_##type##_ reducer, type given) \
    {                                                                                              \
        wide total = *reducer.total_, value = (wide)given;                                         \
        if (reducer.reduction_ == FERRY_SUM)                                                       \
            *reducer.total_ = FERRY_SUM_OF_##wide##_(total, value);                                \
        else if (reducer.reduction_ == FERRY_MIN)                                                  \
            *reducer.total_ = FERRY_EXTREME_(total, <, value);                                     \
        else if (reducer.reduction_ == FERRY_MAX)                                                  \
            *reducer.total_ = FERRY_EXTREME_(total, >, value);                                     \
        else if ((*reducer.where_ < 0) | FERRY_IS_BETTER_(reducer.reduction_, value, total)) {     \
            *reducer.total_ = value;                                                               \
            *reducer.where_ = reducer.item_;                                                       \
        }                                                                                          \
    }
FERRY_DTYPES_(FERRY_DEFINE_REDUCER_, 0)

#ifdef __cplusplus
#define FERRY_DECLARE_REDUCER_OF_(type, dtype, wide, unused) \
    ferry_reducer_##type##_ ferry_reducer_of_(type *);
FERRY_DTYPES_(FERRY_DECLARE_REDUCER_OF_, 0)
ferry_reducer_double_ ferry_reducer_of_(void *); /* for a type that an assertion refuses */
#endif

#endif
