/* CUPTI's callbacks on the CUDA driver's functions: which ones are watched, and what their entry and exit
 * report to the observer. */
#include "profile/observe/cupti/library.h"
#include "profile/observe/thrust_version.h"

#include "base/notes.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/transfer/call_history.h"

#include <string.h>

/* A later driver's functions may have numbers beyond this toolkit's. */
enum { MAX_CALLS = 2048 };

typedef enum {
    ROLE_NONE,
    ROLE_QUEUES, /* a copy or a set */
    ROLE_KERNEL,
    ROLE_POLL, /* watched only for a budget, since a callback would slow the program's loop of polls */
    /* From here on, a call is watched whatever is enabled. */
    ROLE_START,
    ROLE_STOP,
    ROLE_UNKNOWN_COPY,
    ROLE_CONTEXT,
    ROLE_MANAGED,
    ROLE_PREFETCH,
    ROLE_PREFETCH_TO_LOCATION,
    ROLE_GRAPH_LAUNCH,
    ROLE_ADD_COPY_NODE,
    ROLE_INSTANTIATE,
    ROLE_INSTANTIATE_WITH_FLAGS,
    ROLE_INSTANTIATE_WITH_PARAMETERS,
    ROLE_UPDATE,
    ROLE_CHANGE_COPY,
    ROLE_CHANGE_NODE,
    ROLE_ENABLE_NODE,
    ROLE_DESTROY_GRAPH,
} call_role;

/* The first row whose name begins a function's decides. */
static const struct {
    const char *start;
    call_role role;
} roles[] = {
    {"cuLaunchHostFunc", ROLE_QUEUES},
    {"cuLaunch", ROLE_KERNEL},
    {"cuMemset", ROLE_QUEUES},
    {"cuMemcpy", ROLE_UNKNOWN_COPY},
    {"cuStreamQuery", ROLE_POLL},
    {"cuEventQuery", ROLE_POLL},
    {"cuProfilerStart", ROLE_START},
    {"cuProfilerStop", ROLE_STOP},
    {"cuCtxCreate", ROLE_CONTEXT},
    {"cuDevicePrimaryCtxRetain", ROLE_CONTEXT},
    {"cuMemAllocManaged", ROLE_MANAGED},
    {"cuLibraryGetManaged", ROLE_MANAGED}, /* for a __managed__ variable */
    {"cuMemPrefetchAsync_v2", ROLE_PREFETCH_TO_LOCATION},
    {"cuMemPrefetchAsync", ROLE_PREFETCH},
    {"cuGraphLaunch", ROLE_GRAPH_LAUNCH},
    {"cuGraphAddMemcpyNode", ROLE_ADD_COPY_NODE},
    {"cuGraphInstantiateWithFlags", ROLE_INSTANTIATE_WITH_FLAGS},
    {"cuGraphInstantiateWithParams", ROLE_INSTANTIATE_WITH_PARAMETERS},
    {"cuGraphInstantiate", ROLE_INSTANTIATE},
    {"cuGraphExecUpdate", ROLE_UPDATE},
    {"cuGraphExecMemcpyNodeSetParams", ROLE_CHANGE_COPY},
    {"cuGraphExecChildGraphNodeSetParams", ROLE_CHANGE_NODE},
    {"cuGraphExecNodeSetParams", ROLE_CHANGE_NODE},
    {"cuGraphNodeSetEnabled", ROLE_ENABLE_NODE},
    {"cuGraphExecDestroy", ROLE_DESTROY_GRAPH},
};

typedef struct {
    const transfer_layout *layout;
    call_role role;
    memory_call memory;
    bool per_thread;
    int kernel; /* the position of a launch's function or graph */
} watched_call;

static watched_call calls[MAX_CALLS];
void (*calls_on_launch)(void);

static watched_call classify(const char *whole)
{
    char name[96];
    (void)snprintf(name, sizeof name, "%s", whole);
    char *suffix = strstr(name, "_pt");
    if (suffix)
        *suffix = '\0';
    watched_call call = {.layout = layout_named(name),
                         .memory = memory_call_named(name),
                         .per_thread = suffix != NULL,
                         .kernel = strcmp(name, "cuLaunchKernelEx") == 0};
    for (size_t i = 0; i < COUNT_OF(roles) && call.role == ROLE_NONE; i++)
        if (strncmp(name, roles[i].start, strlen(roles[i].start)) == 0)
            call.role = roles[i].role;
    if (call.role == ROLE_UNKNOWN_COPY && call.layout)
        call.role = ROLE_QUEUES;
    return call;
}

/* A callback on each launch slows every step, so launches are watched only for activities or a check. */
ferry_status calls_enable(CUpti_SubscriberHandle subscriber)
{
    static bool is_classified;
    observer_features enabled = observer_enabled();
    bool watches_launches = enabled.activities || checks_need_foreign_copies();
    for (uint32_t id = 1; id < MAX_CALLS; id++) {
        const char *name = NULL;
        if (!is_classified && cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
            name)
            calls[id] = classify(name);
        const watched_call *call = &calls[id];
        if (((call->layout || call->memory) && enabled.foreign) || call->role >= ROLE_START ||
            (call->role == ROLE_POLL ? history_is_shared() : call->role != ROLE_NONE && watches_launches))
            TRY(cupti_check(cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id)));
        if (enabled.foreign)
            TRY(failures_enable(subscriber, id, watches_launches));
    }
    is_classified = true;
    return FERRY_OK;
}

static void on_entry(const watched_call *call, const CUpti_CallbackData *data, bool has_read_back)
{
    const parameter *given = data->functionParams;
    bool launches = call->role == ROLE_KERNEL || call->role == ROLE_GRAPH_LAUNCH;
    if (call->role == ROLE_KERNEL)
        observer_note_launch(data->correlationId, given[call->kernel].handle, has_read_back);
    else if (launches || call->role == ROLE_QUEUES || call->role == ROLE_UNKNOWN_COPY)
        observer_note_launch(data->correlationId, launches ? ANY_GRAPH : NULL, has_read_back);
    if (call->role == ROLE_POLL && foreign_call_counts())
        history_note_call(KIND_POLL);
    if (launches)
        calls_on_launch();
    if (data->context && (launches || call->layout) && current_origin == ORIGIN_PROGRAM)
        gpu_note_conditions();
    if (call->role == ROLE_START || call->role == ROLE_STOP)
        observer_set_range(call->role == ROLE_START);
    if (call->role == ROLE_START && records_enable() != FERRY_OK)
        note_add("%s.", ferry_last_error());
    if (call->role < ROLE_UNKNOWN_COPY || !observer_enabled().foreign)
        return;
    if ((call->role == ROLE_CONTEXT || call->role == ROLE_MANAGED) && records_register() == FERRY_OK)
        managed_enable();
    if (!foreign_call_counts())
        return;
    if (call->role == ROLE_UNKNOWN_COPY)
        blind_spot_add("The copies of %s are not in the ledger; `-a memcpy` lists them.",
                       data->functionName ? data->functionName : "?");
    if (call->role == ROLE_PREFETCH)
        managed_note_prefetch(given[0].number, given[1].number, given[2].small != CU_DEVICE_CPU);
    if (call->role == ROLE_PREFETCH_TO_LOCATION)
        managed_note_prefetch(given[0].number, given[1].number,
                              given[2].small == CU_MEM_LOCATION_TYPE_DEVICE);
    if (call->role == ROLE_DESTROY_GRAPH) /* once it is destroyed, another thread may be given its handle */
        graph_forget(given[0].exec);
}

static void after_success(const watched_call *call, const parameter *given)
{
    driver_copy copy;
    switch (call->role) {
    case ROLE_MANAGED: managed_note_use(); break;
    case ROLE_GRAPH_LAUNCH: graph_record_launch(given[0].exec, given[1].stream); break;
    case ROLE_ADD_COPY_NODE:
        copy = copy_of_box(given[4].box);
        graph_note_copy(&copy, interned_foreign_callers(NULL));
        break;
    case ROLE_INSTANTIATE: graph_instantiate(*given[0].new_exec, given[1].graph, 0); break;
    case ROLE_INSTANTIATE_WITH_FLAGS:
        graph_instantiate(*given[0].new_exec, given[1].graph, given[2].number);
        break;
    case ROLE_INSTANTIATE_WITH_PARAMETERS: /* which begin with the flags */
        graph_instantiate(*given[0].new_exec, given[1].graph, given[2].numbers[0]);
        break;
    case ROLE_UPDATE: graph_update(given[0].exec, given[1].graph); break;
    case ROLE_CHANGE_COPY: graph_change_copy(given[0].exec, given[1].node, given[2].box); break;
    case ROLE_CHANGE_NODE: graph_change_node(given[1].node); break;
    case ROLE_ENABLE_NODE: graph_enable_node(given[0].exec, given[1].node, given[2].small); break;
    default: break;
    }
}

static pthread_key_t transfer_key;

static void create_transfer_key(void)
{
    (void)pthread_key_create(&transfer_key, free);
}

/* It is on the heap, since a library that is loaded by dlopen has little thread-local memory. */
static open_transfer *transfer_of_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_transfer_key);
    open_transfer *own = pthread_getspecific(transfer_key);
    if (!own && (own = calloc(1, sizeof *own)) && pthread_setspecific(transfer_key, own) != 0) {
        free(own);
        return NULL;
    }
    return own;
}

void CUPTIAPI calls_watch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *given)
{
    static _Thread_local CUpti_CallbackId open_id; /* 0 unless a transfer is open */
    const CUpti_CallbackData *data = given;
    (void)user;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        failures_watch_runtime(data);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= MAX_CALLS)
        return;
    open_transfer *open = transfer_of_thread();
    if (!open) {
        blind_spot_add("Some calls of CUDA were not watched: the process ran out of memory.");
        return;
    }
    const watched_call *call = &calls[id];
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (call->memory && foreign_call_counts())
            memory_call_enter(&open->call, call->memory, data->functionParams);
        if (call->layout && foreign_call_counts() && is_transfer(call->layout, data->functionParams)) {
            driver_transfer_begin(open, call->layout, data->functionParams, call->per_thread);
            open_id = id;
        }
        on_entry(call, data, open_id == id && open->has_read_back);
        return;
    }
    CUresult result = *(const CUresult *)data->functionReturnValue;
    /* For a function that is no kernel, CUPTI's name is not a string. */
    if (call->role == ROLE_KERNEL && result == CUDA_SUCCESS && data->symbolName)
        thrust_note_version(data->symbolName);
    if (open_id == id) {
        open_id = 0;
        foreign_call_end(&open->call);
        if (result == CUDA_SUCCESS)
            driver_transfer_record(open, data->functionParams);
    } else if (call->role >= ROLE_MANAGED && result == CUDA_SUCCESS && foreign_call_counts()) {
        after_success(call, data->functionParams);
    }
    if (call->memory && foreign_call_counts())
        memory_call_exit(&open->call, call->memory, data->functionParams, result == CUDA_SUCCESS);
    if (result != CUDA_SUCCESS)
        failures_note_driver_call(data->functionName, result);
}
