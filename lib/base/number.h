/* Numbers as people read and type them. Nothing here depends on the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/error.h"

/** A short string by value, to use as in printf("%s", label_bytes(n).string). */
typedef struct {
    char string[32];
} label;

label label_bytes(uint64_t bytes); /* "8 B", "1.50 MiB" */
label label_duration(uint64_t ns); /* "830 ns", "12.3 ms" */
label label_percent(double share); /* "45.1%" */

/** A number with this many significant digits, and a point in any locale. */
label label_number(double value, int digits);

/** The "s" of a plural. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/** Read a decimal number, which must be finite and not negative. */
ferry_status parse_number(double *out, const char *string);

/** Read a whole number, or with `units` also a size such as "64KiB" or "2G". */
ferry_status parse_amount(uint64_t *out, const char *string, bool units);

static inline uint64_t min_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
