/* The arguments of a user's kernel, which a call that is queued or captured must keep a copy of. */
#include "device/backend/backend.h"

#include <stdlib.h>
#include <string.h>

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
