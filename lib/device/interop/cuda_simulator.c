/* Loading the simulator for <ferry/cuda_compat.h>, and saying what a program built by nvcc loses on it. */
#include "device/interop/cuda_simulator.h"

#include "base/module.h"
#include "base/site.h"
#include "device/interop/cuda_emulate.h"
#include "device/simulator/simulated.h"
#include "profile/ledger/blind_spot.h"

#include <link.h>
#include <string.h>

static ferry_cuda_runtime_ *simulator;
static void *library; /* if it was loaded here */
static bool is_loading;

bool simulator_register(ferry_cuda_runtime_ *runtime)
{
    simulator = runtime;
    return is_loading;
}

static int name_if_cuda_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    static const char *const names[] = {"libcublas.",   "libcufft.", "libcurand.", "libcusolver.",
                                        "libcusparse.", "libcudnn.", "libnccl."};
    (void)size, (void)unused;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(object->dlpi_name, names[i]))
            blind_spot_add("The program links %sso, whose copies are not counted on sim.", names[i]);
    return 0;
}

static void load(void)
{
    if (simulator)
        return;
    is_loading = true;
    if (module_open(&library, "sim-toolkit/lib64/libferry-cudart.so") != FERRY_OK || !simulator)
        library = NULL;
    (void)dl_iterate_phdr(name_if_cuda_library, NULL);
}

bool simulator_serves(const backend *on)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (on != &backends[BACKEND_sim])
        return false;
    pthread_once(&once, load);
    return simulator != NULL;
}

int simulator_run(const ferry_cuda_call_ *call)
{
    int own = call->function == FERRY_CUDA_GET_LAST_ERROR_ ? cuda_take_last_code() : CUDA_CODE_SUCCESS;
    simulated_header_call(&call->site);
    int code = simulator(call);
    simulated_header_call(NULL);
    return own ? own : code;
}

/* A launch by `<<<...>>>` has no site. */
static void note_skipped_kernel(ferry_site site, const backend *on)
{
    static bool has_noted;
    if (__atomic_exchange_n(&has_noted, true, __ATOMIC_RELAXED))
        return;
    site = site.file ? site : ferry_caller_site();
    blind_spot_add(
        "No kernel that nvcc compiled ran on %s; the first was launched at %s. So the copies that depend "
        "on their results may be missing. ferry-nvcc builds a program whose kernels run.",
        on->name, label_site(&site).string);
}

static void enter(const ferry_cuda_call_ *call, const backend *on)
{
    void *function = simulator_serves(on) && library ? dlsym(library, call->from) : NULL;
    if (function) {
        (void)simulator(call); /* which learns of per-thread streams */
        simulated_header_call(&call->site);
        memcpy(call->to, &function, sizeof function);
    } else if (on->is_device && strstr(call->from, "Memcpy")) {
        blind_spot_add("%s was not counted, since this Ferry was built without ferry-nvcc.",
                       (const char *)call->from);
    }
}

int simulator_answer(const ferry_cuda_call_ *call, const backend *on)
{
    switch (call->function) {
    case FERRY_CUDA_ENTER_: enter(call, on); return CUDA_CODE_SUCCESS;
    case FERRY_CUDA_LEAVE_: simulated_header_call(NULL); return CUDA_CODE_SUCCESS;
    case FERRY_CUDA_VARIABLE_: return simulator_serves(on) ? simulator(call) : CUDA_CODE_SUCCESS;
    case FERRY_CUDA_KERNEL_: note_skipped_kernel(call->site, on); return CUDA_CODE_NO_DEVICE;
    case FERRY_CUDA_UNSIMULATED_:
        if (on->is_device)
            blind_spot_add("sim does not have %s, called at %s, so copies may be missing.",
                           (const char *)call->from, label_site(&call->site).string);
        return on->is_device ? CUDA_CODE_NO_DEVICE : CUDA_CODE_SUCCESS;
    default: return simulator_serves(on) ? CUDA_CODE_NO_DEVICE : CUDA_CODE_SUCCESS;
    }
}
