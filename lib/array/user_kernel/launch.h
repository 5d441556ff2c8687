/* One launch of a program's kernel, between its checks and the gate. */
#ifndef ARRAY_USER_KERNEL_LAUNCH_H
#define ARRAY_USER_KERNEL_LAUNCH_H

#include "array/array.h"
#include "common/user_parameters.h"

typedef struct {
    ferry_site site;
    ferry_kernel_ *kernel;
    ferry_context *ctx;
    item_box items;
    storage *count_block;       /* of the items' count, if they follow a counted view */
    uint32_t block[3], grid[3]; /* as the user gave them, like `shared_bytes` */
    size_t shared_bytes;
    bool deposits_repeat;
    const void *values;                        /* the struct of arguments, for those that are no arrays */
    const ferry_array *arrays[MAX_PARAMETERS]; /* by parameter; NULL for a value */
    size_t first_use[MAX_PARAMETERS]; /* the first parameter with the same elements, which is copied once */
    bool is_overwritten[MAX_PARAMETERS]; /* an input that overlaps an output, and so is copied first */
    bool outputs_overlap;
    const char *overlapping; /* an output that shares only some elements with another, or NULL */
} user_launch;

/** Set the launch's context, items and shape. In items.c. */
ferry_status user_launch_read_items(user_launch *launch, const ferry_items *given);

/** Queue it, on a backend that can run it. */
ferry_status user_launch_queue(const user_launch *launch);

/** A launch on another context, with its own copies of the arrays. All zero is empty. */
typedef struct {
    user_launch launch;
    ferry_array *copies[MAX_PARAMETERS];
} copied_launch;

/** Copy the launch's arrays to `ctx`, as transfers with this reason, and queue it there. */
ferry_status run_on_copies(copied_launch *copy, const user_launch *launch, ferry_context *ctx,
                           ferry_reasons reason);
void copied_launch_free(copied_launch *copy);

/* In fallback.c and agreement.c. */
ferry_status user_launch_on_host(const user_launch *launch);
ferry_status user_launch_compare(const ferry_agreement_check_ *check, const user_launch *launch);

#endif
