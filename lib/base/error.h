/* The macros with which every function of the library fails, passes a failure on, and cleans up. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/export.h"

#include <ferry/status.h>

/** Set this thread's error text. The arguments may include ferry_last_error(), to add context. */
void error_set(const char *format, ...) PRIVATE_EXPORT(error_set) __attribute__((format(printf, 1, 2), cold));

/** An expression that sets the error text and has the value `status`. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))
#define OUT_OF_MEMORY() FAIL(FERRY_ERR_MEMORY, "the host is out of memory")

#define REQUIRE_OR(status, condition, ...)    \
    do {                                      \
        if (!(condition))                     \
            return FAIL(status, __VA_ARGS__); \
    } while (0)
#define REQUIRE(condition, ...) REQUIRE_OR(FERRY_ERR_ARGUMENT, condition, __VA_ARGS__)
#define REQUIRE_MEMORY(pointer) REQUIRE_OR(FERRY_ERR_MEMORY, pointer, "the host is out of memory")

/** Refuse a NULL `out`, and clear `*out`, so that it is NULL after any failure. `what` is a literal. */
#define REQUIRE_OUTPUT(out, what)                           \
    do {                                                    \
        REQUIRE(out, "the place for the " what " is NULL"); \
        *(out) = NULL;                                      \
    } while (0)

/** Return the status of a call if it failed. */
#define TRY(...)                             \
    do {                                     \
        ferry_status tried_ = (__VA_ARGS__); \
        if (tried_ != FERRY_OK)              \
            return tried_;                   \
    } while (0)

/** Marks a variable whose address is passed to `function` when its block ends, so that TRY leaks nothing. */
#define SCOPED(function) __attribute__((cleanup(function)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
