/* Arrays with random shapes and strides, for property tests. */
#ifndef TESTS_SUPPORT_LAYOUTS_H
#define TESTS_SUPPORT_LAYOUTS_H

#include "support/fixtures.h"

typedef struct {
    int ndim;
    int64_t shape[8], size;
} dimensions;

dimensions dimensions_of(int ndim, const int64_t *shape);

/** A random shape of 0 to 4 dimensions: sometimes empty, and sometimes large enough for a kernel to split the
 *  work among several threads and spans (chunks of elements). */
dimensions random_dimensions(void);
int64_t random_length(void);

/** A packed array with these values in row-major order. */
ferry_array *packed_array(ferry_dtype dtype, dimensions of, const exact *values);

/** An array with these values in row-major order: packed, or a view that is offset, stepped, reversed and
 *  transposed at random. */
ferry_array *scattered(ferry_dtype dtype, dimensions of, const exact *values);

/** A view whose live rows are limited by a new count on the device (see ferry_counted). */
ferry_array *with_count(const ferry_array *array, int64_t count);

/** Every element equals its expected value, or both are NaN. */
#define ALL_VALUES(array, expected) expect_exact_values(__FILE__, __LINE__, array, expected)
void expect_exact_values(const char *file, int line, const ferry_array *array, const exact *expected);

/** Repeat a block, releasing what each round made. */
#define ROUNDS(round, count) for (int round = 0; round < (count); round++, release_all())

#endif
