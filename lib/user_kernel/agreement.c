/* ferry_check_agreement: run a kernel on two backends, and compare what it writes. A launch that has one
 * array as an input and an output is first tested for races. */
#include "user_kernel/launch.h"

#include "array/compare.h"
#include "base/versioned_struct.h"
#include "ledger/entry.h"
#include "user_kernel/catalogue.h"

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

/* The FERRY_IN parameter that has the same array as the output `i`, or NULL. */
static const ferry_parameter_ *input_aliasing(const user_launch *launch, size_t i)
{
    const ferry_parameter_ *parameters = launch->kernel->parameters;
    for (size_t k = 0; parameter_writes(&parameters[i]) && k < launch->kernel->parameter_count; k++)
        if (parameters[k].passing == FERRY_IN_ && launch->first_use[k] == launch->first_use[i])
            return &parameters[k];
    return NULL;
}

/* Make run_on_copies give the inputs other copies than the outputs. */
static void separate_inputs(user_launch *launch)
{
    const ferry_parameter_ *parameters = launch->kernel->parameters;
    const user_launch shared = *launch;
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        launch->first_use[i] = i;
        for (size_t k = i; launch->arrays[i] && k-- > 0;)
            if (parameter_writes(&parameters[k]) && parameter_writes(&parameters[i]) &&
                shared.first_use[k] == shared.first_use[i])
                launch->first_use[i] = k;
    }
}

/* Two backends can share a race and agree, so a launch in place is also run in two ways that a race tells
 * apart: a body with its items in opposite orders, and a pair's host function in place and out of place. A
 * FERRY_INOUT that is no input's array is left out, since atomic sums round differently in another order. */
static ferry_status compare_in_place(comparison *found, const user_launch *launch, ferry_context *host)
{
    user_launch one = *launch, other = *launch;
    if (launch->kernel->form == FERRY_BODY_) {
        one.order = ITEMS_ASCENDING;
        other.order = ITEMS_DESCENDING;
    } else {
        separate_inputs(&other);
    }
    SCOPED(copied_launch_free) copied_launch tested = {0}, reference = {0};
    TRY(run_on_copies(&tested, &one, host, REASON_PROFILER));
    TRY(run_on_copies(&reference, &other, host, REASON_PROFILER));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++)
        if (launch->kernel->parameters[i].passing == FERRY_OUT_ || input_aliasing(launch, i))
            TRY(compare_output(found, &tested.launch, &reference.launch, i));
    return FERRY_OK;
}

/* Fill in `found`, and add to `cause` what its differences mean. */
static ferry_status find_differences(comparison *found, text *cause, const user_launch *launch,
                                     ferry_context *reference)
{
    SCOPED(context_release_scoped) ferry_context *host = NULL;
    TRY(context_open_host(&host));
    size_t count = launch->kernel->parameter_count, output = 0;
    while (output < count && !input_aliasing(launch, output))
        output++;
    if (output < count)
        TRY(compare_in_place(found, launch, host));
    if (found->differing > 0) {
        text_add(
            cause,
            "cannot run in place: %s and %s are one array, and it reads elements that it has overwritten",
            input_aliasing(launch, output)->name, launch->kernel->parameters[output].name);
        return FERRY_OK;
    }
    ferry_context *other = reference ? reference : host;
    text_add(cause, "on %s differs from %s", launch->ctx->backend->name, ferry_backend_name(other));
    return compare_backends(found, launch, other);
}

ferry_status user_launch_compare(const ferry_agreement_check_ *check, const user_launch *launch)
{
    ferry_agreement_options agreement;
    TRY(versioned_struct_read(&agreement, sizeof agreement, check->options));
    comparison found;
    TRY(comparison_start(&found, agreement.rtol, agreement.atol));
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !launch->kernel->state->host_only,
               "%s is a host-only kernel, so there is nothing to compare", launch->kernel->name);
    SCOPED_TEXT(cause);
    TRY(find_differences(&found, &cause, launch, agreement.reference));
    ferry_agreement result = {
        .differing = found.differing, .first = found.first.where, .worst = found.worst.where};
    if (check->result)
        TRY(versioned_struct_write(check->result, &result, sizeof result));
    if (found.differing == 0)
        return FERRY_OK;
    SCOPED_TEXT(what);
    comparison_print(&what, &found);
    return FAIL(FERRY_ERR_MISMATCH, "%s %s: %s", launch->kernel->name, text_string(&cause),
                text_string(&what));
}
