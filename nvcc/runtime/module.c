/* The registry of modules. Each registers as its program or library is loaded. Device code has one copy of
 * each variable, so with several devices the values of the others are kept aside, and swapped in when they
 * run. */
#include "runtime/module.h"

#include "base/hash_map.h"
#include "base/number.h"
#include "base/short_name.h"
#include "base/site.h"
#include "runtime/device.h"
#include "runtime/managed.h"

typedef struct {
    char *initial;                /* NULL if it is zeros */
    char *saved[MAX_SIM_DEVICES]; /* NULL while a device has the initial value */
} variable_values;

/** What the index finds for an address. */
typedef struct {
    const void *address;
    struct loaded_module *module;
    loaded_kernel *kernel; /* or else: */
    const ferry_cuda_variable_entry_ *variable;
} named;

typedef struct loaded_module {
    const ferry_cuda_module_ *table;
    loaded_kernel *kernels;
    variable_values *values;
    LIST(named) names;
    bool is_device_memory; /* its variables are in the table of pointers */
} loaded_module;

static mutex module_list_lock = MUTEX_INITIALIZER; /* guards all of these */
static LIST(loaded_module *) modules;
static hash_index names;
static int selected_device, running_work;
static bool is_exiting;

static _Thread_local const ferry_cuda_module_ *calling_module;

static void *or_end(void *memory)
{
    if (!memory)
        end_program(&(ferry_site){.file = "ferry-nvcc"},
                    "the host has no memory for the program's device code.");
    return memory;
}

static void *copy_of(const ferry_cuda_variable_entry_ *variable, void *buffer)
{
    return memcpy(buffer ? buffer : or_end(malloc(variable->bytes + 1)), variable->device, variable->bytes);
}

static uint64_t hash_of(const void *address)
{
    return hash_mix(0, (uintptr_t)address);
}

static void add_name(loaded_module *module, named added)
{
    added.module = module;
    if (added.address && !LIST_ADD(&module->names, added))
        or_end(NULL);
}

static void index_names(loaded_module *module)
{
    for (named *each = module->names.items; each < LIST_END(&module->names); each++)
        if (!hash_index_add(&names, hash_of(each->address), each))
            or_end(NULL);
}

void ferry_cuda_register_module_(const ferry_cuda_module_ *table)
{
    loaded_module *module = or_end(calloc(1, sizeof *module));
    module->table = table;
    module->kernels = or_end(calloc(table->kernel_count + 1, sizeof *module->kernels));
    module->values = or_end(calloc(table->variable_count + 1, sizeof *module->values));
    for (size_t i = 0; i < table->kernel_count; i++) {
        module->kernels[i] =
            (loaded_kernel){.entry = &table->kernels[i], .is_instrumented = table->is_instrumented};
        add_name(module, (named){.address = table->kernels[i].stub, .kernel = &module->kernels[i]});
        add_name(module, (named){.address = table->kernels[i].host, .kernel = &module->kernels[i]});
    }
    for (size_t i = 0; i < table->variable_count; i++) {
        const ferry_cuda_variable_entry_ *variable = &table->variables[i];
        add_name(module, (named){.address = variable->host, .variable = variable});
        if (variable->host_bytes_to_clear)
            memset(variable->host, 0, variable->host_bytes_to_clear);
        if (!variable->starts_as_zeros)
            module->values[i].initial = copy_of(variable, NULL);
    }
    if (table->may_spin)
        simulator_expect_spinning();
    if (table->architecture)
        device_note_architecture(table->architecture);
    LOCKED(&module_list_lock);
    if (!LIST_ADD(&modules, module))
        or_end(NULL);
    index_names(module);
}

static loaded_module *take_out(const ferry_cuda_module_ *table)
{
    LOCKED(&module_list_lock);
    loaded_module *taken = NULL;
    size_t kept = 0;
    hash_index_free(&names);
    names = (hash_index){0};
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i]->table == table)
            taken = modules.items[i];
        else
            index_names(modules.items[kept++] = modules.items[i]);
    modules.count = kept;
    return taken;
}

static bool was_used(const ferry_cuda_module_ *table)
{
    LOCKED(&module_list_lock);
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i]->table == table)
            return __atomic_load_n(&modules.items[i]->is_device_memory, __ATOMIC_RELAXED);
    return false;
}

static void note_exit(void)
{
    is_exiting = true;
}

static uint64_t unloads;

uint64_t module_unloads(void)
{
    return __atomic_load_n(&unloads, __ATOMIC_RELAXED);
}

/* A library's queued kernels must run before dlclose takes their code away. At exit the code stays. */
void ferry_cuda_unregister_module_(const ferry_cuda_module_ *table)
{
    if (is_exiting)
        return;
    simulator_keep_waits(false);
    if (was_used(table))
        (void)simulator_run_queue();
    loaded_module *module = take_out(table);
    __atomic_add_fetch(&unloads, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < table->variable_count; i++) {
        if (module->is_device_memory)
            simulator_free(table->variables[i].device);
        free(module->values[i].initial);
        for (int device = 0; device < MAX_SIM_DEVICES; device++)
            free(module->values[i].saved[device]);
    }
    list_free(&module->names);
    free(module->values);
    free(module->kernels);
    free(module);
}

void ferry_cuda_set_calling_module_(const ferry_cuda_module_ *module)
{
    calling_module = module;
}

static bool is_of_module(const void *item, const void *table)
{
    return ((const named *)item)->module->table == table;
}

/* A handler that is registered as a library loads would run after the libraries' destructors. */
static void watch_for_exit(void)
{
    (void)atexit(note_exit);
}

/* A kernel may hand out a variable's address, so all of a module's become device memory at its first use. */
static cudaError_t prepare_module(loaded_module *module)
{
    if (__atomic_exchange_n(&module->is_device_memory, true, __ATOMIC_RELAXED))
        return cudaSuccess;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_exit);
    for (size_t i = 0; i < module->table->variable_count; i++) {
        const ferry_cuda_variable_entry_ *each = &module->table->variables[i];
        if (each->bytes > 0 && simulator_find_allocation(each->device).start != each->device)
            CUDA_TRY(error_of(
                simulator_register_memory(default_context(), MEMORY_DEVICE, each->device, each->bytes)));
    }
    return cudaSuccess;
}

/* The calling module's, or else any. */
static named *find(const void *address)
{
    LOCKED(&module_list_lock);
    named *any = hash_index_find(&names, hash_of(address), NULL, NULL);
    named *own = hash_index_find(&names, hash_of(address), is_of_module, calling_module);
    named *found = own ? own : any;
    if (found && found->kernel && !found->kernel->name) {
        found->kernel->name = string_intern(short_name(found->kernel->entry->host->signature).string);
        named *first = hash_index_find(&names, hash_of(found->kernel->entry->host), NULL, NULL);
        if (!first->kernel->allowed_shared_bytes) /* never freed, since other modules may keep it */
            first->kernel->allowed_shared_bytes = or_end(calloc(MAX_SIM_DEVICES, sizeof(int)));
        found->kernel->allowed_shared_bytes = first->kernel->allowed_shared_bytes;
    }
    return found;
}

cudaError_t module_find_kernel(const loaded_kernel **out, const void *address)
{
    CUDA_TRY(device_ready());
    CUDA_REQUIRE(address, cudaErrorInvalidDeviceFunction);
    const named *found = find(address);
    CUDA_REQUIRE(found && found->kernel, cudaErrorInvalidResourceHandle);
    *out = found->kernel;
    return prepare_module(found->module);
}

cudaError_t module_find_variable(void **start, size_t *bytes, const void *symbol)
{
    CUDA_TRY(device_ready());
    const named *found = find(symbol);
    if (!found && managed_is_variable(symbol) && simulator_find_allocation(symbol).start == symbol) {
        *start = (void *)symbol;
        *bytes = simulator_find_allocation(symbol).bytes;
        return cudaSuccess;
    }
    CUDA_REQUIRE(found && found->variable, cudaErrorInvalidSymbol);
    *start = found->variable->device;
    *bytes = found->variable->bytes;
    return prepare_module(found->module);
}

typedef struct {
    uintptr_t address, distance; /* 0 inside, and 1 for the first byte outside */
    module_data nearest;
} data_search;

static void take_if_nearer(data_search *search, module_data each, size_t gap_bytes)
{
    uintptr_t start = (uintptr_t)each.start, last = start + each.bytes - 1;
    uintptr_t distance =
        search->address < start ? start - search->address : search->address - min_of(search->address, last);
    if (distance <= gap_bytes && distance < search->distance) {
        search->distance = distance;
        search->nearest = each;
    }
}

static void search_module(data_search *search, const ferry_cuda_module_ *table)
{
    for (const ferry_cuda_variable_entry_ *each = table->variables;
         each < table->variables + table->variable_count; each++)
        take_if_nearer(search, (module_data){DATA_VARIABLE, each->device, each->bytes}, table->gap_bytes);
    for (const ferry_cuda_shared_entry_ *each = table->shared; each < table->shared + table->shared_count;
         each++)
        take_if_nearer(
            search, (module_data){each->is_programs ? DATA_SHARED : DATA_OTHER, each->address(), each->bytes},
            each->is_programs ? table->gap_bytes : 0);
    for (const ferry_cuda_data_entry_ *each = table->data; each < table->data + table->data_count; each++)
        take_if_nearer(search,
                       (module_data){each->is_shared_with_host ? DATA_MANAGED : DATA_OTHER, each->start,
                                     (size_t)(each->end - each->start)},
                       0);
}

module_data module_find_data(const void *address)
{
    data_search search = {.address = (uintptr_t)address, .distance = UINTPTR_MAX};
    LOCKED(&module_list_lock);
    for (size_t i = 0; i < modules.count && search.distance > 0; i++)
        search_module(&search, modules.items[i]->table);
    return search.nearest;
}

static void load_value(const ferry_cuda_variable_entry_ *variable, const variable_values *values, int device)
{
    const char *value = values->saved[device] ? values->saved[device] : values->initial;
    if (value)
        memcpy(variable->device, value, variable->bytes);
    else
        memset(variable->device, 0, variable->bytes);
}

/* With -rdc, several modules may list one variable, so all values are saved before any is replaced. */
static void select_device(int device)
{
    for (loaded_module **module = modules.items; module < LIST_END(&modules); module++)
        for (size_t i = 0; i < (*module)->table->variable_count; i++) {
            char **saved = &(*module)->values[i].saved[selected_device];
            *saved = copy_of(&(*module)->table->variables[i], *saved);
        }
    for (loaded_module **module = modules.items; module < LIST_END(&modules); module++)
        for (size_t i = 0; i < (*module)->table->variable_count; i++)
            load_value(&(*module)->table->variables[i], &(*module)->values[i], device);
    selected_device = device;
}

static bool has_variables(void)
{
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i]->table->variable_count > 0)
            return true;
    return false;
}

/* Work overlaps only beside a kernel that spins. */
void module_begin_work(int device, const ferry_site *site)
{
    if (device_count() == 1)
        return;
    LOCKED(&module_list_lock);
    if (device != selected_device && running_work > 0 && has_variables())
        end_program(site,
                    "ferry-nvcc does not support work on one device while a kernel of another waits for it, "
                    "in a program with device variables.");
    running_work++;
    if (device != selected_device)
        select_device(device);
}

void module_end_work(void)
{
    if (device_count() == 1)
        return;
    LOCKED(&module_list_lock);
    running_work--;
}

static void reset_module(loaded_module *module, int device)
{
    for (size_t i = 0; i < module->table->variable_count; i++) {
        free(module->values[i].saved[device]);
        module->values[i].saved[device] = NULL;
        if (device == selected_device)
            load_value(&module->table->variables[i], &module->values[i], device);
    }
    for (size_t i = 0; i < module->table->kernel_count; i++)
        if (module->kernels[i].allowed_shared_bytes)
            module->kernels[i].allowed_shared_bytes[device] = 0;
}

void module_reset(int device)
{
    LOCKED(&module_list_lock);
    for (size_t i = 0; i < modules.count; i++)
        reset_module(modules.items[i], device);
}
