/* Checking an operation's arrays, lending it temporaries, and launching its kernels inside its region. */
#include "array/operation.h"

#include "device/hazard/hazard.h"
#include "device/queue/submit.h"
#include "profile/region/stack.h"

void operation_runs_on(operation *op, ferry_context *ctx)
{
    op->ctx = ctx;
    op->first_workspace = ctx->workspaces_in_use;
}

void operation_close_region(operation *op)
{
    if (op->open)
        (void)ferry_region_end(op->open);
    op->open = 0;
}

void operation_end(operation *op)
{
    operation_close_region(op);
    if (op->ctx)
        op->ctx->workspaces_in_use = op->first_workspace;
    if (op->shapes.bytes.items)
        text_free(&op->shapes);
    if (op->touches.ranges.items)
        footprint_free(&op->touches);
}

static bool names_shapes(operation *op)
{
    return (region_flags() & FERRY_NAME_SHAPES) && (region_mode(built_in_handle(op->region)) & MODE_TIMED);
}

/* Ferry orders the uses of its arrays itself, so these serve only against work on raw pointers. A view counts
 * by its rows, and is left out if that would take many ranges. */
static void note_footprint(operation *op, const ferry_array *a, access_type access)
{
    enum { MAX_RANGES = 256 };
    int outer = a->ndim;
    int64_t run = 1, size = array_size(a), element = element_bytes(a->dtype);
    while (outer > 0 && (a->shape[outer - 1] == 1 || a->strides[outer - 1] == run))
        run *= a->shape[--outer];
    for (int64_t i = 0; size > 0 && size / run <= MAX_RANGES && i < size / run; i++) {
        int64_t offset = 0, rest = i;
        for (int d = outer; d-- > 0; rest /= a->shape[d])
            offset += rest % a->shape[d] * a->strides[d];
        footprint_add(&op->touches, (touched_range){a->data + offset * element, (size_t)(run * element),
                                                    access, MEMORY_DEVICE});
    }
}

ferry_status operation_uses(operation *op, const ferry_array *a, unsigned use, const char *role)
{
    OP_REQUIRE(op, a, "%s is NULL", role);
    ferry_context *home = array_context(a);
    if (!op->ctx) {
        TRY(capture_allows_work(home));
        operation_runs_on(op, home);
    }
    OP_REQUIRE(op, home->device == op->ctx->device,
               "%s is on %s:%d and the output on %s:%d; ferry_copy moves arrays", role, home->backend->name,
               home->device->ordinal, op->ctx->backend->name, op->ctx->device->ordinal);
    OP_REQUIRE(op, !(use & USE_WRITE) || home == op->ctx, "%s is on another context than the first output",
               role);
    OP_REQUIRE(op, !a->count || (use & USE_COUNTED), "%s cannot be a counted view", role);
    if (a->count)
        TRY(submit_use(a->count_block, op->ctx, false));
    if (names_shapes(op))
        text_add(&op->shapes, " %s", label_array(a).string);
    op->bytes += array_bytes(a);
    if (checks_hazards && home->backend->is_simulated)
        note_footprint(op, a, use & USE_WRITE ? ACCESS_WRITE : ACCESS_READ);
    return submit_use(a->block, op->ctx, use & USE_WRITE);
}

ferry_status operation_uses_rows(operation *op, ferry_array *rows, const ferry_array *a, unsigned use,
                                 const char *role)
{
    TRY(operation_uses(op, a, use | USE_COUNTED, role));
    OP_REQUIRE(op, a->ndim > 0, "%s has no rows: it is %s", role, label_array(a).string);
    if (rows->ndim == 0)
        *rows = *a;
    OP_REQUIRE(op, a->shape[0] == rows->shape[0], "%s is %s, and must have the rows of %s", role,
               label_array(a).string, label_array(rows).string);
    OP_REQUIRE(op, !a->count || !rows->count || a->count == rows->count,
               "%s has another count than the other arrays", role);
    if (a->count)
        *rows = array_counted_like(rows, a);
    return FERRY_OK;
}

ferry_status operation_uses_keys(operation *op, ferry_array *rows, const ferry_array *a, unsigned use,
                                 const char *role)
{
    TRY(operation_uses_rows(op, rows, a, use, role));
    OP_REQUIRE(op, a->ndim == 1 && is_integer(a->dtype), "%s must be integers in one dimension, not %s", role,
               label_array(a).string);
    return FERRY_OK;
}

ferry_status operation_temporary(operation *op, ferry_array *out, ferry_dtype dtype, int ndim,
                                 const int64_t *shape)
{
    TRY(array_describe(out, dtype, ndim, shape));
    TRY(workspace_take(op->site, &out->block, op->ctx, array_bytes(out)));
    out->data = out->block->memory;
    return submit_use(out->block, op->ctx, true);
}

ferry_status operation_partials(operation *op, accumulator **out, int64_t count)
{
    ferry_array partials;
    TRY(operation_temporary(op, &partials, FERRY_U8, 2, (int64_t[]){count, sizeof **out}));
    *out = (accumulator *)partials.data;
    return FERRY_OK;
}

ferry_status operation_temporary_like(operation *op, ferry_array *out, ferry_dtype dtype,
                                      const ferry_array *like)
{
    TRY(operation_temporary(op, out, dtype, like->ndim, like->shape));
    *out = array_counted_like(out, like);
    return FERRY_OK;
}

static void open_region(operation *op)
{
    op->open = built_in_handle(op->region);
    if (op->shapes.bytes.count > 0) {
        char name[MAX_NAME_BYTES];
        (void)snprintf(name, sizeof name, "%s%s", op->region->name, text_string(&op->shapes));
        ferry_region shaped = region_register_built_in(name, op->region->tag);
        op->open = shaped ? shaped : op->open;
    }
    ferry_region_begin(op->open);
}

ferry_status operation_launch(operation *op, kernel_call *call)
{
    if (!op->open)
        open_region(op);
    launch_request request = {.site = op->site,
                              .name = operation_name(op),
                              .region = op->open,
                              .bytes = op->bytes,
                              .touches = &op->touches};
    if (op->part) {
        request.region = built_in_handle(op->part);
        request.bytes = 0;
        IN_REGION(request.region);
        return submit_launch(op->ctx, call, &request);
    }
    op->bytes = 0; /* they count once for all of the operation's launches */
    return submit_launch(op->ctx, call, &request);
}
