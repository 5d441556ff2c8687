/* Queueing a user's kernel whose arguments have been checked: choosing its grid, turning its arrays into
 * arguments, and finding its device code. */
#include "array/user_kernel/launch.h"

#include "array/packing.h"
#include "array/user_kernel/compile.h"
#include "array/user_kernel/section.h"
#include "base/notes.h"
#include "device/queue/submit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEFAULT_BLOCK_THREADS = 256 };

/* CUDA's limits on a block. Shared memory differs between GPUs: this is the most that any has, as on an H100.
 */
enum { MAX_BLOCK_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_SHARED_BYTES = 227 << 10 };

/* Checked on every backend, so that a test without a GPU finds a shape that CUDA would refuse. */
static ferry_status choose_shape(operation *op, user_call *call, const user_launch *launch)
{
    static const uint32_t default_block[] = {DEFAULT_BLOCK_THREADS, 1, 1};
    uint64_t threads = 1;
    for (int d = 0; d < 3; d++) {
        call->block[d] = launch->block[d] ? launch->block[d] : default_block[d];
        call->grid[d] = launch->grid[d] ? launch->grid[d] : 1;
        threads *= (uint64_t)min64(call->block[d], MAX_BLOCK_THREADS + 1);
    }
    OP_REQUIRE(op, threads <= MAX_BLOCK_THREADS, "a block of %u by %u by %u has more than %d threads",
               call->block[0], call->block[1], call->block[2], MAX_BLOCK_THREADS);
    OP_REQUIRE(op, call->block[2] <= MAX_BLOCK_Z, "a block of %u by %u by %u has more than %d threads in z",
               call->block[0], call->block[1], call->block[2], MAX_BLOCK_Z);
    int64_t items = launch->items.size.rows * launch->items.size.width;
    int64_t blocks = launch->grid[0] ? launch->grid[0] : (items - 1) / (int64_t)threads + 1;
    OP_REQUIRE(op, blocks <= INT32_MAX && call->grid[1] <= UINT16_MAX && call->grid[2] <= UINT16_MAX,
               "a grid of %" PRId64 " by %u by %u blocks is larger than CUDA allows", blocks, call->grid[1],
               call->grid[2]);
    OP_REQUIRE(op, launch->shared_bytes <= MAX_SHARED_BYTES,
               "%zu bytes of shared memory are too many: a GPU gives a block at most %d",
               launch->shared_bytes, MAX_SHARED_BYTES);
    call->grid[0] = (uint32_t)blocks;
    call->shared_bytes = (uint32_t)launch->shared_bytes;
    return FERRY_OK;
}

static ferry_status declare_arrays(operation *op, const user_launch *launch)
{
    if (launch->count_block)
        TRY(submit_use(launch->count_block, op->ctx, false));
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (!launch->arrays[i])
            continue;
        TRY(operation_uses(op, launch->arrays[i],
                           USE_COUNTED | (parameter_writes(parameter) ? USE_WRITE : USE_READ),
                           parameter->name));
        if (parameter->passing == FERRY_INOUT_ || parameter->passing == FERRY_DEPOSIT_)
            op->bytes += array_bytes(launch->arrays[i]);
    }
    return FERRY_OK;
}

static bool uses_bins(const user_launch *launch, const ferry_parameter_ *parameter)
{
    return launch->deposits_repeat && parameter->passing == FERRY_DEPOSIT_ && is_float(parameter->dtype);
}

/* Empty sums for a repeatable deposit, described with the shape of its array. */
static ferry_status take_bins(operation *op, ferry_array *out, const ferry_array *array)
{
    ferry_array words;
    TRY(operation_temporary(op, &words, FERRY_U64, 2, (int64_t[]){array_size(array), BIN_WORDS}));
    *out = array_shaped_like(&words, array);
    return elementwise_zero(op, &words);
}

static ferry_status add_bins(operation *op, const ferry_array *array, const ferry_array *bins)
{
    ferry_array sums;
    TRY(operation_temporary_like(op, &sums, array->dtype, array));
    unbin_call call = {
        .size = {array_size(array), 1}, .out = sums.data, .bins = (const uint64_t *)bins->data};
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_UNBIN, .type = array->dtype, .unbin = call}));
    return elementwise_launch(op, FERRY_ADD, array->dtype, array, (elementwise_input[]){{array}, {&sums}}, 2);
}

static ferry_status copy_input(operation *op, ferry_array *copy, const ferry_array *input)
{
    TRY(operation_temporary_like(op, copy, input->dtype, input));
    return operation_pack(op, copy, input);
}

/* Choose the memory that the kernel uses for parameter `i`, and write its argument. */
static ferry_status pass_array(operation *op, char *arguments, ferry_array *used, const user_launch *launch,
                               size_t i)
{
    const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
    ferry_array whole = array_uncounted(launch->arrays[i]);
    if (launch->first_use[i] < i)
        used[i] = used[launch->first_use[i]];
    else if (launch->is_overwritten[i])
        TRY(copy_input(op, &used[i], &whole));
    else if (uses_bins(launch, parameter))
        TRY(take_bins(op, &used[i], &whole));
    else if (parameter_axes(parameter))
        used[i] = whole;
    else
        TRY(operation_input(op, &used[i], &whole));

    if (parameter_axes(parameter)) {
        view_argument view = {.data = used[i].data,
                              .access = {.parameter = (int16_t)i,
                                         .adding = uses_bins(launch, parameter) ? FERRY_ADD_IN_BINS_ : 0},
                              .axes = whole.ndim};
        memcpy(view.shape, used[i].shape, sizeof view.shape);
        memcpy(view.strides, used[i].strides, sizeof view.strides);
        store_view(arguments, parameter, &view);
    } else if (parameter->passing == FERRY_REDUCE_) {
        reducer_argument reducer = {.result = used[i].data};
        TRY(operation_partials(op, &reducer.partials, 2 * max_item_spans(&launch->items)));
        memcpy(arguments + parameter->offset, &reducer, sizeof reducer);
    } else {
        memcpy(arguments + parameter->offset, &used[i].data, sizeof(char *));
    }
    return FERRY_OK;
}

static ferry_status launch_with_arrays(operation *op, const user_launch *launch, const user_call *call)
{
    const ferry_kernel_ *kernel = launch->kernel;
    _Alignas(64) char arguments[MAX_ARGUMENT_BYTES];
    memcpy(arguments, launch->values, kernel->argument_bytes);
    ferry_array used[MAX_PARAMETERS];
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (launch->arrays[i])
            TRY(pass_array(op, arguments, used, launch, i));
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_USER,
                                            .arguments = arguments,
                                            .argument_bytes = kernel->argument_bytes,
                                            .user = *call}));
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (launch->arrays[i] && parameter_writes(&kernel->parameters[i])) {
            ferry_array whole = array_uncounted(launch->arrays[i]);
            TRY(uses_bins(launch, &kernel->parameters[i]) ? add_bins(op, &whole, &used[i])
                                                          : operation_commit(op, &whole, &used[i]));
        }
    return FERRY_OK;
}

/* Whether a value is, or has a member that is, the address of something. */
static bool holds_address(const user_launch *launch, const ferry_parameter_ *parameter)
{
    if (parameter->passing != FERRY_VALUE_ || parameter->dtype != FERRY_U8)
        return false;
    for (size_t at = 0; at + sizeof(char *) <= parameter->bytes; at += sizeof(char *)) {
        uintptr_t address;
        unsigned char is_resident;
        memcpy(&address, (const char *)launch->values + parameter->offset + at, sizeof address);
        uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the bytes may be any number
        if (page && mincore((void *)page, 1, &is_resident) == 0)
            return true;
    }
    return false;
}

static section_effects effects_of(const ferry_kernel_ *kernel)
{
    struct ferry_kernel_state_ *state = kernel->state;
    LOCKED(&compile_lock);
    if (!state->has_effects)
        state->effects = section_find_effects(state->code);
    state->has_effects = true;
    return state->effects;
}

/* sim checks a kernel on copies of its arrays, which a second way to the same memory would not see. */
static bool plan_pointer_check(pointer_check *check, const user_launch *launch)
{
    const ferry_kernel_ *kernel = launch->kernel;
    if (!launch->ctx->backend->is_simulated || kernel->form != FERRY_BODY_ || launch->outputs_overlap)
        return false;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (holds_address(launch, &kernel->parameters[i]))
            return false;
        check->bytes[i] = launch->arrays[i] ? (int64_t)array_bytes(launch->arrays[i]) : 0;
    }
    check->runs = &kernel->state->checked_runs;
    check->effects = effects_of(kernel);
    if ((check->effects.has_atomics || check->effects.prints) && kernel_count(kernel, FERRY_INOUT_))
        note_add("The kernel %s, at %s:%d, was not checked for races, since its file uses %s.", kernel->name,
                 kernel->file, kernel->line, check->effects.prints ? "printf" : "atomics");
    return true;
}

static void note_unchecked(const ferry_kernel_ *kernel)
{
    SCOPED_TEXT(names);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (parameter_is_pointer(&kernel->parameters[i]))
            text_add(&names, "%s%s", names.bytes.count ? ", " : "", kernel->parameters[i].name);
    if (names.bytes.count)
        note_add("In the kernel %s, at %s:%d, indices into %s were not checked. Declare such an array with "
                 "its axes, and they are.",
                 kernel->name, kernel->file, kernel->line, text_string(&names));
}

static bool needs_general_code(const user_launch *launch, bool checks_indices)
{
    for (size_t i = 0; i < launch->kernel->parameter_count; i++) {
        const ferry_parameter_ *parameter = &launch->kernel->parameters[i];
        if (uses_bins(launch, parameter) || (checks_indices && parameter_axes(parameter)))
            return true;
    }
    return false;
}

ferry_status user_launch_queue(const user_launch *launch)
{
    const ferry_kernel_ *kernel = launch->kernel;
    TRY(capture_allows_work(launch->ctx));
    OPERATION_IN(op, launch->site, &kernel->state->region);
    operation_runs_on(&op, launch->ctx);
    TRY(declare_arrays(&op, launch));
    if (launch->items.size.rows * launch->items.size.width == 0 && !launch->grid[0] &&
        !kernel_count(kernel, FERRY_REDUCE_))
        return FERRY_OK;
    user_call call = {
        .kernel = kernel, .items = launch->items, .checks_indices = launch->ctx->checks_indices};
    if (call.checks_indices && !plan_pointer_check(&call.pointer_check, launch) &&
        kernel->form == FERRY_BODY_)
        note_unchecked(kernel);
    TRY(choose_shape(&op, &call, launch));
    if (launch->ctx->backend->is_gpu)
        TRY(kernel_function(&call.function, launch->site, launch->ctx, kernel,
                            needs_general_code(launch, call.checks_indices)));
    return launch_with_arrays(&op, launch, &call);
}
