/* Reading a user's kernel's parameters and arguments, in the layouts that the macros of <ferry/kernel.h>
 * compile into a program. */
#ifndef KERNELS_COMMON_USER_PARAMETERS_H
#define KERNELS_COMMON_USER_PARAMETERS_H

#include "common/user.h"

#include <ferry/kernel_parameters.h>

enum { MAX_VIEW_AXES = 4 };

/** The number of a kernel's parameters with this passing. */
BODY int kernel_count(const ferry_kernel_ *kernel, int passing)
{
    int count = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        count += kernel->parameters[i].passing == passing;
    return count;
}

/** Whether a GPU runs the kernel with a thread for each item, in blocks of any size. */
BODY bool has_thread_per_item(const ferry_kernel_ *kernel)
{
    return kernel->indices == 1 && !kernel_count(kernel, FERRY_REDUCE_) &&
           !kernel_count(kernel, FERRY_DEPOSIT_);
}

/** The axes of a view or a deposit, and 0 for any other parameter. */
BODY int parameter_axes(const ferry_parameter_ *parameter)
{
    return parameter->passing == FERRY_REDUCE_ ? 0 : (int)parameter->detail;
}

BODY bool parameter_writes(const ferry_parameter_ *parameter)
{
    return parameter->passing != FERRY_IN_ && parameter->passing != FERRY_VALUE_ &&
           parameter->passing != FERRY_DEVICE_VALUE_;
}

/** Whether the kernel gets the array as a packed pointer. */
BODY bool parameter_is_pointer(const ferry_parameter_ *parameter)
{
    return parameter->passing < FERRY_VALUE_ && !parameter_axes(parameter);
}

/** Whether a parameter is FERRY_ARGMIN or FERRY_ARGMAX. */
BODY bool parameter_finds_item(const ferry_parameter_ *parameter)
{
    return parameter->passing == FERRY_REDUCE_ &&
           (parameter->detail == FERRY_ARGMIN || parameter->detail == FERRY_ARGMAX);
}

/** The argument of a view or a deposit, with room for any number of axes. */
typedef struct {
    char *data;
    ferry_access_ access;
    int axes;
    int64_t shape[MAX_VIEW_AXES], strides[MAX_VIEW_AXES];
} view_argument;

BODY view_argument load_view(const void *arguments, const ferry_parameter_ *parameter)
{
    const char *from = (const char *)arguments + parameter->offset;
    view_argument view = {NULL, {NULL, 0, 0, 0}, parameter_axes(parameter), {0}, {0}};
    size_t head = offsetof(view_argument, axes), list = (size_t)view.axes * sizeof(int64_t);
    memcpy(&view, from, head);
    memcpy(view.shape, from + head, list);
    memcpy(view.strides, from + head + list, list);
    return view;
}

BODY void store_view(void *arguments, const ferry_parameter_ *parameter, const view_argument *view)
{
    char *to = (char *)arguments + parameter->offset;
    size_t head = offsetof(view_argument, axes), list = (size_t)view->axes * sizeof(int64_t);
    memcpy(to, view, head);
    memcpy(to + head, view->shape, list);
    memcpy(to + head + list, view->strides, list);
}

BODY int64_t view_elements(const view_argument *view)
{
    int64_t elements = 1;
    for (int d = 0; d < view->axes; d++)
        elements *= view->shape[d];
    return elements;
}

/** The size of what a deposit keeps for one element. */
BODY int64_t deposit_bytes(const view_argument *target, const ferry_parameter_ *parameter)
{
    return target->access.adding & FERRY_ADD_IN_BINS_ ? BIN_WORDS * (int64_t)sizeof(uint64_t)
                                                      : element_bytes(parameter->dtype);
}

/** The start of a reduction's argument, as it is queued. */
typedef struct {
    void *result;
    accumulator *partials; /* the values of max_item_spans spans, and then their items */
} reducer_argument;

#endif
