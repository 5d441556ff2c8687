/* Ordering particles, and populations that change. Each array has a row for each particle; see
 * ferry_counted for a number of particles that only the device knows. Nothing here writes a ledger entry. */
#ifndef FERRY_PARTICLES_H
#define FERRY_PARTICLES_H

#include <ferry/array.h>

/** Sort one-dimensional keys in place, and the rows of each payload with them. Stable; -0.0 equals 0.0, and
 * NaNs come last. `order` (FERRY_I64, or NULL) gets the row that each row came from. `key_bits` is 0, or the
 * promise that integer keys lie in [0, 2^key_bits), which makes the sort faster. A key that breaks the
 * promise leaves everything unsorted, and is reported at the next wait. */
#define ferry_sort_by_key(...) ferry_sort_by_key_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_sort_by_key_at(ferry_site site, ferry_array *keys, ferry_array *order,
                                            ferry_array *const *payloads, int payload_count, int key_bits);

/** offsets[k] = the number of sorted integer keys below k, so that with cells + 1 offsets (FERRY_I64), cell k
 *  has the rows from offsets[k] up to offsets[k + 1]. */
#define ferry_cell_offsets(...) ferry_cell_offsets_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_cell_offsets_at(ferry_site site, ferry_array *offsets,
                                             const ferry_array *sorted_keys);

/** Group the rows by destination, stably and in place, and write offsets as ferry_cell_offsets does. With
 *  parts + 1 offsets, a destination outside [0, parts) moves nothing, and is reported at the next wait. */
#define ferry_partition(...) ferry_partition_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_partition_at(ferry_site site, ferry_array *offsets, ferry_array *destinations,
                                          ferry_array *const *payloads, int payload_count);

/** Move the rows of inputs[i] whose mask (FERRY_U8) is not 0 to the front of outputs[i], in order, and put
 * their number in `count` (one FERRY_I64). The other rows of an output keep their values. An output has at
 * least its input's rows, and may be that input; `count` may be the count of the mask and the inputs. */
#define ferry_compact_by_mask(...) ferry_compact_by_mask_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_compact_by_mask_at(ferry_site site, ferry_array *count,
                                                ferry_array *const *outputs, ferry_array *const *inputs,
                                                int array_count, const ferry_array *mask);

/** Put the live rows of inputs[i] after the first `count` rows of outputs[i], and add their number to
 * `count`. Rows that do not fit are dropped, and reported at the next wait. */
#define ferry_append(...) ferry_append_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_append_at(ferry_site site, ferry_array *count, ferry_array *const *outputs,
                                       ferry_array *const *inputs, int array_count);

/** Morton (Z-order) keys of the cells of a box, cut into 2^levels along each of 2 or 3 axes: up to 32 levels
 * in 2D and 21 in 3D. positions[d] holds the coordinates along axis d, and axis 0 is in the lowest bit.
 *  Positions are clipped to the box, and a NaN counts as its lower edge. The keys are of any integer type
 * with room for axes * levels bits, which is the key_bits to sort them with. */
#define ferry_morton_keys(...) ferry_morton_keys_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_morton_keys_at(ferry_site site, ferry_array *keys, ferry_array *const *positions,
                                            int axes, const double *lower, const double *upper, int levels);

#endif
