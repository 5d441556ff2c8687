/* Indexed operations: gather, scatter-add and segment sums. A row is everything at one index of axis 0;
 * indices and keys are one-dimensional, of any integer type. */

/* An index out of range never touches memory: its row is skipped, and the next wait or blocking download on
 * the context returns FERRY_ERR_ARGUMENT, naming the index, the operation and its line. */
#ifndef FERRY_INDEXING_H
#define FERRY_INDEXING_H

#include <ferry/array.h>

/** out[i] = source[indices[i]] */
#define ferry_gather(...) ferry_gather_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_gather_at(ferry_site site, ferry_array *out, const ferry_array *source,
                                       const ferry_array *indices);

/** out[indices[i]] = values[i]. Where an index repeats, each element gets one of its values. */
#define ferry_scatter(...) ferry_scatter_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_scatter_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                        const ferry_array *indices);

/** out[indices[i]] += values[i]. Floats are added in double precision, in an order that can change from run
 * to run on a GPU, and with the number of threads on the host. */
#define ferry_scatter_add(...) ferry_scatter_add_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_scatter_add_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                            const ferry_array *indices);

/** Overwrite out[k] with the sum of values[i] where keys[i] == k. Keys out of range are dropped, and are no
 *  error. The order of adding is as in ferry_scatter_add; sorted keys are faster. */
#define ferry_segment_sum(...) ferry_segment_sum_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_segment_sum_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                            const ferry_array *keys);

/** Keys, sorted once for many sums, which then need no atomics and repeat bit for bit. */
typedef struct ferry_segment_plan ferry_segment_plan;

/** Plan for the present values of `keys`, and outputs of `segments` rows. */
#define ferry_segment_plan_create(...) ferry_segment_plan_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_segment_plan_create_at(ferry_site site, ferry_segment_plan **out,
                                                    const ferry_array *keys, int64_t segments);

/** Plan again, for as many keys as before, without allocating. */
#define ferry_segment_plan_update(...) ferry_segment_plan_update_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_segment_plan_update_at(ferry_site site, ferry_segment_plan *plan,
                                                    const ferry_array *keys);

/** NULL is allowed. */
FERRY_API void ferry_segment_plan_free(ferry_segment_plan *plan);

/** ferry_segment_sum over the keys that were planned. The rows that count are those that were live at
 * planning. */
#define ferry_segment_sum_planned(...) ferry_segment_sum_planned_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_segment_sum_planned_at(ferry_site site, ferry_array *out,
                                                    const ferry_array *values,
                                                    const ferry_segment_plan *plan);

#endif
