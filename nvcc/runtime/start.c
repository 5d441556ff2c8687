/* When the library is loaded: making sim the process's device, and serving <ferry/cuda_compat.h>. */
#include "runtime/managed.h"
#include "runtime/other_runtime.h"
#include "runtime/system_calls.h"

#include <ferry/cuda_call.h>
#include <link.h>
#include <unistd.h>

/* Objects are listed breadth first, so the program's own libraries come before the C library, and ours after
 * it. */
static int find_first(struct dl_phdr_info *object, size_t size, void *is_library)
{
    (void)size;
    *(bool *)is_library = strstr(object->dlpi_name, "libferry.so") != NULL;
    return *(bool *)is_library || strstr(object->dlpi_name, "libc.so");
}

static int run_header_call(const ferry_cuda_call_ *call)
{
    if (call->per_thread)
        ferry_cuda_use_per_thread_streams_();
    if (call->function == FERRY_CUDA_DEVICE_RESET_) /* which the header counts as a wait */
        (void)cudaDeviceSynchronize();
    return ferry_cudart_call_(call);
}

__attribute__((constructor)) static void start(void)
{
    if (strcmp(CORE.version, PACKAGE_VERSION) != 0) {
        (void)fprintf(stderr, "ferry: libferry-cudart is of release %s, and libferry of %s\n",
                      PACKAGE_VERSION, CORE.version);
        _exit(EXIT_FAILURE);
    }
    ferry_sim_start(&(sim_runtime){.run_header_call = run_header_call,
                                   .take_fault = managed_take_fault,
                                   .wrapped_call_bytes = system_calls_wrapped_bytes()});
    bool is_linked = false;
    (void)dl_iterate_phdr(find_first, &is_linked);
    takes_ranges = CORE.sources_cuda_is_simulated(is_linked);
    other_runtime_report();
}
