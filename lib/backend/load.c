#include "backend/load.h"

#include "backend/host/host.h"
#include "backend/sim/sim.h"
#include "base/lock.h"
#include "base/module.h"
#include "base/settings.h"
#include "base/text.h"
#include "host/kernels.h"

#include <dlfcn.h>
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

#ifdef HAVE_CUDA

static ferry_status load_cuda(const backend **out)
{
    static const module_services services = {PACKAGE_VERSION, sizeof(backend), sizeof(kernel_call), error_set,
                                             host_copy};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const backend *loaded;
    LOCKED(&lock);
    if (!loaded) {
        void *handle;
        TRY(module_open(&handle, "ferry-cuda.so"));
        module_entry *entry = __extension__(module_entry *) dlsym(handle, "ferry_module");
        loaded = entry ? entry(&services) : NULL;
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, loaded, "ferry-cuda.so belongs to another build of Ferry");
    }
    *out = loaded;
    return FERRY_OK;
}
#else
static ferry_status load_cuda(const backend **out)
{
    (void)out;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without CUDA");
}
#endif

ferry_status backend_load(const backend **out, int *devices, int index)
{
    if (index == BACKEND_CUDA)
        TRY(load_cuda(out));
    else
        *out = index == BACKEND_SIM ? &sim_backend : &host_backend;
    return (*out)->count_devices(devices);
}

static ferry_status choose_named(const backend **out, int *device, const char *name)
{
    int index, devices;
    uint64_t wanted;
    TRY(backend_parse_name(&index, &wanted, name));
    if (index == BACKEND_AUTO)
        index = backend_load(out, &devices, BACKEND_CUDA) == FERRY_OK ? BACKEND_CUDA : BACKEND_HOST;
    ferry_status status = backend_load(out, &devices, index);
    REQUIRE_OR(status, status == FERRY_OK, "the %s backend is unavailable: %s", backend_names[index],
               ferry_last_error());
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, wanted < (uint64_t)devices,
               "there is no %s: this process sees %d device%s", name, devices, plural((uint64_t)devices));
    *device = strchr(name, ':') || !(*out)->current_device ? (int)wanted : (*out)->current_device();
    return FERRY_OK;
}

ferry_status backend_choose(const backend **out, int *device, const char *name)
{
    const char *variable = setting_text(SETTING_BACKEND);
    if (name || !variable)
        return choose_named(out, device, name ? name : "auto");
    ferry_status status = choose_named(out, device, variable);
    REQUIRE_OR(status, status == FERRY_OK, "FERRY_BACKEND: %s", ferry_last_error());
    return FERRY_OK;
}
