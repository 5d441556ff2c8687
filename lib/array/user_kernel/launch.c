/* ferry_launch: checking a launch's arrays, and choosing between the device, the fallback to the
 * host and the agreement check. */
#include "array/user_kernel/launch.h"

#include "array/user_kernel/catalogue.h"
#include <ferry/kernel.h>

#include <string.h>

/* A public header cannot include the table of types, so <ferry/each.h> has a list that must agree with it.
 */
#define CHECK_LISTED(dtype, T, ...) _Static_assert(FERRY_DTYPE_(T) == (dtype), "<ferry/each.h> lacks " #T);
ALL_TYPES(CHECK_LISTED, 0)

static bool have_same_elements(const ferry_array *a, const ferry_array *b)
{
    return a->data == b->data && a->dtype == b->dtype && arrays_same_shape(a, b) &&
           memcmp(a->strides, b->strides, (size_t)a->ndim * sizeof *a->strides) == 0;
}

/* Only pointers may share what a kernel writes. `earlier` comes before `later` among the parameters. */
static ferry_status share_outputs(user_launch *launch, size_t earlier, size_t later)
{
    const ferry_parameter_ *first = &launch->kernel->parameters[earlier],
                           *second = &launch->kernel->parameters[later];
    const ferry_array *a = launch->arrays[earlier], *b = launch->arrays[later];
    REQUIRE(parameter_is_pointer(first) && parameter_is_pointer(second),
            "%s and %s may overlap, and both are written: give each an array of its own", first->name,
            second->name);
    launch->outputs_overlap = true;
    if (have_same_elements(a, b)) {
        launch->first_use[later] = earlier;
        return FERRY_OK;
    }
    REQUIRE(array_is_packed(a) && array_is_packed(b), "%s and %s overlap, and packing them would lose writes",
            first->name, second->name);
    launch->overlapping = second->name;
    return FERRY_OK;
}

static ferry_status find_aliases(user_launch *launch, size_t i)
{
    const ferry_parameter_ *parameters = launch->kernel->parameters;
    launch->first_use[i] = i;
    for (size_t k = i; k-- > 0;) {
        bool writes = parameter_writes(&parameters[i]), other_writes = parameter_writes(&parameters[k]);
        if (!launch->arrays[k] || !(writes || other_writes) ||
            !arrays_overlap(launch->arrays[i], launch->arrays[k]))
            continue;
        size_t output = writes ? i : k, input = writes ? k : i;
        if (writes && other_writes)
            TRY(share_outputs(launch, k, i));
        else if (parameters[output].passing != FERRY_REDUCE_) /* which is written after the last item */
            launch->is_overwritten[input] = true;
    }
    return FERRY_OK;
}

static ferry_status check_array(const ferry_kernel_ *kernel, const ferry_parameter_ *parameter,
                                const ferry_array *array)
{
    REQUIRE(array, "%s is NULL", parameter->name);
    if (parameter_finds_item(parameter)) {
        REQUIRE(array->dtype == FERRY_I64 && array_size(array) == kernel->indices,
                "%s receives an item's indices, so it must be i64[%d], not %s", parameter->name,
                kernel->indices, label_array(array).string);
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
