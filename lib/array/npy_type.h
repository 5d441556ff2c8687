/* The element types of .npy files: how NumPy spells them, and widening those that Ferry's arrays lack. */
#ifndef ARRAY_NPY_TYPE_H
#define ARRAY_NPY_TYPE_H

#include "array/array.h"

typedef struct {
    char kind; /* NumPy's letter: b, i, u, f or c */
    int bytes;
    bool is_swapped;
} npy_type;

/** Read a header's `descr`, given without its quotes. */
ferry_status npy_type_parse(npy_type *out, const char *spelling);

/** The type that such a file loads as. For int8, int16, uint16 and float16, that is the type of `like` if it
 * holds all their values, and else the 32-bit type of their kind. `like` may be NULL. */
ferry_dtype npy_type_loads_as(npy_type type, const ferry_array *like);

/** Turn one element of a file into one of `dtype`, which npy_type_loads_as gave. */
void npy_type_convert(void *out, ferry_dtype dtype, const unsigned char *element, npy_type type);

#endif
