/* ferry_launch: checking a launch's arrays, and choosing between the device, the fallback to the
 * host and the agreement check. */
#include "user_kernel/launch.h"

#include "user_kernel/catalogue.h"
#include <ferry/kernel.h>

#include <string.h>

/* A public header cannot include the table of types, so <ferry/kernel.h> has a list that must agree with it.
 */
#define CHECK_LISTED(dtype, T, ...) _Static_assert(FERRY_DTYPE_(T) == (dtype), "FERRY_DTYPES_ lacks " #T);
NUMBERS(CHECK_LISTED, 0)

/* Only pointers may share what a kernel writes. A reduction is written when all items are done, so it may
 * replace an input. */
static bool must_not_overlap(const ferry_parameter_ *a, const ferry_parameter_ *b)
{
    if (parameter_writes(a) && parameter_writes(b))
        return true;
    const ferry_parameter_ *written = parameter_writes(a) ? a : b;
    return parameter_writes(written) && written->passing != FERRY_REDUCE_;
}

static ferry_status find_aliases(user_launch *launch, size_t i)
{
    const ferry_parameter_ *parameters = launch->kernel->parameters;
    const ferry_array *array = launch->arrays[i];
    launch->first_use[i] = i;
    for (size_t k = i; k-- > 0;) {
        const ferry_array *other = launch->arrays[k];
        if (!other)
            continue;
        if (!parameter_is_pointer(&parameters[i]) || !parameter_is_pointer(&parameters[k])) {
            REQUIRE(!must_not_overlap(&parameters[i], &parameters[k]) || !arrays_overlap(array, other),
                    "%s and %s may overlap, and one is written: give the output an array of its own, or "
                    "declare one FERRY_INOUT",
                    parameters[k].name, parameters[i].name);
        } else if (other->data == array->data && other->dtype == array->dtype &&
                   arrays_same_shape(other, array) &&
                   memcmp(other->strides, array->strides, (size_t)array->ndim * sizeof *array->strides) ==
                       0) {
            launch->first_use[i] = k;
        } else if ((parameter_writes(&parameters[i]) || parameter_writes(&parameters[k])) &&
                   arrays_overlap(array, other)) {
            REQUIRE(array_is_packed(array) && array_is_packed(other),
                    "%s and %s overlap, and packing them would lose writes", parameters[k].name,
                    parameters[i].name);
            launch->overlapping = parameters[i].name;
        }
    }
    return FERRY_OK;
}

static ferry_status check_array(const ferry_kernel_ *kernel, const ferry_parameter_ *parameter,
                                const ferry_array *array)
{
    REQUIRE(array, "%s is NULL", parameter->name);
    if (parameter_finds_item(parameter)) {
        REQUIRE(array->dtype == FERRY_I64 && array_size(array) == kernel_indices(kernel),
                "%s receives an item's indices, so it must be i64[%d], not %s", parameter->name,
                kernel_indices(kernel), label_array(array).string);
        return FERRY_OK;
    }
    REQUIRE(array->dtype == parameter->dtype, "%s is declared as %s, but the array is %s", parameter->name,
            dtype_name(parameter->dtype), label_array(array).string);
    int axes = parameter_axes(parameter);
    REQUIRE(!axes || array->ndim == axes, "%s is declared with %d %s, but the array is %s", parameter->name,
            axes, axes == 1 ? "axis" : "axes", label_array(array).string);
    REQUIRE(axes || parameter_is_pointer(parameter) || array_size(array) == 1,
            "%s must have one element, not %s", parameter->name, label_array(array).string);
    return FERRY_OK;
}

static ferry_status read_arrays(user_launch *launch)
{
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (parameter->passing == FERRY_VALUE_)
            continue;
        const ferry_array *array;
        memcpy(&array, (const char *)launch->values + parameter->offset, sizeof(ferry_array *));
        TRY(check_array(launch->kernel, parameter, array));
        REQUIRE(array_context(array)->device == launch->ctx->device,
                "%s is on %s:%d, and the launch on %s:%d; ferry_copy moves arrays", parameter->name,
                array_context(array)->backend->name, array_context(array)->device->ordinal,
                launch->ctx->backend->name, launch->ctx->device->ordinal);
        launch->arrays[i] = array;
        TRY(find_aliases(launch, i));
    }
    return FERRY_OK;
}

ferry_status ferry_launch_(ferry_site site, const ferry_agreement_check_ *check, ferry_kernel_ *kernel,
                           const ferry_items *items, const void *arguments)
{
    TRY(catalogue_enter(kernel));
    user_launch launch = {.site = site, .kernel = kernel, .values = arguments};
    ferry_status status = user_launch_read_items(&launch, items);
    if (status == FERRY_OK)
        status = read_arrays(&launch);
    REQUIRE_OR(status, status == FERRY_OK, "%s: %s", kernel->name, ferry_last_error());
    launch.deposits_repeat = launch.ctx->deposits_repeat;
    if (check->is_wanted)
        return user_launch_compare(check, &launch);
    if (!kernel->state->host_only || !launch.ctx->backend->is_device)
        return user_launch_queue(&launch);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, launch.ctx->allows_fallback,
               "%s, at %s:%d, is a host-only kernel and cannot run on %s: %s, or call ferry_allow_fallback",
               kernel->name, kernel->file, kernel->line, launch.ctx->backend->name,
               kernel->form == FERRY_BODY_ ? "put it between FERRY_KERNELS_BEGIN and FERRY_KERNELS_END"
                                           : "pair it with CUDA code");
    return user_launch_on_host(&launch);
}

ferry_status ferry_set_repeatable_deposits(ferry_context *ctx, bool repeatable)
{
    REQUIRE(ctx, "the context is NULL");
    ctx->deposits_repeat = repeatable;
    return FERRY_OK;
}
