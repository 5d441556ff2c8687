/* Queueing a user's kernel whose arguments have been checked: choosing its grid, packing its strided arrays,
 * and finding its device code. */
#include "user_kernel/launch.h"

#include "array/packing.h"
#include "queue/submit.h"
#include "user_kernel/compile.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_BLOCK_THREADS = 256 };

/* CUDA's limits on a block. Shared memory differs between GPUs: this is the most that any has, as on an H100.
 */
enum { MAX_BLOCK_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_SHARED_BYTES = 227 << 10 };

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
    OP_REQUIRE(op, call->block[2] <= MAX_BLOCK_Z, "a block of %u by %u by %u has more than %d threads in z",
               call->block[0], call->block[1], call->block[2], MAX_BLOCK_Z);
    int64_t blocks = items->grid[0] ? items->grid[0] : (items->count - 1) / (int64_t)threads + 1;
    OP_REQUIRE(op, blocks <= INT32_MAX && call->grid[1] <= UINT16_MAX && call->grid[2] <= UINT16_MAX,
               "a grid of %" PRId64 " by %u by %u blocks is larger than CUDA allows", blocks, call->grid[1],
               call->grid[2]);
    OP_REQUIRE(op, items->shared_bytes <= MAX_SHARED_BYTES,
               "%zu bytes of shared memory are too many: a GPU gives a block at most %d", items->shared_bytes,
               MAX_SHARED_BYTES);
    call->grid[0] = (uint32_t)blocks;
    call->shared_bytes = (uint32_t)items->shared_bytes;
    return FERRY_OK;
}

static ferry_status declare_arrays(operation *op, const user_launch *launch)
{
    if (launch->items.rows)
        TRY(submit_use(launch->items.rows->count_block, op->ctx, false));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (!launch->arrays[i])
            continue;
        TRY(operation_uses(op, launch->arrays[i],
                           USE_COUNTED | (parameter_writes(parameter) ? USE_WRITE : USE_READ),
                           parameter->name));
        if (launch->arrays[i] && parameter->passing == FERRY_INOUT_)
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
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_USER,
                                            .arguments = arguments,
                                            .argument_bytes = kernel->argument_bytes,
                                            .user = *call}));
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
    user_call call = {
        .kernel = launch->kernel,
        .order = launch->order,
        .size = {.rows = items->count, .width = 1, .count = items->rows ? items->rows->count : NULL}};
    TRY(choose_shape(&op, &call, items));
    if (launch->ctx->backend->is_gpu)
        TRY(kernel_function(&call.function, launch->site, launch->ctx, launch->kernel));
    return launch_packed(&op, launch, &call);
}
