/* Running a kernel on copies of its arrays: a host-only kernel's fallback, and the check of two backends. */
#include "user_kernel/launch.h"

#include "array/compare.h"
#include "array/copy.h"
#include "queue/submit.h"
#include "user_kernel/catalogue.h"

#include <ferry/view.h>
#include <inttypes.h>
#include <stdlib.h>

/** A launch on another context, with arrays of its own. */
typedef struct {
    user_launch launch;
    ferry_array *copies[MAX_PARAMETERS];
} copied_launch;

static void copied_launch_free(copied_launch *copy)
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

static ferry_status run_on_copies(copied_launch *copy, const user_launch *launch, ferry_context *ctx,
                                  ferry_reasons reason)
{
    TRY(capture_allows_blocking(launch->ctx, "a kernel that runs on copies of its arrays"));
    REQUIRE(!launch->overlapping, "%s: %s overlaps another array, which a copy of it would not",
            launch->kernel->name, launch->overlapping);
    copy->launch = *launch;
    copy->launch.ctx = ctx;
    copy->launch.items.rows = NULL;
    if (launch->items.rows)
        TRY(array_live_rows(&copy->launch.items.count, launch->site, reason, launch->items.rows));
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

ferry_status user_launch_on_host(const user_launch *launch)
{
    SCOPED(context_release_scoped) ferry_context *host = NULL;
    TRY(context_open_host(&host));
    SCOPED(copied_launch_free) copied_launch copy = {0};
    TRY(run_on_copies(&copy, launch, host, FERRY_REASON_FALLBACK));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++)
        if (parameter_writes(&launch->kernel->parameters[i]))
            TRY(array_upload(launch->site, FERRY_REASON_FALLBACK, launch->arrays[i],
                             copy.launch.arrays[i]->data));
    return FERRY_OK;
}

static ferry_status compare_outputs(comparison *found, const user_launch *tested,
                                    const user_launch *reference)
{
    for (size_t i = 0; i < tested->kernel->parameter_count; i++) {
        if (!parameter_writes(&tested->kernel->parameters[i]))
            continue;
        SCOPED(host_values_free) host_values values = {0}, expected = {0};
        TRY(host_values_take(&values, tested->site, tested->arrays[i]));
        TRY(host_values_take(&expected, tested->site, reference->arrays[i]));
        compare_values(found, tested->kernel->parameters[i].name, &values, &expected);
    }
    return FERRY_OK;
}

ferry_status user_launch_compare(const ferry_agreement_check_ *check, const user_launch *launch)
{
    ferry_agreement_options agreement;
    TRY(versioned_struct_read(&agreement, sizeof agreement, check->options));
    comparison found;
    TRY(comparison_start(&found, agreement.rtol, agreement.atol));
    SCOPED(context_release_scoped) ferry_context *host = NULL;
    if (!agreement.reference)
        TRY(context_open_host(&host));
    ferry_context *other = host ? host : agreement.reference;
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !launch->kernel->state->host_only,
               "%s is a host-only kernel, so there is nothing to compare", launch->kernel->name);
    SCOPED(copied_launch_free) copied_launch tested = {0}, reference = {0};
    TRY(run_on_copies(&tested, launch, launch->ctx, REASON_PROFILER));
    TRY(run_on_copies(&reference, launch, other, REASON_PROFILER));
    TRY(compare_outputs(&found, &tested.launch, &reference.launch));
    ferry_agreement result = {0, found.differing, found.first.where, found.worst.where};
    if (check->result)
        TRY(versioned_struct_write(check->result, &result, sizeof result));
    if (found.differing == 0)
        return FERRY_OK;
    SCOPED_TEXT(what);
    comparison_print(&what, &found);
    return FAIL(FERRY_ERR_MISMATCH, "%s on %s differs from %s: %s", launch->kernel->name,
                launch->ctx->backend->name, ferry_backend_name(other), text_string(&what));
}
