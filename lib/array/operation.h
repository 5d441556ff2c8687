/* An operation: what one public call does on a device. It declares the arrays that it uses, borrows
 * temporaries, and submits kernels to the launch gate, all inside one region that opens at the first
 * launch. */
#ifndef ARRAY_OPERATION_H
#define ARRAY_OPERATION_H

#include "array/array.h"
#include "device/context/workspace.h"
#include "device/hazard/footprint.h"
#include "profile/region/registry.h"

typedef struct {
    built_in_region *region;
    ferry_site site;
    ferry_context *ctx; /* that of the first array written */
    size_t first_workspace;
    ferry_region open;
    built_in_region *part; /* if set, each launch is this region, inside the operation's */
    uint64_t bytes;        /* of the declared arrays */
    text shapes;
    footprint touches; /* of the declared arrays, if sim looks for races */
} operation;

#define KERNEL_PREFIX "ferry.kernel."
#define KERNEL_REGION(name)                \
    {                                      \
        KERNEL_PREFIX name, "ferry.kernel" \
    }

/** Declare an operation that lasts until the end of the block, as the region "ferry.kernel.<name>". */
#define OPERATION(op, site, name)                             \
    static built_in_region op##_region = KERNEL_REGION(name); \
    OPERATION_IN(op, site, &op##_region)
#define OPERATION_IN(op, site, region) SCOPED(operation_end) operation op = {region, site}

void operation_end(operation *op);

/** Choose the context, for an operation whose first array is not an output. */
void operation_runs_on(operation *op, ferry_context *ctx);

/** End the region early and keep the temporaries, for a transfer that follows. */
void operation_close_region(operation *op);

static inline const char *operation_name(const operation *op)
{
    return op->region->name + sizeof KERNEL_PREFIX - 1;
}

/** REQUIRE, with the operation's name before the message. */
#define OP_REQUIRE(op, condition, ...)                                                         \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            error_set(__VA_ARGS__);                                                            \
            return FAIL(FERRY_ERR_ARGUMENT, "%s: %s", operation_name(op), ferry_last_error()); \
        }                                                                                      \
    } while (0)

/** How an operation uses an array. A counted view is refused unless USE_COUNTED is among them. */
enum { USE_READ = 0, USE_WRITE = 1, USE_COUNTED = 2 };

/** Declare an array, an output first. `role` names it in errors: "the output". */
ferry_status operation_uses(operation *op, const ferry_array *a, unsigned use, const char *role);

/** Declare one of several arrays that have the same rows, any of them counted. `rows` starts all zero, and
 *  becomes the first of them with the count of all. */
ferry_status operation_uses_rows(operation *op, ferry_array *rows, const ferry_array *a, unsigned use,
                                 const char *role);

/** The same, for integers in one dimension. */
ferry_status operation_uses_keys(operation *op, ferry_array *rows, const ferry_array *a, unsigned use,
                                 const char *role);

/** Borrow a packed array until the operation ends. Its memory is reused, so a steady step allocates none. */
ferry_status operation_temporary(operation *op, ferry_array *out, ferry_dtype dtype, int ndim,
                                 const int64_t *shape);

/** The same for `count` accumulators, in which a reduction keeps its partial results. */
ferry_status operation_partials(operation *op, accumulator **out, int64_t count);

/** A temporary of the type `dtype` with the shape and count of `like`. */
ferry_status operation_temporary_like(operation *op, ferry_array *out, ferry_dtype dtype,
                                      const ferry_array *like);

/** Open the operation's region, unless it is open, and submit a kernel to the launch gate. */
ferry_status operation_launch(operation *op, kernel_call *call);

#endif
