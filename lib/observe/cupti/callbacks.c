/* CUPTI's callbacks on the CUDA driver's functions: which ones are watched, and what their entry and exit
 * report to the observer. */
#include "observe/cupti/library.h"

#include "base/notes.h"
#include "ledger/blind_spot.h"

#include <string.h>

/* A later driver's functions may have numbers beyond this toolkit's. */
enum { MAX_CALLS = 2048 };

typedef struct {
    const transfer_layout *layout;
    /* From ROLE_GRAPH on, a call is watched whatever is enabled. */
    enum {
        ROLE_NONE,
        ROLE_QUEUES,
        ROLE_GRAPH,
        ROLE_START,
        ROLE_STOP,
        ROLE_UNKNOWN_COPY,
        ROLE_COPY_NODE,
        ROLE_MANAGED
    } role;
    bool per_thread;
} watched_call;

static watched_call calls[MAX_CALLS];

static watched_call classify(const char *whole)
{
    char name[96];
    (void)snprintf(name, sizeof name, "%s", whole);
    char *suffix = strstr(name, "_pt");
    if (suffix)
        *suffix = '\0';
    watched_call call = {.layout = layout_named(name), .role = ROLE_NONE, .per_thread = suffix != NULL};
    if (strncmp(name, "cuLaunch", 8) == 0 || strncmp(name, "cuMemcpy", 8) == 0 ||
        strncmp(name, "cuMemset", 8) == 0)
        call.role = ROLE_QUEUES;
    if (strncmp(name, "cuMemcpy", 8) == 0 && !call.layout)
        call.role = ROLE_UNKNOWN_COPY;
    if (strncmp(name, "cuGraphAddMemcpyNode", 20) == 0 || strncmp(name, "cuGraphAddNode", 14) == 0)
        call.role = ROLE_COPY_NODE;
    if (strcmp(name, "cuMemAllocManaged") == 0 || strncmp(name, "cuMemPrefetch", 13) == 0)
        call.role = ROLE_MANAGED;
    if (strcmp(name, "cuGraphLaunch") == 0)
        call.role = ROLE_GRAPH;
    if (strcmp(name, "cuProfilerStart") == 0)
        call.role = ROLE_START;
    if (strcmp(name, "cuProfilerStop") == 0)
        call.role = ROLE_STOP;
    return call;
}

/* Launches are watched only for activities: a callback on each would slow every step. */
ferry_status calls_enable(CUpti_SubscriberHandle subscriber)
{
    static bool is_classified;
    observer_features enabled = observer_enabled();
    for (uint32_t id = 1; id < MAX_CALLS; id++) {
        const char *name = NULL;
        if (!is_classified && cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
            name)
            calls[id] = classify(name);
        const watched_call *call = &calls[id];
        if ((call->layout && enabled.foreign) || call->role >= ROLE_GRAPH ||
            (call->role == ROLE_QUEUES && enabled.activities))
            TRY(cupti_check(cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id)));
    }
    is_classified = true;
    return FERRY_OK;
}

static void note_uncounted_traffic(const watched_call *call, const char *name)
{
    if (call->role == ROLE_COPY_NODE)
        __atomic_store_n(&graphs_may_copy, true, __ATOMIC_RELAXED);
    if (call->role == ROLE_GRAPH && __atomic_exchange_n(&graphs_may_copy, false, __ATOMIC_RELAXED))
        blind_spot_add("The program launches CUDA graphs of its own. Copies inside them are not in the "
                       "ledger; `-a memcpy` lists them.");
    if (call->role == ROLE_UNKNOWN_COPY)
        blind_spot_add("The copies of %s are not in the ledger; `-a memcpy` lists them.", name ? name : "?");
    if (call->role == ROLE_MANAGED)
        blind_spot_add("The program uses managed memory, whose migrations are not in the ledger.");
}

/* After one of these errors, CUDA refuses all further work in the process. */
static bool is_device_fault(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static void on_entry(const watched_call *call, const CUpti_CallbackData *data)
{
    bool queues = call->role == ROLE_QUEUES || call->role == ROLE_GRAPH || call->role == ROLE_UNKNOWN_COPY;
    if (queues && observer_enabled().activities)
        observer_note_launch(data->correlationId);
    if (call->role >= ROLE_GRAPH && foreign_call_counts())
        note_uncounted_traffic(call, data->functionName);
    if (call->role == ROLE_START || call->role == ROLE_STOP)
        observer_set_range(call->role == ROLE_START);
    if (call->role == ROLE_START && records_enable() != FERRY_OK)
        note_add("%s.", ferry_last_error());
}

void CUPTIAPI calls_watch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *given)
{
    static _Thread_local struct {
        foreign_call call;
        CUpti_CallbackId id; /* 0 unless a call is open */
    } open;
    const CUpti_CallbackData *data = given;
    (void)user;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= MAX_CALLS)
        return;
    const watched_call *call = &calls[id];
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (call->layout && foreign_call_counts()) {
            open.id = id;
            open.call = foreign_call_begin(layout_waits(call->layout));
        }
        on_entry(call, data);
    } else if (open.id == id) {
        foreign_call ended = open.call;
        open.id = 0;
        foreign_call_end(&ended);
        CUresult result = *(const CUresult *)data->functionReturnValue;
        if (is_device_fault(result))
            blind_spot_add(DEVICE_FAULT_TEXT);
        if (result == CUDA_SUCCESS)
            layout_record(call->layout, &ended, data->functionParams, call->per_thread);
    }
}
