/* The program's CUDA calls that fail: a kernel's fault, and launches, copies and memsets that are refused.
 *
 * The runtime refuses some calls before they reach the driver, and tries others again after the driver has
 * refused them. So for a call that queues work, the runtime's result counts, and the driver's only if the
 * program called the driver itself. Other calls, such as queries and allocations, may fail on purpose. */
#include "profile/observe/cupti/library.h"

#include "profile/callsite/unwind.h"
#include "profile/ledger/program_error.h"

#include <string.h>

static _Thread_local int open_runtime_calls;
static bool saw_runtime;

/* What a function of the runtime or the driver queues, or NULL. */
static const char *work_of(const char *function)
{
    static const struct {
        const char *start, *work;
    } kinds[] = {{"Launch", "launch"},
                 {"GraphLaunch", "launch"},
                 {"GraphAddKernelNode", "launch"},
                 {"Memcpy", "copy"},
                 {"GraphAddMemcpyNode", "copy"},
                 {"Memset", "memset"},
                 {"GraphAddMemsetNode", "memset"}};
    const char *name = function + strspn(function, "_");
    name += strspn(name, "cuda");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(name, kinds[i].start, strlen(kinds[i].start)) == 0)
            return kinds[i].work;
    return NULL;
}

ferry_status failures_enable(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id, bool watches_launches)
{
    const char *name = NULL;
    if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &name) != CUPTI_SUCCESS || !name ||
        !work_of(name) || (!watches_launches && strstr(name, "Launch") && !strstr(name, "Graph")))
        return FERRY_OK;
    return cupti_check(cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id));
}

/* After one of these errors, CUDA refuses all further work in the process. NULL for any other. The runtime
 * gives them the driver's numbers. */
static const char *fault_of(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS: return "an illegal address";
    case CUDA_ERROR_MISALIGNED_ADDRESS: return "a misaligned address";
    case CUDA_ERROR_LAUNCH_TIMEOUT: return "a timeout";
    case CUDA_ERROR_ASSERT: return "a failed assertion";
    case CUDA_ERROR_ECC_UNCORRECTABLE: return "a memory error";
    default:
        if (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED)
            return "an exception";
        return NULL;
    }
}

/* The driver knows the texts of all errors but the runtime's own. */
static const char *meaning_of(int error)
{
    const char *known = NULL;
    switch (error) {
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorInvalidConfiguration: return "invalid grid or block";
    case cudaErrorInvalidPitchValue: return "invalid pitch";
    case cudaErrorInvalidSymbol: return "invalid device symbol";
    case cudaErrorInvalidMemcpyDirection: return "invalid direction";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    default:
        if (driver())
            (void)driver()->GetErrorString((CUresult)error, &known);
        return known ? known : "an error of CUDA's runtime";
    }
}

/* nvcc turns `<<<...>>>` into a call of a host function at the kernel's own line, which calls stubs in a
 * generated file. The launch is the frame beyond all those. */
static const ferry_site *line_of_call(void)
{
    const call_stack *callers = interned_foreign_callers(NULL);
    int stubs = 0;
    while (stubs < callers->count && strstr(callers->frames[stubs]->file, ".cudafe1.stub.c"))
        stubs++;
    return callers->frames[stubs > 0 && stubs + 1 < callers->count ? stubs + 1 : 0];
}

/* After a fault every call fails, so only the first is named. Calls during exit fail too, and lose nothing.
 */
static void note_failure(const char *work, int error)
{
    static bool has_fault;
    const char *cause = fault_of((CUresult)error);
    if (current_origin == ORIGIN_FERRY || current_origin == ORIGIN_PROFILER || !observer_enabled().foreign ||
        error == CUDA_ERROR_DEINITIALIZED || (!cause && !work))
        return;
    if (cause && __atomic_exchange_n(&has_fault, true, __ATOMIC_RELAXED))
        return;
    const ferry_site *site = line_of_call();
    char why[sizeof(site_label) + 256];
    if (cause) {
        (void)snprintf(why, sizeof why, " It was %s (error %d) in a kernel, first returned at %s.", cause,
                       error, label_site(site).string);
        program_error_report_fault(why);
        return;
    }
    (void)snprintf(why, sizeof why, "%s (error %d)", meaning_of(error), error);
    program_error_report_refusal(site, work, why);
}

void failures_note_driver_call(const char *function, CUresult result)
{
    note_failure(function && open_runtime_calls == 0 ? work_of(function) : NULL, (int)result);
}

bool failures_saw_runtime(void)
{
    return __atomic_load_n(&saw_runtime, __ATOMIC_RELAXED);
}

void failures_watch_runtime(const CUpti_CallbackData *data)
{
    if (data->callbackSite == CUPTI_API_ENTER) {
        __atomic_store_n(&saw_runtime, true, __ATOMIC_RELAXED);
        open_runtime_calls++;
        return;
    }
    open_runtime_calls -= open_runtime_calls > 0; /* the callback may have been enabled during the call */
    cudaError_t error = *(const cudaError_t *)data->functionReturnValue;
    if (error != cudaSuccess)
        note_failure(work_of(data->functionName), (int)error);
}
