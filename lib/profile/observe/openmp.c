/* OMPT's callbacks. Its header comes only with clang, so the few types and numbers are declared here, as
 * OpenMP 5.1 fixes them. */
#include "profile/observe/openmp.h"

#include "base/injection.h"
#include "base/settings.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/state.h"
#include "profile/observe/observer.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

#include <dlfcn.h>
#include <link.h>

typedef union {
    uint64_t value;
    const void *pointer;
} tool_data;

typedef void any_function(void);
typedef any_function *function_lookup(const char *name);
typedef int callback_setter(int event, any_function *callback);

struct openmp_tool {
    int (*initialize)(function_lookup *lookup, int host_device, tool_data *own);
    void (*finalize)(tool_data *own);
    tool_data own;
};

enum { EVENT_TARGET = 33, EVENT_DATA_OPERATION = 34, EVENT_SUBMIT = 35, NEVER_CALLED = 1 };
typedef enum { SCOPE_BEGIN = 1, SCOPE_END = 2 } endpoint;
enum { OPERATION_TO_DEVICE = 2, OPERATION_FROM_DEVICE = 3, IS_ASYNC = 16 };

/* omp_get_initial_device, whose answer changes while the runtime finds its devices. */
static int (*host_number)(void);
static bool is_watched;

/* `target` is passed to the callbacks inside the construct too. If the construct runs a kernel, it keeps the
 * return address of its call into the runtime. */
static void on_target(int kind, endpoint scope, int device, tool_data *task, tool_data *target_task,
                      tool_data *target, const void *instruction)
{
    enum { KIND_TARGET = 1, HAS_NOWAIT = 8 };
    (void)device, (void)task, (void)target_task;
    bool runs_kernel = !(scope & SCOPE_END) && (kind & ~HAS_NOWAIT) == KIND_TARGET;
    target->pointer = runs_kernel ? instruction : NULL;
}

static bool is_host(int device)
{
    return device < 0 || !host_number || device == host_number();
}

static ferry_kinds kind_of(int operation, int to_device, int from_device)
{
    if (operation == OPERATION_TO_DEVICE)
        return is_host(from_device) ? FERRY_TO_DEVICE : FERRY_DEVICE_COPY;
    if (operation != OPERATION_FROM_DEVICE)
        return 0;
    return is_host(to_device) ? FERRY_TO_HOST : FERRY_DEVICE_COPY;
}

/* On a GPU, CUPTI sees the copy too, but inside this call, and so does not count it again. `is_open`
 * is the word that the runtime keeps for a tool from the begin of an operation to its end. */
static void on_data_operation(endpoint scope, tool_data *target_task, tool_data *target, uint64_t *is_open,
                              int operation, void *from, int from_device, void *to, int to_device,
                              size_t bytes, const void *instruction)
{
    static _Thread_local foreign_call call;
    (void)target_task, (void)from, (void)to;
    ferry_kinds kind = kind_of(operation & ~IS_ASYNC, to_device, from_device);
    if (scope & SCOPE_BEGIN)
        *is_open = kind && bytes > 0 && foreign_call_counts();
    if ((scope & SCOPE_BEGIN) && *is_open) {
        call = foreign_call_enter(instruction ? instruction : target->pointer);
        call.callers = callers_of_target(call.callers, target->pointer);
        foreign_call_begin(&call, false);
    }
    if ((scope & SCOPE_END) && *is_open) {
        foreign_call_end(&call);
        foreign_call_record(
            &call, &(foreign_transfer){.kind = kind, .bytes = bytes, .pageable = kind != FERRY_DEVICE_COPY});
    }
}

/* A kernel is a region, named for its function and line. */
static void on_submit(endpoint scope, tool_data *target, uint64_t *kept, unsigned teams)
{
    (void)teams;
    if (scope & SCOPE_BEGIN) {
        const ferry_site *site =
            callers_of_target(foreign_call_enter(target->pointer).callers, target->pointer)->frames[0];
        char name[256];
        (void)snprintf(name, sizeof name, "ferry.kernel.%.200s:%d",
                       *site->function ? site->function : "target", site->line);
        ferry_region region = region_register_built_in(name, "ferry.kernel");
        *kept = (uint64_t)region;
        ledger_note_backend(true);
        history_note_launch(site, 1);
        ferry_region_begin(region);
        region_note_site(region, site);
    }
    if (scope & SCOPE_END)
        (void)ferry_region_end((ferry_region)*kept);
}

/* LLVM's offload library reports nothing unless it has opened the running OpenMP library as "libomp.so". */
static void check_connection(function_lookup *lookup)
{
    Dl_info running, opened;
    void *library = dlopen("libomp.so", RTLD_LAZY | RTLD_NOLOAD),
         *function = library ? dlsym(library, "ompt_libomp_connect") : NULL;
    if (dladdr(__extension__(void *) lookup, &running) &&
        !(function && dladdr(function, &opened) && opened.dli_fbase == running.dli_fbase))
        blind_spot_add("OpenMP's offload library cannot report its copies. That needs LLVM 17 or later, and "
                       "the folder of libomp.so in the library path: LD_LIBRARY_PATH=%.*s",
                       (int)(basename(running.dli_fname) - running.dli_fname), running.dli_fname);
    if (library)
        dlclose(library);
}

static int initialize(function_lookup *lookup, int host_device, tool_data *own)
{
    callback_setter *set = (callback_setter *)lookup("ompt_set_callback");
    (void)own, (void)host_device;
    host_number = __extension__(int (*)(void)) dlsym(RTLD_DEFAULT, "omp_get_initial_device");
    is_watched = true;
    check_connection(lookup);
    if (!set || set(EVENT_TARGET, (any_function *)on_target) <= NEVER_CALLED ||
        set(EVENT_DATA_OPERATION, (any_function *)on_data_operation) <= NEVER_CALLED ||
        set(EVENT_SUBMIT, (any_function *)on_submit) <= NEVER_CALLED)
        blind_spot_add(
            "This OpenMP runtime does not report its target regions: that needs LLVM 17 or later.");
    return true;
}

static void finalize(tool_data *own)
{
    (void)own;
}

static int is_offload_library(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "libomptarget.") != NULL;
}

openmp_tool *openmp_starts(void)
{
    static openmp_tool tool = {.initialize = initialize, .finalize = finalize};
    if (!dl_iterate_phdr(is_offload_library, NULL))
        return NULL;
    observer_enable(
        (observer_features){.foreign = program_links() != LINKS_RUNTIME && !setting_text(SETTING_FOREIGN)});
    if (!observer_enabled().foreign && checks_need_foreign_copies())
        blind_spot_add("Copies that bypass Ferry were not counted: run with --foreign.");
    return observer_enabled().foreign ? &tool : NULL;
}

bool openmp_is_watched(void)
{
    return is_watched;
}
