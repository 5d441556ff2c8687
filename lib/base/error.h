/* The one way to fail and the one way to clean up. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <ferry/status.h>

/** Set this thread's error text. The arguments may include ferry_last_error(), to add context. */
void error_set(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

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

#define TRY(...)                             \
    do {                                     \
        ferry_status tried_ = (__VA_ARGS__); \
        if (tried_ != FERRY_OK)              \
            return tried_;                   \
    } while (0)

/** Marks a variable whose address is passed to `function` when its block ends, so that TRY leaks nothing. */
#define SCOPED(function) __attribute__((cleanup(function)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/** Copy a user's options, which start with their size, into a zeroed struct of the size that this library
 *  knows. NULL gives the defaults. */
ferry_status versioned_struct_read(void *known, size_t known_size, const void *given);

/** Copy a result into a user's struct, which starts with its size, as far as that reaches. */
ferry_status versioned_struct_write(void *given, const void *known, size_t known_size);

#endif
