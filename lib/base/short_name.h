/* Short names for kernels, whose C++ names are often longer than a screen, and differ only deep inside. */
#ifndef BASE_SHORT_NAME_H
#define BASE_SHORT_NAME_H

#include "base/export.h"

typedef struct {
    char string[128];
} short_label;

/** The function's own name, led by the lambda or the functor that it was instantiated for, if there is one:
 * "advect lambda 2 [parallel_for]". It takes a demangled name, or what a compiler gives as
 * __PRETTY_FUNCTION__. Text that is neither, such as a label, is only cut to fit. */
short_label short_name(const char *whole) PRIVATE_EXPORT(short_name);

/** The same, followed by the first word in which `whole` differs from `other`, which has the same short name.
 */
short_label short_name_apart(const char *whole, const char *other);

#endif
