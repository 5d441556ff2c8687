#include "user_kernel/launch.h"

#include "array/operation.h"
#include "queue/submit.h"
#include "user_kernel/compile.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_BLOCK_THREADS = 256, MAX_BLOCK_THREADS = 1024 };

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
        REQUIRE(!items->grid[0] && !items->shared_bytes && items->block[1] <= 1 && items->block[2] <= 1,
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
        if (!other || other->block != array->block)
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

/* Checked on every backend, so that a test without a GPU finds a shape that CUDA would refuse. */
static ferry_status choose_shape(operation *op, user_call *call, const ferry_items *items)
{
    uint64_t threads = 1;
    for (int d = 0; d < 3; d++) {
        call->block[d] = items->block[d] ? items->block[d] : d == 0 ? DEFAULT_BLOCK_THREADS : 1;
        call->grid[d] = items->grid[d] ? items->grid[d] : 1;
        threads *= (uint64_t)min64(call->block[d], MAX_BLOCK_THREADS + 1);
    }
    OP_REQUIRE(op, threads <= MAX_BLOCK_THREADS, "a block of %u by %u by %u has more than %d threads",
               call->block[0], call->block[1], call->block[2], MAX_BLOCK_THREADS);
    int64_t blocks = items->grid[0] ? items->grid[0] : (items->count - 1) / (int64_t)threads + 1;
    OP_REQUIRE(op, blocks <= INT32_MAX && call->grid[1] <= UINT16_MAX && call->grid[2] <= UINT16_MAX,
               "a grid of %" PRId64 " by %u by %u blocks is larger than CUDA allows", blocks, call->grid[1],
               call->grid[2]);
    OP_REQUIRE(op, items->shared_bytes <= INT32_MAX, "%zu bytes of shared memory are too many",
               items->shared_bytes);
    call->grid[0] = (uint32_t)blocks;
    call->shared_bytes = (uint32_t)items->shared_bytes;
    return FERRY_OK;
}

static ferry_status declare_arrays(operation *op, const user_launch *launch)
{
    if (launch->items.rows)
        TRY(storage_use(launch->items.rows->count_block, op->ctx, false));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (launch->arrays[i])
            TRY(operation_uses(op, launch->arrays[i],
                               USE_COUNTED | (parameter_writes(parameter) ? USE_WRITE : USE_READ),
                               parameter->name));
        if (parameter->passing == FERRY_INOUT_)
            op->bytes += array_bytes(launch->arrays[i]);
    }
    return FERRY_OK;
}

static ferry_status launch_packed(operation *op, const user_launch *launch, const user_call *call)
{
    const ferry_kernel_ *kernel = launch->kernel;
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    memcpy(arguments, launch->values, kernel->argument_bytes);
    ferry_array packed[MAX_PARAMETERS];
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (launch->arrays[i]) {
            ferry_array whole = array_uncounted(launch->arrays[i]);
            if (launch->first_use[i] < i)
                packed[i] = packed[launch->first_use[i]];
            else
                TRY(operation_input(op, &packed[i], &whole));
            memcpy(arguments + kernel->parameters[i].offset, &packed[i].data, sizeof(char *));
        }
    TRY(operation_launch(op, &(kernel_call){KERNEL_USER, .arguments = arguments,
                                            .argument_bytes = kernel->argument_bytes, .user = *call}));
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (launch->arrays[i] && parameter_writes(&kernel->parameters[i])) {
            ferry_array whole = array_uncounted(launch->arrays[i]);
            TRY(operation_commit(op, &whole, &packed[i]));
        }
    return FERRY_OK;
}

ferry_status user_launch_queue(const user_launch *launch)
{
    const ferry_items *items = &launch->items;
    TRY(capture_allows_work(launch->ctx));
    OPERATION_IN(op, launch->site, &launch->kernel->state->region);
    operation_runs_on(&op, launch->ctx);
    TRY(declare_arrays(&op, launch));
    if (items->count == 0 && !items->grid[0])
        return FERRY_OK;
    user_call call = {launch->kernel, {items->count, 1, items->rows ? items->rows->count : NULL}};
    TRY(choose_shape(&op, &call, items));
    if (launch_loads_code(launch->ctx))
        TRY(kernel_function(&call.function, launch->site, launch->ctx, launch->kernel));
    return launch_packed(&op, launch, &call);
}

ferry_status ferry_launch_(ferry_site site, const ferry_agreement_check_ *check, ferry_kernel_ *kernel,
                           const ferry_items *items, const void *arguments)
{
    TRY(catalogue_enter(kernel));
    user_launch launch = {site, kernel, .values = arguments};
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

ferry_status ferry_allow_fallback(ferry_context *ctx, bool allowed)
{
    REQUIRE(ctx, "the context is NULL");
    ctx->allows_fallback = allowed;
    return FERRY_OK;
}

ferry_status ferry_run_routine_at(ferry_site site, ferry_context *ctx, const char *name,
                                  ferry_host_routine *host, ferry_cuda_routine *cuda, void *arguments,
                                  size_t bytes)
{
    REQUIRE(ctx, "the context is NULL");
    REQUIRE(arguments || bytes == 0, "the arguments are NULL, but have %zu bytes", bytes);
    REQUIRE(!ctx->capture || !arguments || bytes > 0,
            "a graph keeps a copy of a routine's arguments, so it needs their size");
    built_in_region region;
    TRY(kernel_region(&region, name));
    bool on_gpu = launch_loads_code(ctx);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, on_gpu ? cuda != NULL : host != NULL,
               "%s has no %s routine, which the %s backend needs", name, on_gpu ? "CUDA" : "host",
               ctx->backend->name);
    TRY(capture_allows_work(ctx));
    OPERATION_IN(op, site, &region);
    operation_runs_on(&op, ctx);
    return operation_launch(&op, &(kernel_call){KERNEL_ROUTINE, .arguments = arguments,
                                                .argument_bytes = bytes, .routine = {host, cuda}});
}
