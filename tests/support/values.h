/* Test data from each element type's whole range, and expected values that lose no bit of it. */
#ifndef TESTS_SUPPORT_VALUES_H
#define TESTS_SUPPORT_VALUES_H

#include "support/harness.h"

enum { DTYPES = 7 };

bool is_float(ferry_dtype dtype);
bool is_signed(ferry_dtype dtype);
size_t bytes_of(ferry_dtype dtype);

/** The type's extremes: for a float, the infinities. */
exact lowest_of(ferry_dtype dtype);
exact highest_of(ferry_dtype dtype);

exact element_at(ferry_dtype dtype, const void *data, int64_t i);
void set_element(ferry_dtype dtype, void *data, int64_t i, exact value);

/** `value` as `dtype` stores it: rounded for a float, wrapped for an integer (which must be below 2^64). */
exact as_stored(ferry_dtype dtype, exact value);

/** One operation as the type does it: integers wrap, and floats round to the type. */
exact stored_sum(ferry_dtype dtype, exact a, exact b);
exact stored_product(ferry_dtype dtype, exact a, exact b);

/** Zeros, which last until the test ends. */
exact *exact_zeros(int64_t count);

/** Values of every magnitude and both signs, with the extremes and small repeats among them. Never NaN. */
exact any_value(ferry_dtype dtype);
exact *any_values(ferry_dtype dtype, int64_t count);

/** Values whose sum does not depend on the order of adding. Integers wrap, so they are any_values. Floats are
 *  whole numbers of up to `bits` bits, times 2^exponent: choose `bits` so that a double holds every sum. */
exact *summands(ferry_dtype dtype, int64_t count, int bits, int exponent);

/** An exponent for summands, from as much of a float type's range as keeps sums of products finite. */
int random_exponent(ferry_dtype dtype);

/** The sum of summands: integers wrap, and floats are not rounded. */
exact add_summand(ferry_dtype dtype, exact sum, exact term);

#endif
