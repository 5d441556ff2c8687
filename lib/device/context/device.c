/* The process's list of devices. */
#include "device/context/device.h"

mutex device_lock = MUTEX_INITIALIZER;

static device *devices;

device *devices_opened(void)
{
    return __atomic_load_n(&devices, __ATOMIC_ACQUIRE);
}

device *device_find(const backend *on, int ordinal)
{
    device *found = devices;
    while (found && (found->backend != on || found->ordinal != ordinal))
        found = found->next;
    if (!found && (found = malloc(sizeof *found))) {
        *found = (device){.backend = on, .ordinal = ordinal, .next = devices};
        __atomic_store_n(&devices, found, __ATOMIC_RELEASE);
    }
    return found;
}
