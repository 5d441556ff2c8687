/* Loading the module ferry-cuda.so. This file and nvrtc.c are part of libferry; the rest of this folder is
 * compiled into the module. */
#include "base/lock.h"
#include "base/module.h"
#include "device/backend/backend.h"
#include "host/kernels.h"

ferry_status cuda_load(const backend_ops **out)
{
#ifdef HAVE_CUDA
    static const module_services services = {.version = PACKAGE_VERSION,
                                             .ops_bytes = sizeof(backend_ops),
                                             .call_bytes = sizeof(kernel_call),
                                             .set_error = error_set,
                                             .copy_on_host = host_copy};
    static mutex module_lock = MUTEX_INITIALIZER; /* guards `loaded` */
    static const backend_ops *loaded;
    LOCKED(&module_lock);
    if (!loaded) {
        void *handle;
        TRY(module_open(&handle, "ferry-cuda.so"));
        module_entry *entry = __extension__(module_entry *) dlsym(handle, "ferry_module");
        loaded = entry ? entry(&services) : NULL;
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, loaded, "ferry-cuda.so belongs to another build of Ferry");
    }
    *out = loaded;
    return FERRY_OK;
#else
    (void)out;
    return FAIL(FERRY_ERR_UNAVAILABLE, "Ferry was built without CUDA");
#endif
}
