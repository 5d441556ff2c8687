/* An operation: the front of the launch gate. It declares the arrays that it uses, borrows temporaries, and
 * launches kernels, all under one region that opens at the first launch. */
#ifndef ARRAY_OPERATION_H
#define ARRAY_OPERATION_H

#include "array/array.h"
#include "region/registry.h"

typedef struct {
    built_in_region *region;
    ferry_site site;
    ferry_context *ctx; /* that of the first array written */
    size_t first_temporary;
    ferry_region open;
    uint64_t bytes; /* of the declared arrays */
    text shapes;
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

/** The same for `count` wide values. */
ferry_status operation_partials(operation *op, accumulator **out, int64_t count);

/** A temporary of the type `dtype` with the shape and count of `like`. */
ferry_status operation_temporary_like(operation *op, ferry_array *out, ferry_dtype dtype,
                                      const ferry_array *like);

/** Give back, when the block ends, the temporaries that were borrowed inside it. */
#define TEMPORARY_SCOPE(op) \
    FERRY_SCOPED_(temporary_scope_end, const temporary_scope) = {(op)->ctx, (op)->ctx->temporaries_in_use}
typedef struct {
    ferry_context *ctx;
    size_t in_use;
} temporary_scope;
void temporary_scope_end(const temporary_scope *scope);

ferry_status operation_launch(operation *op, kernel_call *call);

/* With these, a kernel need only handle packed arrays that do not overlap. */

/** `a` itself if it is packed, and otherwise a packed copy. */
ferry_status operation_input(operation *op, ferry_array *out, const ferry_array *a);

/** Where to compute `result`: itself if it is packed and overlaps none of the inputs, else a temporary. */
ferry_status operation_output(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count);

/** The same, for a kernel that reads the result's old values, or leaves some of them. */
ferry_status operation_update(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count);

/** Copy what was computed into `result`, unless it is there already. */
ferry_status operation_commit(operation *op, const ferry_array *result, const ferry_array *computed);

#endif
