/* Comparing arrays on the host, within tolerances. */
#ifndef ARRAY_COMPARE_H
#define ARRAY_COMPARE_H

#include "array/array.h"

/** An array's values, packed, in the host's memory. */
typedef struct {
    ferry_array layout; /* the type and the shape */
    void *data;
} host_values;

/** Download all rows, as the profiler: no guard or counter sees it. */
ferry_status host_values_take(host_values *out, ferry_site site, const ferry_array *array);
void host_values_free(host_values *values);

typedef struct {
    ferry_difference where;
    double excess;         /* the distance over the tolerance, or without one the distance */
    char description[400]; /* "x[3,4] is 1, not 2" */
} difference;

typedef struct {
    double rtol, atol;
    int64_t differing;
    difference first, worst;
} comparison;

/** Refuse a tolerance that is negative or not finite. */
ferry_status check_tolerances(double rtol, double atol);

ferry_status comparison_start(comparison *out, double rtol, double atol);

/** Add the differences between two arrays of one type and shape. Integers must be equal. */
void compare_values(comparison *found, const char *name, const host_values *values,
                    const host_values *reference);

void comparison_print(text *out, const comparison *found);

#endif
