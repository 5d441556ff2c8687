/* Errors and call sites: what every other header builds on. */
#ifndef FERRY_STATUS_H
#define FERRY_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FERRY_API extern "C" __attribute__((visibility("default")))
#else
#define FERRY_API extern __attribute__((visibility("default")))
#endif

/* Names that end in an underscore serve the macros of these headers; programs do not use them. */
#define FERRY_PASTE_(a, b) a##b
#define FERRY_JOIN_(a, b) FERRY_PASTE_(a, b)
#define FERRY_SCOPED_(end, type) \
    __attribute__((cleanup(end), unused)) type FERRY_JOIN_(ferry_scope_, __COUNTER__)

/** The library never exits, aborts or prints unless it was asked to: it returns one of these. */
typedef enum {
    FERRY_OK = 0,
    FERRY_ERR_ARGUMENT = 1,      /**< the call, or an index that it was given, is wrong */
    FERRY_ERR_MEMORY = 2,        /**< the host or the device is out of memory */
    FERRY_ERR_DEVICE = 3,        /**< the device or its driver failed */
    FERRY_ERR_UNAVAILABLE = 4,   /**< this build, machine or backend lacks what the call needs */
    FERRY_ERR_IO = 5,            /**< a file could not be read or written */
    FERRY_ERR_FORMAT = 6,        /**< a file's contents are wrong */
    FERRY_ERR_NESTING = 7,       /**< an end or a pop does not match its begin or push */
    FERRY_ERR_FORBIDDEN = 8,     /**< a transfer broke a guard or an assertion */
    FERRY_ERR_NOT_CONVERGED = 9, /**< a solver stopped short of its tolerance */
    FERRY_ERR_MISMATCH = 10,     /**< two results that should agree do not */
} ferry_status;

/** The cause of this thread's latest failure, with the offending values; "" before the first.
 *  The text is safe to print, and valid until the thread's next failure. */
FERRY_API const char *ferry_last_error(void);

/** The library's version, such as "0.2.0". */
FERRY_API const char *ferry_version(void);

/** A line of the user's program. Each call that queues, allocates or waits is a macro that passes
 *  FERRY_SITE to a function of the same name ending in `_at`. Wrappers and bindings call that function
 *  with their own caller's site. Ferry copies the strings, which may be NULL. */
typedef struct {
    const char *file;
    const char *function;
    int line;
} ferry_site;

/** A site for an `_at` function. FERRY_SITE is the line that it stands on. */
static inline ferry_site ferry_site_of(const char *file, const char *function, int line)
{
    ferry_site site = {file, function, line};
    return site;
}
#define FERRY_SITE ferry_site_of(__FILE__, __func__, __LINE__)

/** For a binding that has no site to pass: the nearest caller outside Ferry and its Fortran module, by
 * unwinding the stack. It takes microseconds, and has a line only in code built with -g. The strings last
 * until exit. */
FERRY_API ferry_site ferry_caller_site(void);

/** For programs: if the call fails, print its line and the error to stderr and exit with status 1. */
#define FERRY_CHECK(...) ferry_check_(FERRY_SITE, (__VA_ARGS__))
FERRY_API __attribute__((noreturn)) void ferry_exit_at(ferry_site site);

static inline void ferry_check_(ferry_site site, ferry_status status)
{
    if (status != FERRY_OK)
        ferry_exit_at(site);
}

#endif
