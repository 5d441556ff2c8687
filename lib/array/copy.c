/* Uploads, downloads and copies of arrays. A transfer moves every row, whatever a counted view's count is,
 * and a strided view passes through a contiguous temporary. */
#include "array/copy.h"

#include "array/packing.h"
#include "device/memory/pointer.h"
#include "device/queue/submit.h"
#include "profile/analysis/waste.h"

#include <inttypes.h>

static ferry_status upload(ferry_site site, ferry_reasons reason, const ferry_array *array, const void *data,
                           bool is_new)
{
    ferry_array dst = array_uncounted(array), packed;
    TRY(capture_allows_blocking(array_context(&dst), "a blocking copy"));
    OPERATION(op, site, "unpack");
    TRY(operation_uses(&op, &dst, USE_WRITE, "the array"));
    TRY(operation_output(&op, &packed, &dst, NULL, 0));
    transfer_request request = {.site = site,
                                .reason = reason,
                                .copy = {.to = packed.data,
                                         .from = data,
                                         .bytes = array_bytes(&dst),
                                         .direction = FERRY_TO_DEVICE,
                                         .blocking = true},
                                .flags.fills_new_memory = is_new,
                                .flags.through_temporary = packed.data != dst.data};
    /* --find-waste compares the upload with what it replaces, so the temporary must hold the old values. */
    if (finds_waste && request.flags.through_temporary)
        TRY(elementwise_convert(&op, &packed, &dst));
    TRY(submit_transfer(op.ctx, &request));
    return operation_commit(&op, &dst, &packed);
}

static ferry_status download(ferry_context *ctx, transfer_request request, const ferry_array *array)
{
    ferry_array src = array_uncounted(array), packed;
    TRY(request.copy.blocking ? capture_allows_blocking(ctx, "a blocking copy") : capture_allows_work(ctx));
    OPERATION(op, request.site, "pack");
    operation_runs_on(&op, ctx);
    TRY(operation_uses(&op, &src, USE_READ, "the array"));
    TRY(operation_input(&op, &packed, &src));
    operation_close_region(&op);
    request.flags.through_temporary = packed.data != src.data;
    request.copy.from = packed.data;
    request.copy.bytes = array_bytes(&src);
    request.copy.direction = FERRY_TO_HOST;
    return submit_transfer(ctx, &request);
}

ferry_status array_download(ferry_site site, ferry_reasons reason, void *dst, const ferry_array *src)
{
    return download(array_context(src),
                    (transfer_request){.site = site, .reason = reason, .copy = {.to = dst, .blocking = true}},
                    src);
}

ferry_status array_upload(ferry_site site, ferry_reasons reason, const ferry_array *dst, const void *data)
{
    return upload(site, reason, dst, data, false);
}

ferry_status array_live_rows(int64_t *out, ferry_site site, ferry_reasons reason, const ferry_array *array)
{
    extent size = array_extent(array);
    if (size.count) {
        ferry_array count = array_count_of(array);
        TRY(array_download(site, reason, out, &count));
        size.count = out;
    }
    *out = live_rows(size);
    return FERRY_OK;
}

static ferry_status check_buffer(const ferry_array *a, const void *buffer, size_t bytes)
{
    REQUIRE(a, "the array is NULL");
    REQUIRE(bytes == array_bytes(a), "the buffer has %zu bytes, the array %s has %zu", bytes,
            label_array(a).string, array_bytes(a));
    REQUIRE(buffer || bytes == 0, "the buffer is NULL");
    return FERRY_OK;
}

ferry_status ferry_from_host_at(ferry_site site, ferry_array **out, ferry_context *ctx, ferry_dtype dtype,
                                int ndim, const int64_t *shape, const void *data)
{
    TRY(array_allocate(site, out, ctx, dtype, ndim, shape));
    TRY(release_on_failure(check_buffer(*out, data, array_bytes(*out)), out));
    return release_on_failure(upload(site, FERRY_REASON_USER, *out, data, true), out);
}

ferry_status ferry_to_device_at(ferry_site site, ferry_array *dst, const void *data, size_t bytes)
{
    TRY(check_buffer(dst, data, bytes));
    return array_upload(site, FERRY_REASON_USER, dst, data);
}

ferry_status ferry_to_host_at(ferry_site site, void *dst, const ferry_array *src, size_t bytes)
{
    TRY(check_buffer(src, dst, bytes));
    return array_download(site, FERRY_REASON_USER, dst, src);
}

ferry_status ferry_to_host_async_at(ferry_site site, void *dst, const ferry_array *src, size_t bytes,
                                    ferry_context *ctx)
{
    TRY(check_buffer(src, dst, bytes));
    REQUIRE(ctx, "the context is NULL");
    memory_kind kind = MEMORY_PINNED;
    if (bytes > 0)
        TRY(pointer_use(&kind, ctx, dst, bytes, "the buffer"));
    REQUIRE(kind != MEMORY_DEVICE, "the buffer is device memory");
    bool pageable = kind == MEMORY_PAGEABLE;
    return download(ctx,
                    (transfer_request){.site = site,
                                       .reason = FERRY_REASON_USER,
                                       .copy = {.to = dst, .blocking = pageable},
                                       .may_block = pageable},
                    src);
}

ferry_status ferry_item_at(ferry_site site, double *out, const ferry_array *one_element)
{
    REQUIRE(out, "the place for the value is NULL");
    REQUIRE(one_element, "the array is NULL");
    REQUIRE(array_size(one_element) == 1, "the array must have one element, not %s",
            label_array(one_element).string);
    REQUIRE(!is_complex(one_element->dtype), "a double cannot hold a complex number: use ferry_to_host");
    union {
        uint64_t integer;
        uint32_t narrow;
        float single;
        double real;
    } element;
    ferry_dtype type = one_element->dtype;
    TRY(array_download(site, FERRY_REASON_USER, &element, one_element));
    if (is_float(type)) {
        *out = load_real(type, &element, 0);
        return FERRY_OK;
    }
    uint64_t integer = load_integer(type, &element, 0);
    bool negative = is_signed(type) && (int64_t)integer < 0;
    uint64_t magnitude = negative ? -integer : integer;
    REQUIRE(!magnitude || magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG == 0,
            "a double cannot hold %s%" PRIu64 " exactly: use ferry_to_host", negative ? "-" : "", magnitude);
    *out = negative ? -(double)magnitude : (double)magnitude;
    return FERRY_OK;
}

static ferry_status copy_within_device(ferry_site site, const ferry_array *dst, const ferry_array *src)
{
    OPERATION(op, site, "pack");
    TRY(operation_uses(&op, dst, USE_WRITE, "the destination"));
    TRY(operation_uses(&op, src, USE_READ, "the source"));
    ferry_array from = *src;
    if (arrays_overlap(dst, src)) {
        TRY(operation_temporary_like(&op, &from, src->dtype, src));
        TRY(elementwise_convert(&op, &from, src));
        operation_close_region(&op);
    }
    transfer_request request = {
        .site = site,
        .reason = FERRY_REASON_USER,
        .copy = {
            .to = dst->data, .from = from.data, .bytes = array_bytes(dst), .direction = FERRY_DEVICE_COPY}};
    kernel_call strided;
    if (!array_is_packed(dst) || !array_is_packed(&from)) {
        elementwise_describe_copy(&strided, dst, &from);
        request.kernel = &strided;
        request.touches = &op.touches;
    }
    return submit_transfer(op.ctx, &request);
}

/* The host backend's work is done as soon as it is asked for, so its packed arrays are plain buffers. */
static ferry_status copy_across(ferry_site site, const ferry_array *dst, const ferry_array *src)
{
    bool uploads = array_context(dst)->backend->is_device;
    TRY(capture_allows_blocking(array_context(uploads ? src : dst), "a blocking copy"));
    OPERATION(op, site, "pack");
    TRY(operation_uses(&op, uploads ? src : dst, USE_READ, "the host's array"));
    ferry_array packed;
    if (uploads) {
        TRY(operation_input(&op, &packed, src));
        operation_close_region(&op);
        return array_upload(site, FERRY_REASON_USER, dst, packed.data);
    }
    TRY(operation_output(&op, &packed, dst, NULL, 0));
    TRY(array_download(site, FERRY_REASON_USER, packed.data, src));
    return operation_commit(&op, dst, &packed);
}

ferry_status ferry_copy_at(ferry_site site, ferry_array *dst, const ferry_array *src)
{
    REQUIRE(dst && src, "the %s is NULL", dst ? "source" : "destination");
    REQUIRE(dst->dtype == src->dtype && arrays_same_shape(dst, src), "cannot copy %s into %s",
            label_array(src).string, label_array(dst).string);
    ferry_array to = array_uncounted(dst), from = array_uncounted(src);
    const device *target = array_context(dst)->device, *source = array_context(src)->device;
    if (target == source)
        return copy_within_device(site, &to, &from);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !target->backend->is_device || !source->backend->is_device,
               "cannot copy from %s:%d to %s:%d: pass through the host", source->backend->name,
               source->ordinal, target->backend->name, target->ordinal);
    return copy_across(site, &to, &from);
}
