/* Builders of synthetic profile files, so that a test of the report or the diff chooses every figure. */
#ifndef TESTS_SUPPORT_PROFILES_H
#define TESTS_SUPPORT_PROFILES_H

#include "support/fixtures.h"

/** A region's row. `path` is "step/push"; a name that starts with "ferry." gives the tag. Times are in
 *  milliseconds, and `more` is further keys or "". */
const char *region_json(const char *path, long calls, double total, double self, const char *more);

/** The keys of a row's device time. */
const char *device_json(double milliseconds, long launches);

const char *transfer_json(const char *kind, const char *path, long count, long bytes, int line,
                          const char *more);

/** Write a profile; `head` is further keys or "", and the two lists end with NULL. */
void write_profile(const char *file, const char *head, const char *const *regions,
                   const char *const *transfers);

#define ROWS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_ROWS ((const char *const[]){NULL})

#endif
