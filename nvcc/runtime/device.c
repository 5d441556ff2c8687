/* Opening the devices, choosing one, and what a program may ask of each or set on it. */
#include "runtime/device.h"

#include "base/number.h"
#include "profile/check/budget_check.h"
#include "runtime/managed.h"
#include "runtime/stream.h"

#include <ferry/profile.h>

#define GIVE(out, value) ((out) ? (*(out) = (value), cudaSuccess) : keep_error(cudaErrorInvalidValue))

/** An H100's rules for a limit. A value is raised to `least`, and then to a multiple of `step`. */
typedef struct {
    size_t initial, least, step, most;
} limit_rule;

static const limit_rule limit_rules[] = {
    [cudaLimitStackSize] = {.initial = 1024, .step = 16, .most = 512 << 10},
    [cudaLimitPrintfFifoSize] = {.initial = 8650752, .least = 512 << 10, .step = 256, .most = SIZE_MAX},
    [cudaLimitMallocHeapSize] = {.initial = 8 << 20, .least = 4 << 20, .step = 64 << 10, .most = SIZE_MAX},
    [cudaLimitDevRuntimeSyncDepth] = {.initial = 2, .step = 1, .most = 24},
    [cudaLimitDevRuntimePendingLaunchCount] = {.initial = 2048, .least = 32, .step = 1, .most = SIZE_MAX},
    [cudaLimitMaxL2FetchGranularity] = {.initial = 64, .step = 1, .most = 128},
    [cudaLimitPersistingL2CacheSize] = {.initial = 9830400, .step = 3276800, .most = 32768000},
};

typedef struct {
    ferry_context *legacy;
    unsigned flags;
    enum cudaFuncCache cache_preference;
    size_t limits[COUNT_OF(limit_rules)];
} device_state;

static device_state devices[MAX_SIM_DEVICES];
static int visible_count;
static int installed_numbers[MAX_SIM_DEVICES]; /* of the visible ones */
static size_t memory_bytes;
static cudaError_t opening_error;

static device_state *current(void)
{
    return &devices[simulator_current_device()];
}

/* As in CUDA, the list ends before its first entry that is not a device, and may not repeat one. */
static cudaError_t read_visible_devices(const char *list, int installed)
{
    uint64_t seen = 0;
    for (const char *entry = list;; entry++) {
        char *end;
        long number = strtol(entry, &end, 10);
        if (end == entry || number < 0 || number >= installed)
            break;
        if (seen & UINT64_C(1) << number)
            return cudaErrorInvalidDevice;
        seen |= UINT64_C(1) << number;
        installed_numbers[visible_count++] = (int)number;
        if (!(entry = strchr(end, ',')))
            break;
    }
    return visible_count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

/* CUDA_VISIBLE_DEVICES usually speaks of the machine's own GPUs, and a budget has the number that was left
 * after it. So it applies only where the setting gives the devices. */
static cudaError_t find_devices(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    int installed = simulator_device_count();
    if (!list || !setting_text(SETTING_SIM_DEVICES)) {
        for (; visible_count < installed; visible_count++)
            installed_numbers[visible_count] = visible_count;
        return cudaSuccess;
    }
    cudaError_t error = read_visible_devices(list, installed);
    if (error != cudaSuccess) {
        visible_count = 0;
        print_message("CUDA_VISIBLE_DEVICES=%s must name some of the %d devices of --sim-devices, each once",
                      list, installed);
    }
    return error;
}

void device_restore_settings(void)
{
    device_state *device = current();
    *device = (device_state){.legacy = device->legacy};
    for (size_t i = 0; i < COUNT_OF(limit_rules); i++)
        device->limits[i] = limit_rules[i].initial;
}

static void open_devices(void)
{
    opening_error = find_devices();
    for (int device = visible_count - 1; device >= 0; device--) {
        simulator_select_device(device);
        device_restore_settings();
        if (opening_error == cudaSuccess && ferry_shared_context(&current()->legacy, NULL) != FERRY_OK) {
            print_message("%s", ferry_last_error());
            opening_error = cudaErrorInitializationError;
        }
    }
    if (opening_error == cudaSuccess)
        memory_bytes = simulator_total_memory_bytes(current()->legacy);
    budget_note_condition(CONDITION_DEVICES, (uint64_t)visible_count);
    device_note_conditions();
}

int device_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_devices);
    return visible_count;
}

cudaError_t device_check_number(int device)
{
    int count = device_count();
    CUDA_TRY(keep_error(opening_error));
    CUDA_REQUIRE(device >= 0 && device < count, cudaErrorInvalidDevice);
    return cudaSuccess;
}

cudaError_t device_ready(void)
{
    CUDA_TRY(check_not_in_host_function());
    CUDA_TRY(device_check_number(0));
    CUDA_TRY(managed_variables_prepare(current()->legacy));
    return keep_error(device_failure());
}

ferry_context *device_context(int device)
{
    return devices[device].legacy;
}

ferry_context *default_context(void)
{
    return current()->legacy;
}

size_t device_memory_bytes(void)
{
    return memory_bytes;
}

device_owner device_current_owner(void)
{
    return (device_owner){.device = simulator_current_device(),
                          .resets = simulator_resets(default_context())};
}

bool device_owner_exists(device_owner owner)
{
    return owner.resets == simulator_resets(device_context(owner.device));
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return GIVE(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return GIVE(version, CUDART_VERSION);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    CUDA_TRY(device_check_number(0));
    return GIVE(count, visible_count);
}

cudaError_t cudaGetDevice(int *device)
{
    CUDA_TRY(check_not_in_host_function());
    CUDA_TRY(device_check_number(0));
    return GIVE(device, simulator_current_device());
}

cudaError_t cudaSetDevice(int device)
{
    CUDA_TRY(check_not_in_host_function());
    CUDA_TRY(device_check_number(device));
    CUDA_REQUIRE(device_failure() != cudaErrorDevicesUnavailable, cudaErrorDevicesUnavailable);
    simulator_select_device(device);
    return cudaSuccess;
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    CUDA_REQUIRE(wanted, cudaErrorInvalidValue);
    CUDA_TRY(device_check_number(0));
    return GIVE(device, 0);
}

static struct cudaDeviceProp properties_of(int device)
{
    struct cudaDeviceProp all = *device_properties();
    all.totalGlobalMem = memory_bytes;
    all.pciBusID = installed_numbers[device];
    all.uuid.bytes[sizeof all.uuid.bytes - 1] = (char)installed_numbers[device];
    return all;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    CUDA_REQUIRE(properties, cudaErrorInvalidValue);
    CUDA_TRY(device_check_number(device));
    *properties = properties_of(device);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    CUDA_TRY(check_not_in_host_function());
    CUDA_REQUIRE(value, cudaErrorInvalidValue);
    CUDA_TRY(device_check_number(device));
    struct cudaDeviceProp all = properties_of(device);
#define ANSWER(name, number, member) \
    case cudaDevAttr##name: *value = (int)all.member; return cudaSuccess;
    switch (attribute) {
        FERRY_CUDA_ATTRIBUTES_(ANSWER)
    default: CUDA_REQUIRE(attribute > 0 && attribute < cudaDevAttrMax, cudaErrorInvalidValue);
    }
    *value = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int bytes, int device)
{
    CUDA_REQUIRE(id && bytes > 0, cudaErrorInvalidValue);
    CUDA_TRY(device_check_number(device));
    CUDA_REQUIRE(snprintf(id, (size_t)bytes, "0000:%02X:00.0", (unsigned)installed_numbers[device]) < bytes,
                 cudaErrorInvalidValue);
    return cudaSuccess;
}

/* The domain and the function may be left out. */
cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *id)
{
    CUDA_REQUIRE(device && id && strchr(id, ':'), cudaErrorInvalidValue);
    CUDA_TRY(device_check_number(0));
    const char *bus = strchr(id, ':') == strrchr(id, ':') ? id : strchr(id, ':') + 1;
    for (int each = 0; each < visible_count; each++)
        if (installed_numbers[each] == strtol(bus, NULL, 16))
            return GIVE(device, each);
    return keep_error(cudaErrorInvalidDevice);
}

/* CUDA accepts any of the lowest eight bits, but only one way of scheduling. */
cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    unsigned schedules = cudaDeviceScheduleSpin | cudaDeviceScheduleYield | cudaDeviceScheduleBlockingSync;
    CUDA_TRY(device_check_number(0));
    CUDA_REQUIRE(flags <= UINT8_MAX && __builtin_popcount(flags & schedules) <= 1, cudaErrorInvalidValue);
    current()->flags = flags & (schedules | cudaDeviceLmemResizeToMax);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    CUDA_TRY(device_check_number(0));
    return GIVE(flags, current()->flags | cudaDeviceMapHost);
}

static cudaError_t check_limit(enum cudaLimit limit)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE((size_t)limit < COUNT_OF(limit_rules), cudaErrorInvalidValue);
    CUDA_REQUIRE(limit != cudaLimitDevRuntimeSyncDepth || device_properties()->major < 9,
                 cudaErrorUnsupportedLimit);
    return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    CUDA_TRY(check_limit(limit));
    CUDA_TRY(capture_check_unsafe_call());
    const limit_rule *rule = &limit_rules[limit];
    CUDA_REQUIRE(value <= rule->most, cudaErrorInvalidValue);
    current()->limits[limit] = (max_of(value, rule->least) + rule->step - 1) / rule->step * rule->step;
    return cudaSuccess;
}

size_t device_limit(enum cudaLimit limit)
{
    return current()->limits[limit];
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    CUDA_TRY(check_limit(limit));
    return GIVE(value, device_limit(limit));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE((unsigned)preference <= cudaFuncCachePreferEqual, cudaErrorInvalidValue);
    current()->cache_preference = preference;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    CUDA_TRY(device_ready());
    return GIVE(preference, current()->cache_preference);
}

cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks)
{
    CUDA_TRY(device_ready());
    CUDA_TRY(capture_check_unsafe_call());
    CUDA_REQUIRE((unsigned)banks <= cudaSharedMemBankSizeEightByte, cudaErrorInvalidValue);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    CUDA_TRY(device_ready());
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaProfilerStart(void)
{
    CUDA_TRY(capture_check_unsafe_call());
    ferry_profile_start();
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void)
{
    CUDA_TRY(capture_check_unsafe_call());
    ferry_profile_stop();
    return cudaSuccess;
}
