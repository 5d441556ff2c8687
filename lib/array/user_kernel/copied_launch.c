/* Running a kernel on another context, on copies of its arrays, for the fallback and the agreement check. */
#include "array/user_kernel/launch.h"

#include "array/compare.h"
#include "array/copy.h"
#include "device/queue/capture.h"

void copied_launch_free(copied_launch *copy)
{
    for (int i = 0; i < MAX_PARAMETERS; i++)
        ferry_release(copy->copies[i]);
}

static ferry_status copy_to(ferry_array **out, ferry_context *ctx, const ferry_array *array, ferry_site site,
                            ferry_reasons reason)
{
    TRY(array_allocate(site, out, ctx, array->dtype, array->ndim, array->shape));
    if (!ctx->backend->is_device)
        return array_download(site, reason, (*out)->data, array);
    SCOPED(host_values_free) host_values values = {0};
    TRY(host_values_take(&values, site, array));
    return array_upload(site, reason, *out, values.data);
}

/* The other context cannot read the count of a counted view. */
static ferry_status read_count(user_launch *copy, const user_launch *launch, ferry_reasons reason)
{
    extent size = launch->items.size;
    if (!size.count)
        return FERRY_OK;
    ferry_array rows = {
        .ndim = 1, .shape = {size.rows}, .count_block = launch->count_block, .count = size.count};
    copy->items.size.count = NULL;
    copy->count_block = NULL;
    return array_live_rows(&copy->items.size.rows, launch->site, reason, &rows);
}

ferry_status run_on_copies(copied_launch *copy, const user_launch *launch, ferry_context *ctx,
                           ferry_reasons reason)
{
    TRY(capture_allows_blocking(launch->ctx, "a kernel that runs on copies of its arrays"));
    REQUIRE(!launch->overlapping, "%s: %s overlaps another array, which a copy of it would not",
            launch->kernel->name, launch->overlapping);
    copy->launch = *launch;
    copy->launch.ctx = ctx;
    TRY(read_count(&copy->launch, launch, reason));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        if (!launch->arrays[i])
            continue;
        size_t first = launch->first_use[i];
        if (first == i)
            TRY(copy_to(&copy->copies[i], ctx, launch->arrays[i], launch->site, reason));
        copy->launch.arrays[i] = copy->copies[first];
    }
    return user_launch_queue(&copy->launch);
}
