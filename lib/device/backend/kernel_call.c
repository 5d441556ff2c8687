/* Building a kernel's call over plain bytes, and keeping the arguments of one that is queued or captured. */
#include "device/backend/backend.h"

#include <stdlib.h>
#include <string.h>

kernel_call kernel_call_elementwise(int function, ferry_dtype type, void *out, size_t bytes)
{
    int64_t count = (int64_t)bytes / element_bytes(type);
    return (kernel_call){.kernel = KERNEL_ELEMENTWISE,
                         .type = type,
                         .elementwise = {.function = function,
                                         .size = {.rows = count, .width = 1},
                                         .ndim = 1,
                                         .shape = {count},
                                         .operands = {{.data = out, .strides = {1}}}}};
}

bool kernel_call_copy_arguments(kernel_call *call)
{
    enum { ALIGNMENT = 64 };
    if (call->argument_bytes == 0)
        return true;
    void *copy;
    if (posix_memalign(&copy, ALIGNMENT, call->argument_bytes) != 0)
        return false;
    call->arguments = memcpy(copy, call->arguments, call->argument_bytes);
    return true;
}

void kernel_call_free_arguments(const kernel_call *call)
{
    if (call->argument_bytes > 0)
        free(call->arguments);
}
