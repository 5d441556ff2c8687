/* ferry_check_agreement: run a kernel on two backends, and compare what it writes. */
#include "array/user_kernel/launch.h"

#include "array/compare.h"
#include "array/user_kernel/catalogue.h"
#include "base/versioned_struct.h"
#include "profile/ledger/entry.h"

static ferry_status compare_output(comparison *found, const user_launch *tested, const user_launch *reference,
                                   size_t i)
{
    SCOPED(host_values_free) host_values values = {0}, expected = {0};
    TRY(host_values_take(&values, tested->site, tested->arrays[i]));
    TRY(host_values_take(&expected, tested->site, reference->arrays[i]));
    compare_values(found, tested->kernel->parameters[i].name, &values, &expected);
    return FERRY_OK;
}

static ferry_status compare_backends(comparison *found, const user_launch *launch, ferry_context *other)
{
    SCOPED(copied_launch_free) copied_launch tested = {0}, reference = {0};
    TRY(run_on_copies(&tested, launch, launch->ctx, REASON_PROFILER));
    TRY(run_on_copies(&reference, launch, other, REASON_PROFILER));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++)
        if (parameter_writes(&launch->kernel->parameters[i]))
            TRY(compare_output(found, &tested.launch, &reference.launch, i));
    return FERRY_OK;
}

ferry_status user_launch_compare(const ferry_agreement_check_ *check, const user_launch *launch)
{
    ferry_agreement_options agreement;
    TRY(versioned_struct_read(&agreement, sizeof agreement, check->options));
    comparison found;
    TRY(comparison_start(&found, agreement.rtol, agreement.atol));
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !launch->kernel->state->host_only,
               "%s is a host-only kernel, so there is nothing to compare", launch->kernel->name);
    SCOPED(context_release_scoped) ferry_context *host = NULL;
    TRY(context_open_host(&host));
    ferry_context *reference = agreement.reference ? agreement.reference : host;
    TRY(compare_backends(&found, launch, reference));
    ferry_agreement result = {
        .differing = found.differing, .first = found.first.where, .worst = found.worst.where};
    if (check->result)
        TRY(versioned_struct_write(check->result, &result, sizeof result));
    if (found.differing == 0)
        return FERRY_OK;
    SCOPED_TEXT(what);
    comparison_print(&what, &found);
    return FAIL(FERRY_ERR_MISMATCH, "%s on %s differs from %s: %s", launch->kernel->name,
                launch->ctx->backend->name, ferry_backend_name(reference), text_string(&what));
}
