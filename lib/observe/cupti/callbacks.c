/* CUPTI's callbacks on the CUDA driver's functions: which ones are watched, and what their entry and exit
 * report to the observer. */
#include "observe/cupti/library.h"

#include "base/notes.h"

#include <string.h>

/* A later driver's functions may have numbers beyond this toolkit's. */
enum { MAX_CALLS = 2048 };

typedef struct {
    const transfer_layout *layout;
    enum { ROLE_NONE, ROLE_QUEUES, ROLE_GRAPH, ROLE_START, ROLE_STOP } role;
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

static void on_entry(const watched_call *call, const CUpti_CallbackData *data)
{
    static bool saw_graph;
    if ((call->role == ROLE_QUEUES || call->role == ROLE_GRAPH) && observer_enabled().activities)
        observer_note_launch(data->correlationId);
    if (call->role == ROLE_GRAPH && foreign_call_counts() &&
        !__atomic_exchange_n(&saw_graph, true, __ATOMIC_RELAXED))
        note_add("The program launches CUDA graphs of its own. Copies inside them are not in the ledger; `-a "
                 "memcpy` lists them.");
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
        if (*(const CUresult *)data->functionReturnValue == CUDA_SUCCESS)
            layout_record(call->layout, &ended, data->functionParams, call->per_thread);
    }
}
