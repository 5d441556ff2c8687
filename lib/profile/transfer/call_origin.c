/* Each thread's origin, and the switch of device times. */
#include "profile/transfer/call_origin.h"

#include "profile/region/registry.h"

#include <ferry/profile.h>

_Thread_local call_origin current_origin;
static bool times_device;

ferry_status ferry_enable_device_time(bool on)
{
    __atomic_store_n(&times_device, on, __ATOMIC_RELAXED);
    return FERRY_OK;
}

bool device_time_is_on(void)
{
    return __atomic_load_n(&times_device, __ATOMIC_RELAXED) && profile_is_recording();
}
