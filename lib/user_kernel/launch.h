/* One launch of a program's kernel, between its checks and the gate. */
#ifndef USER_KERNEL_LAUNCH_H
#define USER_KERNEL_LAUNCH_H

#include "array/array.h"

typedef struct {
    ferry_site site;
    ferry_kernel_ *kernel;
    ferry_context *ctx;
    ferry_items items;                         /* with `count` set, and `rows` NULL unless it is counted */
    const void *values;                        /* the struct of arguments, for those that are no arrays */
    const ferry_array *arrays[MAX_PARAMETERS]; /* by parameter; NULL for a value */
    size_t first_use[MAX_PARAMETERS]; /* the first parameter with the same elements, which is copied once */
    const char *overlapping; /* a written parameter that shares only some elements with another, or NULL */
} user_launch;

static inline bool parameter_writes(const ferry_parameter_ *parameter)
{
    return parameter->passing == FERRY_OUT_ || parameter->passing == FERRY_INOUT_;
}

/** Queue it, on a backend that can run it. */
ferry_status user_launch_queue(const user_launch *launch);

/* In replica.c: both run the kernel on copies of its arrays. */

ferry_status user_launch_on_host(const user_launch *launch);
ferry_status user_launch_compare(const ferry_agreement_check_ *check, const user_launch *launch);

#endif
