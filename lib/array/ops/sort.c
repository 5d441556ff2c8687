/* Sorting by key, partitioning and cell offsets. The sort kernel usually yields a permutation, by which each
 * payload is then gathered. */
#include "array/ops/sort.h"

#include "array/packing.h"

#include <ferry/particles.h>

ferry_status gather_rows(operation *op, const ferry_array *out, const ferry_array *source,
                         const ferry_array *indices)
{
    gather_call gather = {.size = extent_in_parts(out),
                          .out = out->data,
                          .source = source->data,
                          .indexed_size = array_extent(source),
                          .indices = {.data = indices->data, .type = indices->dtype}};
    kernel_call call = {.kernel = KERNEL_GATHER, .type = word_type(out->dtype), .gather = gather};
    return array_size(out) > 0 ? operation_launch(op, &call) : FERRY_OK;
}

static ferry_status reorder(operation *op, const ferry_array *payload, const ferry_array *order,
                            const ferry_array *keys)
{
    WORKSPACE_SCOPE(op->ctx);
    ferry_array live = array_counted_like(payload, keys), source, moved;
    TRY(operation_input(op, &source, &live));
    TRY(operation_temporary_like(op, &moved, live.dtype, &live));
    TRY(gather_rows(op, &moved, &source, order));
    return elementwise_convert(op, &live, &moved);
}

/* A single payload with one element per row is carried through the sort, which is faster than a random-access
 * gather afterwards. */
ferry_status sort_rows(operation *op, const ferry_array *keys, uint64_t limit, const ferry_array *order,
                       ferry_array *const *payloads, int payload_count)
{
    if (array_size(keys) == 0)
        return FERRY_OK;
    bool moves_keys = is_float(keys->dtype);
    bool carries = !order && !moves_keys && payload_count == 1 && array_is_packed(payloads[0]) &&
                   !is_complex(payloads[0]->dtype) && array_size(payloads[0]) == array_size(keys);
    kernel_call call = {.kernel = KERNEL_SORT,
                        .type = keys->dtype,
                        .sort = {.size = array_extent(keys), .keys = keys->data, .limit = limit}};
    if (carries) {
        call.sort.payload = payloads[0]->data;
        call.sort.payload_type = word_type(payloads[0]->dtype);
        return operation_launch(op, &call);
    }
    WORKSPACE_SCOPE(op->ctx);
    ferry_array temporary_order;
    if (!order && (moves_keys || payload_count > 0)) {
        TRY(operation_temporary(op, &temporary_order, FERRY_I64, 1, keys->shape));
        order = &temporary_order;
    }
    call.sort.order = order ? (int64_t *)order->data : NULL;
    TRY(operation_launch(op, &call));
    if (moves_keys)
        TRY(reorder(op, keys, order, keys));
    for (int i = 0; i < payload_count; i++)
        TRY(reorder(op, payloads[i], order, keys));
    return FERRY_OK;
}

/* Declare the payloads, and refuse any that overlap: an array listed twice would be permuted twice. */
static ferry_status use_payloads(operation *op, ferry_array *keys, const ferry_array *other,
                                 ferry_array *const *payloads, int count)
{
    OP_REQUIRE(op, count >= 0 && (payloads || count == 0), "there are %d payloads, at %p", count,
               (const void *)payloads);
    OP_REQUIRE(op, !other || !arrays_overlap(other, keys), "the keys overlap another output");
    for (int i = 0; i < count; i++) {
        TRY(operation_uses_rows(op, keys, payloads[i], USE_WRITE, "a payload"));
        OP_REQUIRE(op, !arrays_overlap(payloads[i], keys) && !(other && arrays_overlap(payloads[i], other)),
                   "payload %d overlaps the keys or another output", i);
        for (int k = 0; k < i; k++)
            OP_REQUIRE(op, !arrays_overlap(payloads[i], payloads[k]), "payloads %d and %d overlap", k, i);
    }
    return FERRY_OK;
}

ferry_status ferry_sort_by_key_at(ferry_site site, ferry_array *keys, ferry_array *order,
                                  ferry_array *const *payloads, int payload_count, int key_bits)
{
    OPERATION(op, site, "sort_by_key");
    ferry_array rows = {0}, packed_keys, whole_order, packed_order;
    TRY(operation_uses_rows(&op, &rows, keys, USE_WRITE, "the keys"));
    OP_REQUIRE(&op, keys->ndim == 1, "the keys must have one dimension, not %s", label_array(keys).string);
    OP_REQUIRE(&op, !is_complex(keys->dtype), "the keys are %s, and complex numbers have no order",
               dtype_name(keys->dtype));
    OP_REQUIRE(&op, key_bits >= 0 && key_bits <= 64 && (!key_bits || is_integer(keys->dtype)),
               "key_bits is %d, and must be 0, or for integer keys 1 to 64", key_bits);
    if (order) {
        TRY(operation_uses_keys(&op, &rows, order, USE_WRITE, "the order"));
        OP_REQUIRE(&op, order->dtype == FERRY_I64, "the order must be i64, not %s", dtype_name(order->dtype));
    }
    TRY(use_payloads(&op, &rows, order, payloads, payload_count));
    if (order) {
        whole_order = array_uncounted(order);
        TRY(operation_output(&op, &packed_order, &whole_order, NULL, 0));
    }
    TRY(operation_update(&op, &packed_keys, &rows, NULL, 0));
    bool is_unbounded = key_bits == 0 || (key_bits == 64 && !is_signed(keys->dtype));
    uint64_t limit = is_unbounded ? 0 : UINT64_C(1) << min64(key_bits, 63);
    TRY(sort_rows(&op, &packed_keys, limit, order ? &packed_order : NULL, payloads, payload_count));
    TRY(operation_commit(&op, &rows, &packed_keys));
    return order ? operation_commit(&op, &whole_order, &packed_order) : FERRY_OK;
}

ferry_status find_offsets(operation *op, const ferry_array *offsets, const ferry_array *sorted_keys)
{
    if (array_size(offsets) == 0)
        return FERRY_OK;
    ferry_array keys, result;
    TRY(operation_input(op, &keys, sorted_keys));
    TRY(operation_output(op, &result, offsets, (const ferry_array *[]){&keys}, 1));
    offsets_call call = {.size = array_extent(&result),
                         .offsets = (int64_t *)result.data,
                         .keys = keys.data,
                         .keys_size = array_extent(&keys)};
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_OFFSETS, .type = keys.dtype, .offsets = call}));
    return operation_commit(op, offsets, &result);
}

static ferry_status use_offsets(operation *op, const ferry_array *offsets)
{
    TRY(operation_uses(op, offsets, USE_WRITE, "the offsets"));
    OP_REQUIRE(op, offsets->dtype == FERRY_I64 && offsets->ndim == 1,
               "the offsets must be i64 in one dimension, not %s", label_array(offsets).string);
    return FERRY_OK;
}

ferry_status ferry_cell_offsets_at(ferry_site site, ferry_array *offsets, const ferry_array *sorted_keys)
{
    OPERATION(op, site, "cell_offsets");
    TRY(use_offsets(&op, offsets));
    TRY(operation_uses_keys(&op, &(ferry_array){0}, sorted_keys, USE_READ, "the keys"));
    return find_offsets(&op, offsets, sorted_keys);
}

ferry_status ferry_partition_at(ferry_site site, ferry_array *offsets, ferry_array *destinations,
                                ferry_array *const *payloads, int payload_count)
{
    OPERATION(op, site, "partition");
    ferry_array rows = {0}, packed;
    TRY(use_offsets(&op, offsets));
    TRY(operation_uses_keys(&op, &rows, destinations, USE_WRITE, "the destinations"));
    OP_REQUIRE(&op, offsets->shape[0] >= 2 || array_size(destinations) == 0,
               "%s leaves no part: give one offset more than parts", label_array(offsets).string);
    TRY(use_payloads(&op, &rows, offsets, payloads, payload_count));
    TRY(operation_update(&op, &packed, &rows, NULL, 0));
    TRY(sort_rows(&op, &packed, (uint64_t)offsets->shape[0] - 1, NULL, payloads, payload_count));
    TRY(operation_commit(&op, &rows, &packed));
    return find_offsets(&op, offsets, &packed);
}
