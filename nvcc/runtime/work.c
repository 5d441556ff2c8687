/* Running kernels, copies, sets and host functions on sim. Work is queued, as on a GPU, unless managed memory
 * is involved: its migrations belong to the line and the region of the launch, so such work runs before its
 * call returns, if it does not wait for the host.
 */
#include "runtime/work.h"

#include "checks/checks.h"
#include "runtime/device.h"
#include "runtime/grid.h"
#include "runtime/host_function.h"
#include "runtime/managed.h"
#include "runtime/module.h"

size_t box_reach(const box *which, struct cudaExtent extent)
{
    size_t rows, slices, reach;
    if (!extent.width || !extent.height || !extent.depth)
        return 0;
    bool overflows = __builtin_mul_overflow(extent.height - 1, which->pitch, &rows) ||
                     __builtin_mul_overflow(extent.depth - 1, which->slice_pitch, &slices) ||
                     __builtin_add_overflow(rows, slices, &reach) ||
                     __builtin_add_overflow(reach, extent.width, &reach);
    return overflows ? SIZE_MAX : reach;
}

static char *row_of(const box *which, size_t y, size_t z)
{
    return which->start + y * which->pitch + z * which->slice_pitch;
}

static void copy_rows(const copy_work *copy)
{
    for (size_t z = 0; z < copy->extent.depth; z++)
        for (size_t y = 0; y < copy->extent.height; y++) {
            memmove(row_of(&copy->to, y, z), row_of(&copy->from, y, z), copy->extent.width);
            allocations_mark_written(row_of(&copy->to, y, z), copy->extent.width);
        }
}

static void set_rows(const set_work *set)
{
    for (size_t z = 0; z < set->extent.depth; z++)
        for (size_t y = 0; y < set->extent.height; y++) {
            char *row = row_of(&set->to, y, z);
            allocations_mark_written(row, set->extent.width);
            if (set->element_bytes == 1)
                memset(row, (int)set->value, set->extent.width);
            for (size_t x = 0; set->element_bytes > 1 && x < set->extent.width; x += set->element_bytes)
                memcpy(row + x, &set->value, set->element_bytes);
        }
}

/* The side of a copy or a set that is a device variable, or NULL. */
static const box *variable_of(const work *item)
{
    if (item->type == cudaGraphNodeTypeMemset)
        return item->set.to.is_variable ? &item->set.to : NULL;
    if (item->copy.to.is_variable)
        return &item->copy.to;
    return item->copy.from.is_variable ? &item->copy.from : NULL;
}

static void run_rows(void *arguments)
{
    const work *item = arguments;
    const box *variable = variable_of(item);
    if (variable)
        module_begin_work(variable->device, item->callers->frames[0]);
    if (item->type == cudaGraphNodeTypeMemset)
        set_rows(&item->set);
    else
        copy_rows(&item->copy);
    if (variable)
        module_end_work();
}

/* Only the calling thread touches pageable memory, during the call. */
static void add_rows(footprint *to, const box *which, struct cudaExtent extent, access_type access)
{
    if (which->kind == MEMORY_PAGEABLE || !simulator_checks_hazards())
        return;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            footprint_add(to, (touched_range){row_of(which, y, z), extent.width, access, which->kind});
}

static ferry_status submit_copy(ferry_context *ctx, const work *item)
{
    copy_work copy = item->copy;
    size_t bytes = copy.extent.width * copy.extent.height * copy.extent.depth;
    bool is_linear = box_reach(&copy.to, copy.extent) == bytes &&
                     box_reach(&copy.from, copy.extent) == bytes && copy.to.start != copy.from.start;
    bool is_plain = is_linear && (!variable_of(item) || device_count() == 1);
    SCOPED(footprint_free) footprint touches = {.is_complete = true};
    if (!is_plain) {
        add_rows(&touches, &copy.from, copy.extent, ACCESS_READ);
        add_rows(&touches, &copy.to, copy.extent, ACCESS_WRITE);
    }
    sim_kernel strided = {
        .run = run_rows, .arguments = (void *)item, .bytes = sizeof *item, .touches = &touches};
    return simulator_memcpy(ctx, &(sim_copy){.callers = item->callers,
                                             .to = copy.to.start,
                                             .from = copy.from.start,
                                             .bytes = bytes,
                                             .to_kind = copy.to.kind,
                                             .from_kind = copy.from.kind,
                                             .is_async = copy.is_async,
                                             .strided = is_plain ? NULL : &strided});
}

static ferry_status submit_set(ferry_context *ctx, const work *item)
{
    SCOPED(footprint_free) footprint touches = {.is_complete = true};
    add_rows(&touches, &item->set.to, item->set.extent, ACCESS_WRITE);
    return simulator_launch(ctx, item->callers->frames[0],
                            &(sim_kernel){.name = "memset",
                                          .run = run_rows,
                                          .arguments = (void *)item,
                                          .bytes = sizeof *item,
                                          .touches = &touches,
                                          .is_memset = true});
}

static ferry_status copy_or_set(ferry_context *ctx, const work *item)
{
    bool is_copy = item->type == cudaGraphNodeTypeMemcpy;
    const box *to = is_copy ? &item->copy.to : &item->set.to, *from = is_copy ? &item->copy.from : to;
    struct cudaExtent extent = is_copy ? item->copy.extent : item->set.extent;
    if (to->kind != MEMORY_MANAGED && from->kind != MEMORY_MANAGED)
        return is_copy ? submit_copy(ctx, item) : submit_set(ctx, item);
    managed_begin_work(ctx, false);
    managed_open(to->start, box_reach(to, extent));
    managed_open(from->start, box_reach(from, extent));
    ferry_status status = is_copy ? submit_copy(ctx, item) : submit_set(ctx, item);
    managed_end_work(ctx, item->callers);
    return status;
}

/* It also records the managed memory that the function moves. */
static ferry_status work_launch(ferry_context *ctx, const call_stack *callers, const sim_kernel *function)
{
    bool may_migrate = managed_exists();
    if (may_migrate)
        managed_begin_work(ctx, true);
    ferry_status status = simulator_launch(ctx, callers->frames[0], function);
    if (may_migrate)
        managed_end_work(ctx, callers);
    return status;
}

cudaError_t work_run(ferry_context *ctx, const work *item)
{
    switch (item->type) {
    case cudaGraphNodeTypeKernel: {
        item->kernel->device = ferry_device_number(ctx);
        item->kernel->callers = item->callers;
        bool runs_at_once = checks_begin_call(item->kernel);
        ferry_status status = work_launch(ctx, item->callers,
                                          &(sim_kernel){.name = item->kernel->name,
                                                        .run = grid_run,
                                                        .arguments = item->kernel,
                                                        .bytes = item->kernel->bytes});
        if (runs_at_once)
            (void)simulator_run_queue();
        checks_end_call(item->kernel);
        return status == FERRY_OK ? cudaSuccess : error_of(status);
    }
    case cudaGraphNodeTypeMemcpy:
    case cudaGraphNodeTypeMemset: return error_of(copy_or_set(ctx, item));
    case cudaGraphNodeTypeHost:
        return host_function_queue(ctx, item->callers->frames[0],
                                   (host_call){.function = item->host.fn, .data = item->host.userData});
    default: return cudaSuccess;
    }
}
