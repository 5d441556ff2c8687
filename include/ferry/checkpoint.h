/* Checkpoints: an array as a NumPy .npy file. Each call is one ledger entry, which guards and budgets see. */
#ifndef FERRY_CHECKPOINT_H
#define FERRY_CHECKPOINT_H

#include <ferry/array.h>

/** Download all of an array's rows, as ferry_to_host does, and write them to `path`. The file is written
 * whole or not at all: after a failure or a crash, an earlier file of that name is as it was.
 * FERRY_ERR_IO if that file is read-only, or is neither empty nor a .npy file. */
#define ferry_save(...) ferry_save_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_save_at(ferry_site site, const char *path, const ferry_array *array);

/** A new array with the file's type, shape and values. The file may be in either byte order, and in Fortran's
 * order. Bools load as u8, int8 and int16 as i32, uint16 as u32, and float16 as f32. */
#define ferry_load(...) ferry_load_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_load_at(ferry_site site, ferry_array **out, ferry_context *ctx,
                                     const char *path);

/** The same into an array that exists, such as one that a graph uses. FERRY_ERR_MISMATCH if the file has
 * another type or shape, but int8, int16, uint16 and float16 go into any real type that holds all their
 * values. If the file is refused, the array is unchanged. */
#define ferry_load_into(...) ferry_load_into_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_load_into_at(ferry_site site, ferry_array *array, const char *path);

#endif
