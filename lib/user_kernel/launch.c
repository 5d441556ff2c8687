/* ferry_launch: checking a launch's items and arrays, and choosing between the device, the fallback to the
 * host and the agreement check. */
#include "user_kernel/launch.h"

#include "base/versioned_struct.h"

#include "user_kernel/catalogue.h"
#include <ferry/kernel.h>

#include <inttypes.h>
#include <string.h>

/* A public header cannot include the table of types, so <ferry/kernel.h> has a list that must agree with it.
 */
#define CHECK_LISTED(dtype, T, ...) _Static_assert(FERRY_DTYPE_(T) == (dtype), "FERRY_DTYPES_ lacks " #T);
NUMBERS(CHECK_LISTED, 0)

static ferry_status read_items(user_launch *launch, const ferry_items *given)
{
    ferry_items *items = &launch->items;
    TRY(versioned_struct_read(items, sizeof *items, given));
    if (items->rows) {
        items->ctx = array_context(items->rows);
        items->count = array_extent(items->rows).rows;
        items->rows = items->rows->count ? items->rows : NULL;
    }
    launch->ctx = items->ctx;
    REQUIRE(items->ctx, "the context or the array that gives the items is NULL");
    REQUIRE(items->count >= 0, "the number of items is %" PRId64, items->count);
    if (launch->kernel->form == FERRY_BODY_)
        REQUIRE(!items->grid[0] && items->grid[1] <= 1 && items->grid[2] <= 1 && !items->shared_bytes &&
                    items->block[1] <= 1 && items->block[2] <= 1,
                "only a pair has a grid, shared memory or blocks in several dimensions: use ferry_each");
    else
        REQUIRE(!items->rows, "a pair cannot follow a counted view: pass the count as an array");
    return FERRY_OK;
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
        if (other->data == array->data && other->dtype == array->dtype && arrays_same_shape(other, array) &&
            memcmp(other->strides, array->strides, (size_t)array->ndim * sizeof *array->strides) == 0) {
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

static ferry_status read_arrays(user_launch *launch)
{
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (parameter->passing == FERRY_VALUE_)
            continue;
        const ferry_array *array;
        memcpy(&array, (const char *)launch->values + parameter->offset, sizeof(ferry_array *));
        REQUIRE(array, "%s is NULL", parameter->name);
        REQUIRE(array->dtype == parameter->dtype, "%s is declared as %s, but the array is %s",
                parameter->name, dtype_name(parameter->dtype), label_array(array).string);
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
    ferry_status status = read_items(&launch, items);
    if (status == FERRY_OK)
        status = read_arrays(&launch);
    REQUIRE_OR(status, status == FERRY_OK, "%s: %s", kernel->name, ferry_last_error());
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
